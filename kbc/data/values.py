"""Which values can be true of more than the entity that has them."""

import re

LONGEST_VALUE = 200  # characters; longer values are prose
_PLACEHOLDERS = "无 無 空 暂无 暫無 不详 不詳 未知 不明 待定 待查 待补充 缺 略 none null nil nan na n/a unknown tbd"
PLACEHOLDERS = frozenset(_PLACEHOLDERS.split())
# As in 暂无相关资料, 尚不明确 and no data; and a spreadsheet's errors.
_NO_DATA = re.compile(
    r"[暂暫][无無缺未].{0,8}|(?:尚?[无無]|[没沒]有|未找到)(?:相[关關])?(?:[资資]料|[数數][据據]|信息|[资資][讯訊]|[记記][录錄载載]|[内內]容)"
    r"|(?:[资資]料|[数數][据據]|信息)(?:[暂暫]?[缺无無]失?|不[详詳]|待[补補]充)|尚不(?:明[确確]|清楚)"
    r"|no (?:data|information)(?: available)?|not (?:available|applicable|specified|known)"
    r"|#(?:n/a|ref!|value!|div/0!|name|num!|null!)"
)


def is_informative(value: str) -> bool:
    """Neither prose nor what people type to fill an empty cell. Na is sodium."""
    word = value.strip(" ()（）[]。.-—–_/?？*")
    is_placeholder = not word or (folded := word.casefold()) in PLACEHOLDERS or _NO_DATA.fullmatch(folded)
    return len(value) <= LONGEST_VALUE and (word == "Na" or not is_placeholder)
