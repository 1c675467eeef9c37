"""The values of JSON, Parquet and Python, as text."""

import datetime
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import permutations
from typing import Any

from kbc.errors import KbcError
from kbc.loaders.headers import TRIPLE_HEADER, edge_column, word_of

Record = tuple[int, Any]  # its line or number, and its value
Adder = Callable[[int, Any], bool]  # adds a record's facts, and tells whether it had the expected shape

DEEPEST = 20
SAMPLED = 200  # records that settle a shape
_OWN_TEXT = ("@value", "name", "text", "word", "formatter", "id")
_LABELS = {*TRIPLE_HEADER[1], "name", "key", "label"}
_VALUES = TRIPLE_HEADER[2] - {"end", "to", "attribute"}


def text_of(value: Any, keys: Sequence[str] = _OWN_TEXT) -> str:
    """Of an object, the text under the first of the keys that it has. Empty for a list, and for nothing."""
    if isinstance(value, str):
        return value
    match value:
        case None | list() | tuple():
            return ""
        case dict():
            return next((text_of(value[key], ()) for key in keys if key in value), "")
        case bool():
            return str(value).lower()
        case float():
            return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
        case bytes():
            return value.decode(errors="backslashreplace")
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)


def leaves(value: Any, place: str, path: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each item of a list is a value. The keys of nested objects are joined by dots."""
    if depth > DEEPEST:
        raise too_deep(place)
    if isinstance(value, dict):
        for key, inner in value.items():
            if type(inner) is str:
                yield f"{path}.{key}" if path else str(key), inner
            else:
                yield from leaves(inner, place, f"{path}.{key}" if path else str(key), depth + 1)
    elif isinstance(value, list | tuple):
        for inner in value:
            if pair := not isinstance(inner, str) and labelled(inner):
                yield from leaves(pair[1], place, pair[0], depth + 1)
            else:
                yield from leaves(inner, place, path, depth + 1)
    else:
        yield path, text_of(value)


def labelled(item: Any) -> tuple[str, Any] | None:
    """A list's item that is a relation with its value: ["产地", "云栖镇"], or {"name": "产地", "value": "云栖镇"}."""
    if isinstance(item, list | tuple) and len(item) == 2:
        return (item[0], item[1]) if isinstance(item[0], str) and any(map(str.isalpha, item[0])) else None
    if isinstance(item, dict) and (keys := _label_and_value(tuple(item))) and (label := text_of(item[keys[0]])):
        return label, item[keys[1]]
    return None


@lru_cache(1000)
def _label_and_value(keys: tuple[str, ...]) -> tuple[str, str] | None:
    """An edge may have further keys, such as a weight."""
    for label, value in permutations(keys[:8], 2):
        words = word_of(label), word_of(value)
        is_edge = words[1] == "target" or edge_column([label]) == 0
        if words[0] in _LABELS and words[1] in _VALUES and (is_edge or (len(keys) == 2 and words[0] != "type")):
            return label, value
    return None


def is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def objects_among(values: Iterable[Any]) -> list[dict[str, Any]]:
    return [value for value in values if isinstance(value, dict)]


def as_table(records: Iterable[dict[str, Any]]) -> tuple[list[str], list[list[str]]]:
    """Titles and rows, so that records are recognised as a table is."""
    records = list(records)
    titles = list(dict.fromkeys(key for record in records for key in record))
    return titles, [[text_of(record.get(title)) for title in titles] for record in records]


def too_deep(place: str) -> KbcError:
    return KbcError(f"{place} nests objects more than {DEEPEST} deep. Flatten it to entities with their attributes.")
