"""A table with a row for each entity and a column for each relation."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbc.errors import KbcError
from kbc.loaders import headers
from kbc.loaders.headers import NUMBER, Cells, column
from kbc.loaders.source import Part
from kbc.loaders.tables import Row, Table

IGNORED = "_"
_TOTAL = re.compile(r"(?i)(?:(?:grand |sub-?)?totals?|sum|[合总總小共]\s*[计計]|汇总|总和)[:：]?")
_AMOUNT = re.compile(r"[\W\d]*\d[\W\d]*\w{0,2}|[-—/]*")
_LABELS, _VALUES = re.compile(r"key|label|name|attr|prop|属性|键"), re.compile(r"val|值")
_LIST_MARK = re.compile(r"([#|;$@&])\1*")


class ParallelLists(NamedTuple):
    """An infobox in two columns, as in 产地##工艺 beside 云栖镇##炒青."""

    labels: int
    values: int
    mark: str

    def pairs(self, labels: str | list[str], values: str | list[str]) -> list[tuple[str, str]] | None:
        """None if the two are not equally long, as every later pair could then be wrong."""
        labels, values = (
            x.removesuffix(self.mark).split(self.mark) if isinstance(x, str) else x for x in (labels, values)
        )
        if len(labels) != len(values):
            return None
        return [(x.strip(), y.strip()) for x, y in zip(labels, values, strict=True) if x.strip() and y.strip()]


class Ids(NamedTuple):
    name: int  # the column that names them, or -1

    def add(self, part: Part, key: str, name: str) -> None:
        part.nodes.add(key)
        if name:
            part.names.setdefault(key, name)


def parallel_lists(titles: Cells, below: Sequence[Cells]) -> ParallelLists | None:
    for j in (j for j, title in enumerate(titles) if _VALUES.search(title.casefold())):
        for i in (i for i, title in enumerate(titles) if i != j and _LABELS.search(title.casefold())):
            rows = [row for row in below if max(i, j) < len(row) and row[i] and row[j]]
            if mark := next(filter(None, map(_LIST_MARK.search, column(rows, i))), None):
                lists = ParallelLists(i, j, mark[0])
                if 2 * sum(len(lists.pairs(row[i], row[j]) or ()) > 1 for row in rows) >= len(rows):
                    return lists
    return None


def add_infobox(part: Part, line: int, subject: str, pairs: list[tuple[str, str]] | None) -> None:
    if pairs is None:
        part.remark("left out the infobox, as it has not as many labels as values, in", line)
    part.as_typed += [(line, subject, label, value) for label, value in pairs or ()]


def read_wide(table: Table, titles: list[str], subject: int, rows: Iterator[Row], sample: Sequence[Cells]) -> Part:
    how = f"{table.kind}, a row for each {titles[subject]} and a column for each relation"
    part, read = Part(table.place, how, table.unit, subject=titles[subject]), 0
    # Unnamed columns before the first named one number the rows.
    first = next(i for i, title in enumerate(titles) if title)
    unread = {i for i, title in enumerate(titles) if title == IGNORED}
    if lists := parallel_lists(titles, sample):
        unread |= {lists.labels, lists.values}
        part.how += f", with the labels in {titles[lists.labels]} and their values in {titles[lists.values]}"
    ids = ids_of(titles, subject, sample)
    untitled = [i for i, title in enumerate(titles) if i > first and not title]
    for line, cells in rows:
        filled = [(i, cell) for i, cell in enumerate(cells) if cell and i >= first and i != subject]
        spills = len(cells) > len(titles) or (untitled and any(i in untitled for i, _ in filled))
        if subject >= len(cells) or not cells[subject] or spills:
            part.skipped.append(line)
        elif _TOTAL.fullmatch(cells[subject]) and all(_AMOUNT.fullmatch(cell) for _, cell in filled):
            part.remark("left out the totals in", line)
        else:
            part.as_typed += [(line, cells[subject], titles[i], cell) for i, cell in filled if i not in unread]
            if lists:
                labels, values = (cells[i] if i < len(cells) else "" for i in (lists.labels, lists.values))
                add_infobox(part, line, cells[subject], lists.pairs(labels, values))
            if ids:
                ids.add(part, cells[subject], cells[ids.name] if 0 <= ids.name < len(cells) else "")
            read += 1
    # Rows that spill over show that the others' cells may be under the wrong titles too.
    if len(part.skipped) > max(2, read // 10):
        raise KbcError(
            f"{table.place}: the rows are ragged. {len(part.skipped):,} of {read + len(part.skipped):,}, from "
            f"{table.unit} {part.skipped[0]} on, lack a subject or have cells in a column without a title. "
            "Give every column a title, and quote cells that hold separators or line breaks. "
            f"If the subject is not under {titles[subject]}, name its column with --columns."
        )
    return part


def ids_of(titles: Cells, subject: int, sample: Sequence[Cells]) -> Ids | None:
    """If the subjects are ids."""
    if not (headers.is_id(titles[subject]) or all(map(NUMBER.fullmatch, column(sample, subject)))):
        return None
    named = [i for i, x in enumerate(titles) if x.endswith(("Name", "Title", "Label")) and headers.is_key(sample, i)]
    found = sorted(
        (i for i in headers.name_columns(titles) + named if i != subject), key=lambda i: not headers.is_key(sample, i)
    )
    return Ids(found[0] if found else -1)
