"""Read kbc's own exports back exactly, with the names that travel beside the keys."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kbc.loaders.cells import key_for
from kbc.loaders.headers import DETAIL_COLUMNS, ENDS
from kbc.loaders.source import Part, Source

EXPORTED = "kbc export"  # the name of a sheet whose cells are read exactly


def detail_columns(titles: Sequence[str]) -> list[str]:
    """Of an export of facts. The names in an export of proposals are only there to be read by people."""
    rest = list(titles[len(ENDS) :])
    return rest if tuple(titles[: len(ENDS)]) == ENDS and DETAIL_COLUMNS.keys() >= set(rest) else []


def add_details(part: Part, row: Mapping[str, str], columns: Iterable[str]) -> None:
    for column in columns:
        if (value := row.get(column)) and isinstance(value, str):
            end, detail = DETAIL_COLUMNS[column]
            part.details[detail].setdefault(row[end], value)


def is_export(records: Sequence[tuple[int, Any]], source: Source) -> bool:
    """Whether JSON Lines are kbc's own. Facts without names bear no mark, and are told by their spelling and order.

    They are sorted, but for those accepted in bulk, which come last and bring no new relation.
    """
    first = records[0][1] if records else None
    if not isinstance(first, dict) or tuple(first)[: len(ENDS)] != ENDS:
        return False
    if len(first) > len(ENDS):
        return "exact" not in first and not first.keys().isdisjoint({*DETAIL_COLUMNS, "head_kind"})
    if not source.text.startswith(json.dumps(first, ensure_ascii=False) + "\n"):
        return False
    last, relations, in_order = ("", "", ""), set(), True
    for _, record in records:
        if type(record) is not dict or tuple(record) != ENDS or set(map(type, record.values())) != {str}:
            return False
        head, relation, tail = record.values()
        triple = key_for(head), relation, key_for(tail)
        if triple <= last and not in_order:
            return False
        in_order, last = in_order and triple > last, triple
        if in_order:
            relations.add(relation)
        elif relation not in relations:
            return False
    return True
