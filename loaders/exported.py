"""Read kbc's own exports back exactly, with the names that travel beside the keys."""

from collections.abc import Iterable, Mapping, Sequence

from kbc.loaders.headers import DETAIL_COLUMNS, ENDS
from kbc.loaders.source import Part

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
