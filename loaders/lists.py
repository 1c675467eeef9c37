"""Tell lists, such as 腊肠、米, from other values with a 、 in them, such as 花、果期7至9月."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

LIST_MARK = "、"
LONGEST_ITEM = 30
LONGEST_WORD = 7
HABIT = 0.4  # share of a relation's values that end alike; and of its seeming lists that are phrases
RARE = 0.25
SAMPLED = 100  # of a relation's values, to suggest marks from
_OPENING, _CLOSING, _PROSE = "([{（【《〈「『“", ")]}）】》〉」』”", "，。；！？\n"
_OTHER_MARK = re.compile(r"[,，;；|#]|(?<=[\u3400-\u9fff])[ /](?=[\u3400-\u9fff])")  # a space divides Chinese only
_GROUPED_DIGITS = re.compile(r"\D*\d{1,3}(?:,\d{3})+[^,]*")
_AMOUNT = re.compile(r"(?<![A-Za-z])\d")
_MORE = re.compile(r"[.…]*\s?[\[【](?:详细|詳細|详情|更多|more)[\]】]$")  # the link that ends a list on a web page
_ETCETERA = re.compile(r"等(?:等|地区?|省区?|国家?)?$")
_WORD_IN_DENG = re.compile(r".*不等|[平相对均同高中低初上下劣优头特次一二三四甲乙丙]等")


def items_of(value: str) -> list[str]:
    """The items, if the value has the shape of a list: short ones, outside brackets, and in no sentence."""
    if LIST_MARK not in value:
        return []
    items = _pieces(value.rstrip("。；"), LIST_MARK)
    return items if len(items) > 1 and max(map(len, items)) <= LONGEST_ITEM else []


def divided(value: str, marks: str) -> list[str]:
    """The items at the marks that the user gave. Prose stays whole, and so does 1,000."""
    items = [] if _GROUPED_DIGITS.fullmatch(value) else _pieces(_MORE.sub("", value).rstrip("。"), marks)
    if not items or max(len(item.encode(errors="replace")) for item in items) > 3 * LONGEST_ITEM:
        return []
    return [] if _is_sentence(value, items) else _without_etcetera(items)


def likely_marks(values: Collection[str]) -> str:
    """The marks at which one relation's values seem to be lists: many divide there, into words that recur."""
    least = min(max(2, RARE * len(values)), SAMPLED / 2)
    worded = [value for value in values if len(value) < 10 * LONGEST_ITEM and _OTHER_MARK.search(value)]
    worded = [value for value in worded if not _AMOUNT.search(value)][:SAMPLED]
    found = Counter(mark for value in worded for mark in set(_OTHER_MARK.findall(value)))
    marks = "".join(mark for mark, n in found.items() if n >= least)
    lists = [items for value in worded if marks and len(items := divided(value, marks)) > 1]
    if len(lists) < least:
        return ""
    uses = Counter(item for items in lists for item in set(items))
    recurring = sum(n for item, n in uses.items() if n > 1 or item in values)
    return marks if recurring >= RARE * uses.total() or any(map(_MORE.search, worded)) else ""


def _pieces(value: str, marks: str) -> list[str]:
    """Between the marks that are outside brackets. None, if the value is prose."""
    items, start, depth = [], 0, 0
    for i, character in enumerate(value):
        depth = max(0, depth + (character in _OPENING) - (character in _CLOSING))
        if not depth and character in marks:
            items.append(value[start:i].strip())
            start = i + 1
        elif not depth and character in _PROSE:
            return []
    return [item for item in (*items, value[start:].strip()) if item]


def _is_sentence(value: str, items: list[str]) -> bool:
    """A list may end in a full stop too, but its items are words."""
    return value.endswith("。") and any(len(item) > LONGEST_WORD for item in items)


def _without_etcetera(items: list[str]) -> list[str]:
    if len(items) < 2 or items[-2].endswith("等") or _WORD_IN_DENG.fullmatch(items[-1]):
        return items
    return [*items[:-1], *filter(None, [_ETCETERA.sub("", items[-1]).strip()])]


def lists_among(values: Iterable[str]) -> dict[str, list[str]]:
    """Which of one relation's values to split, with their items.

    In a phrase the early parts borrow the last one's ending, so they are stumps that never stand as values. A
    relation with many such phrases, or sentences, has no lists.
    """
    shaped = {value: items_of(value) for value in values}
    whole = {value for value, items in shaped.items() if not items}
    endings = Counter(value[-1] for value in whole)
    usual = {ending for ending, n in endings.items() if n >= max(5, HABIT * len(whole))}
    whole |= {items[-1] for items in shaped.values() if items}

    def is_phrase(items: list[str]) -> bool:
        first, last = items[0], items[-1]
        stump = (len(first) == 1 and len(last) >= 5) or (last[-1] in usual and first[-1] not in usual)
        return stump and first not in whole

    seeming = {value: items for value, items in shaped.items() if items}
    lists = {value: items for value, items in seeming.items() if not is_phrase(items)}
    cases = sum("、" in value and (bool(items) or not set(value) & set(_OPENING)) for value, items in shaped.items())
    # Where lists would be the exception, they must also look like lists: of known values, or of items alike in length.
    plausible = [
        items
        for items in lists.values()
        if len(seeming) > RARE * len(shaped)
        or max(map(len, items)) <= 1.5 * min(map(len, items)) + 0.5
        or whole >= set(items)
    ]
    if len(plausible) <= (1 - HABIT) * cases and cases >= 5:
        return {}
    return {x: _without_etcetera(items) for x, items in lists.items() if not _is_sentence(x, items)}
