"""The values of JSON, Parquet and Python, as text."""

import datetime
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from kbc.errors import KbcError
from kbc.loaders.headers import TRIPLE_HEADER, word_of

Record = tuple[int, Any]  # its line or number, and its value
Adder = Callable[[int, Any], bool]  # adds a record's facts, and tells whether it had the expected shape

DEEPEST = 20
SAMPLED = 200  # records that settle a shape
_OWN_TEXT = ("@value", "name", "text", "word", "formatter", "id")
_LABELS = {*TRIPLE_HEADER[1], "name", "key", "label"} - {"type"}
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
            if pair := isinstance(inner, dict) and len(inner) == 2 and _labelled(inner):
                yield from leaves(pair[1], place, pair[0], depth + 1)
            else:
                yield from leaves(inner, place, path, depth + 1)
    else:
        yield path, text_of(value)


def _labelled(item: dict[str, Any]) -> tuple[str, Any] | None:
    """As in {"name": "产地", "value": "云栖镇"}."""
    for label, value in (item, reversed(item)):
        if word_of(label) in _LABELS and word_of(value) in _VALUES and (text := text_of(item[label])):
            return text, item[value]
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
