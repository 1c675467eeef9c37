"""Which values can be true of more than the entity that has them."""

LONGEST_VALUE = 200  # characters; longer values are prose
_PLACEHOLDERS = "无 無 空 暂无 暫無 不详 不詳 未知 不明 待定 待查 待补充 缺 略 none null nil nan na n/a unknown tbd"
PLACEHOLDERS = frozenset(_PLACEHOLDERS.split())


def is_informative(value: str) -> bool:
    """Neither prose nor what people type to fill an empty cell. Na is sodium."""
    word = value.strip(" ()（）[]。.-—–_/?？*")
    return len(value) <= LONGEST_VALUE and (word == "Na" or (bool(word) and word.casefold() not in PLACEHOLDERS))
