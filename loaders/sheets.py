"""A file of proposals as rows of titled cells, with nothing left out, as any cell may hold a verdict."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

lazy import pyarrow.parquet
lazy from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from kbc.errors import KbcError
from kbc.loaders.cells import clean, unprotected
from kbc.loaders.exported import EXPORTED
from kbc.loaders.formats import FORMATS
from kbc.loaders.headers import ENDS
from kbc.loaders.source import Source
from kbc.loaders.tables import Row, cleaned, delimited
from kbc.records import Triple
lazy from kbc.loaders.workbooks import as_text

TITLE_ROWS = 10  # that may stand above the header


@dataclass(frozen=True)
class SheetRow:
    place: str
    cells: dict[str, str]  # by title, in lower case

    @property
    def triple(self) -> Triple:
        return self.cells["head"], self.cells["relation"], self.cells["tail"]


@dataclass
class Sheet:
    titles: dict[str, None] = field(default_factory=dict)  # in order
    rows: list[SheetRow] = field(default_factory=list)
    others: list[str] = field(default_factory=list)  # the places of a workbook's sheets that have no such header

    @property
    def has_header(self) -> bool:
        return self.titles.keys() >= set(ENDS)


def read_sheet(source: Source) -> Sheet:
    """A table without the titles head, relation and tail gives no titles and no rows."""
    sheet = Sheet()
    if source.suffix in (*FORMATS["rdf"].suffixes, *FORMATS["graphml"].suffixes):
        return sheet
    if source.data.startswith(FORMATS["excel"].magic):
        for place, rows, exact in _workbook(source):
            _add_table(sheet, place, rows, exact)
    elif (records := _records(source)) is not None:
        for number, record in enumerate(records, 1):
            cells = {_title(str(key)): _text(value) for key, value in record.items()}
            sheet.titles |= dict.fromkeys(cells)
            sheet.rows.append(SheetRow(f"{source.path}, record {number}", cells))
    else:
        _add_table(sheet, f"{source.path}, line", list(delimited(source).rows()), exact=False)
    for row in sheet.rows if sheet.has_header else ():
        if not all(map(row.cells.get, ENDS)):
            raise KbcError(f"{row.place} lacks its head, relation or tail. Restore the cell, or delete the row.")
    return sheet


def _add_table(sheet: Sheet, place: str, rows: list[Row], exact: bool) -> None:
    start = next((i for i, (_, cells) in enumerate(rows[:TITLE_ROWS]) if {*map(_title, cells)} >= {*ENDS}), None)
    if start is None:
        sheet.others += [f"{place} {number}" for number, _ in rows[:1]]
        return
    header = rows[start][1]
    named = list(map(_title, header))
    if repeated := next((title for title in named if title and named.count(title) > 1), None):
        raise KbcError(f"{place} {rows[start][0]}: two columns are called {repeated}. Rename or delete one.")
    sheet.titles |= dict.fromkeys(filter(None, named))
    for number, row in rows[start + 1 :]:
        if row != header:
            cells = {
                title or f"number {column}": cell if exact else unprotected(cell, title == "relation")
                for column, (title, cell) in enumerate(zip_longest(named, row, fillvalue=""), 1)
                if title or cell
            }
            sheet.titles |= dict.fromkeys(cells)
            sheet.rows.append(SheetRow(f"{place} {number}", cells))


def _workbook(source: Source) -> Iterator[tuple[str, list[Row], bool]]:
    """Each visible sheet's place and rows, and whether kbc wrote its cells as they are."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        for name in (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible):
            cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            cleaner = str if name == EXPORTED else clean
            rows = [(n, own) for n, row in enumerate(cells, 1) if (own := cleaned(map(as_text, row), cleaner))]
            yield f"{source.path}, sheet {name}, row", rows, name == EXPORTED
    except CalamineError as error:
        raise KbcError(f"{source.path} is not a readable workbook ({error}). Save it again as .xlsx.") from error


def _records(source: Source) -> Iterable[dict[str, Any]] | None:
    """None for a file that is not JSON or Parquet records."""
    if source.data.startswith(FORMATS["parquet"].magic):
        try:
            return pyarrow.parquet.read_table(io.BytesIO(source.data)).to_pylist()
        except (pyarrow.ArrowException, OSError) as error:
            raise KbcError(f"{source.path} is a truncated or damaged Parquet file. Write or copy it again.") from error
    text = source.text.strip()
    if not text.startswith(("{", "[")):
        return None
    for values in ([text], filter(str.strip, text.split("\n"))):
        try:
            records = list(map(json.loads, values))
        except ValueError, RecursionError:
            continue
        if len(records) == 1 and isinstance(records[0], dict) and len(records[0]) == 1:
            records = list(records[0].values())  # as in {"triples": [...]}
        records = records[0] if len(records) == 1 and isinstance(records[0], list) else records
        return [record for record in records if isinstance(record, dict)]
    return None


def _title(cell: str) -> str:
    return clean(cell).casefold().replace(" ", "_")


def _text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, default=str)
