"""Tell lists, such as 腊肠、米, from other values with a 、 in them, such as 花、果期7至9月."""

from collections import Counter
from collections.abc import Iterable

LONGEST_ITEM = 30
HABIT = 0.4  # share of a relation's values that end alike; and of its seeming lists that are phrases
RARE = 0.25
_OPENING, _CLOSING, _PROSE = "([{（【《〈「『“", ")]}）】》〉」』”", "，。；！？\n"


def items_of(value: str) -> list[str]:
    """The items, if the value has the shape of a list: short ones, outside brackets, and in no sentence."""
    if "、" not in value:
        return []
    items, start, depth = [], 0, 0
    value = value.rstrip("。；")
    for i, character in enumerate(value):
        depth = max(0, depth + (character in _OPENING) - (character in _CLOSING))
        if not depth and character in _PROSE:
            return []
        if not depth and character == "、":
            items.append(value[start:i].strip())
            start = i + 1
    items = [item for item in (*items, value[start:].strip()) if item]
    return items if len(items) > 1 and max(map(len, items)) <= LONGEST_ITEM else []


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
    return lists if len(plausible) > (1 - HABIT) * cases or cases < 5 else {}
