"""Verdicts on proposals, as people type them in English or Chinese."""

import unicodedata
from collections.abc import Mapping

from kbc.data.values import LONGEST_VALUE, is_informative
from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.proposal_sheets import CORRECTION, VERDICT, runner_up_text
from kbc.loaders.sheets import SheetRow
from kbc.records import Proposal, Triple, Verdict

ACCEPT, REJECT, CORRECT, UNDECIDED = "accept", "reject", "correct", "undecided"
_WORDS = {
    ACCEPT: """accept accepted approve approved yes y true t 1 ok okay right correct good keep confirm confirmed agree
        是 是的 对 對 对的 正确 正確 接受 采纳 採納 通过 通過 同意 保留 要 可以 好 确认 確認 没错 无误 真
        ✓ ✔ √ ✅ ☑ 👍""",
    REJECT: """reject rejected no n false f 0 wrong incorrect bad drop delete remove disagree notcorrect
        否 不 不是 错 錯 错的 错了 错误 錯誤 不对 不對 不正确 不正確 拒绝 拒絕 驳回 不接受 不采纳 不通过 不同意
        不要 删除 刪除 有误 假 x × ✗ ✘ ✕ ✖ ❌ ❎ ☒ 👎""",
    CORRECT: "corrected fix fixed change changed edit replace 改 修改 更正 纠正 糾正 改正 修正",
    UNDECIDED: """? ?? - — / skip unsure notsure maybe later undecided unknown
        跳过 跳過 待定 待查 存疑 不确定 不確定 不知道""",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()} | {"": UNDECIDED}
_NOT_COUNTED = dict.fromkeys(map(ord, " .!。\ufe0e\ufe0f"))  # the last two choose how an emoji is drawn


def read_verdicts(rows: list[SheetRow], proposals: Mapping[Triple, Proposal]) -> list[Verdict]:
    """Without the rows that are left undecided."""
    verdicts: dict[Triple, Verdict] = {}
    for row in rows:
        if verdict := _verdict(row, proposals.get(row.triple)):
            earlier = verdicts.setdefault(row.triple, verdict)
            if (earlier.accept, earlier.correction) != (verdict.accept, verdict.correction):
                raise _unclear(row, f"{earlier.place} decides the same proposal otherwise. Delete one of the two")
    return list(verdicts.values())


def _verdict(row: SheetRow, proposal: Proposal | None) -> Verdict | None:
    typed, correction = clean(row.cells.get(VERDICT, "")), _correction(row, proposal)
    meaning = CORRECT if correction and _word(typed) in ("", "correct") else _MEANINGS.get(_word(typed))
    if meaning is None:
        raise _unclear(row, f"kbc does not know the verdict {typed!r}. Write yes or no, 对 or 错, or leave it blank")
    if meaning == UNDECIDED:
        return None
    if meaning == CORRECT and not correction:
        raise _unclear(row, f"the verdict is {typed!r}, but the correction is empty. Write the right value there")
    if correction and correction in (row.cells["tail"], row.cells.get("tail_name")):
        if meaning == REJECT:
            raise _unclear(row, "the correction is the value that the verdict rejects. Change one of them")
        return Verdict(row.triple, True, None, row.place)
    if correction and meaning == ACCEPT:
        raise _unclear(row, f"the verdict accepts it, but the correction is {correction!r}. Clear one of them")
    return Verdict(row.triple, meaning == ACCEPT, correction or None, row.place)


def _correction(row: SheetRow, proposal: Proposal | None) -> str:
    cell = row.cells.get(CORRECTION, "")
    for answer in proposal.runners_up if proposal and clean(cell) else ():
        if cell == answer.entity or clean(cell) == clean(runner_up_text(answer)):
            return answer.entity
    text = clean(cell)
    if not text or text in (row.cells["tail"], row.cells.get("tail_name")):
        return text
    if len(text) <= LONGEST_VALUE and not is_informative(text):
        raise _unclear(row, f"the correction {text!r} is no value. Clear it, and write no as the verdict")
    # 否 may well correct 是, and 1 may correct 2.
    is_mark = _word(text) in _MEANINGS and not text.isdigit()
    proposed = row.cells.get("tail_name") or row.cells["tail"]
    if is_mark and _word(proposed) not in _MEANINGS and not clean(row.cells.get(VERDICT, "")):
        raise _unclear(row, f"the correction {text!r} looks like a verdict. Move it, or write no as the verdict")
    return text


def _word(text: str) -> str:
    word = unicodedata.normalize("NFKC", text).casefold()
    return word.removesuffix(".0").translate(_NOT_COUNTED)


def _unclear(row: SheetRow, why: str) -> KbcError:
    return KbcError(f"{row.place} ({' '.join(row.triple)}): {why}. Nothing was decided.")
