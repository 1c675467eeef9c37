"""Excel and OpenDocument workbooks."""

import datetime
import io
import zipfile
from collections import defaultdict
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.exported import EXPORTED
from kbc.loaders.headers import ENDS
from kbc.loaders.source import Part, Source
from kbc.loaders.table_facts import read_table
from kbc.loaders.tables import Table, cleaned
from kbc.loaders.text import plain_xml
from kbc.runtime.wording import quoted, some

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ERRORS = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}  # which OpenDocument keeps as text

Sheet = list[list[Any]]
Merge = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, each as its row and column


def read_workbook(source: Source) -> list[Part]:
    """The chosen sheets, or every visible one that is not empty. Each has a layout of its own."""
    sheets, parts, faults = sheets_of(source), {}, {}
    for name, sheet in sheets.items():
        try:
            if part := _read_sheet(name, sheet, source, len(sheets) > 1 and not source.sheets):
                parts[name] = part
        except KbcError as error:
            faults[name] = error
    if faults:
        name, fault = next(iter(faults.items()))
        others = [word for other, part in parts.items() if part.as_typed or part.exact for word in ("--sheet", other)]
        alone = f" Add {quoted('--sheet', name)} to read that sheet alone." * (len(sheets) > 1)
        raise KbcError(f"{fault}{alone}" + f" For the sheets that kbc can read, give {quoted(*others)}." * bool(others))
    for name, part in parts.items():
        if part.advice and len(parts) > 1:
            part.advice += f" Add {quoted('--sheet', name)} to read that sheet alone."
    return list(parts.values())


def _read_sheet(name: str, sheet: Sheet, source: Source, may_be_notes: bool) -> Part | None:
    place, exact = f"{source.path}, sheet {name}", name == EXPORTED and bool(sheet) and tuple(sheet[0][:3]) == ENDS
    rows, faulty = [], []
    for line, row in enumerate(sheet, 1):
        cells = [cell if type(cell) is str else as_text(cell) for cell in row]
        if not exact and not _ERRORS.isdisjoint(cells):
            cells = ["" if cell in _ERRORS else cell for cell in cells]
            faulty.append(line)
        if cells := cleaned(cells, str if exact else clean):
            rows.append((line, cells))
    if not rows:
        return None
    if may_be_notes and all(sum(map(bool, cells)) == 1 for _, cells in rows):
        return Part(place, "left out, as notes: no row has two cells")
    part = read_table(Table(place, "workbook", rows.__iter__, "row", exact), source)
    part.remarks["left out cells with errors, such as #N/A, in"] = faulty
    part.skipped += sorted(set(faulty) - set(part.skipped))
    return part


def sheets_of(source: Source) -> dict[str, Sheet]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        if unknown := [name for name in source.sheets if name not in book.sheet_names]:
            raise KbcError(f"{source.path} has no sheet {unknown[0]}. Choose from {some(book.sheet_names)}.")
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        merges = _open_document_merges(source)
        sheets = {}
        for name in source.sheets or visible:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges is None)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets[name] = _filled_down(rows, sheet.merged_cell_ranges if merges is None else merges[name])
        return sheets
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError) as error:
        raise KbcError(
            f"{source.path} is not a readable workbook ({error}). If it is an archive, unpack it; if it has a "
            "password or is damaged, save it again from the spreadsheet program."
        ) from error


def _filled_down(rows: Sheet, merges: list[Merge]) -> Sheet:
    """A cell that is merged downwards holds for each of its rows."""
    for (first, column), (last, _) in merges:
        for row in rows[first + 1 : last + 1] if rows and column < len(rows[0]) else ():
            row[column] = rows[first][column]
    return rows


def _open_document_merges(source: Source) -> dict[str, list[Merge]] | None:
    """By sheet, as calamine does not give them. None for Excel's formats."""
    archive = zipfile.ZipFile(io.BytesIO(source.data)) if source.data.startswith(b"PK") else None
    if not archive or "content.xml" not in archive.namelist():
        return None
    merges, content = defaultdict[str, list[Merge]](list), archive.read("content.xml").decode(errors="replace")
    if "number-rows-spanned" not in content:
        return merges
    for table in ElementTree.fromstring(plain_xml(content, source.path)).iter(f"{_TABLE}table"):
        i = 0
        for row in table.iter(f"{_TABLE}table-row"):
            j = 0
            for cell in row:
                if (height := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    merges[table.get(f"{_TABLE}name", "")].append(((i, j), (i + height - 1, j)))
                j += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            i += int(row.get(f"{_TABLE}number-rows-repeated", 1))
    return merges


def as_text(value: object) -> str:
    """As a spreadsheet shows it by default: 8, not 8.0."""
    match value:
        case CellError():
            return "#N/A"
        case bool():
            return str(value).upper()
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e17 else f"{value:.15g}"
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case _:
            return str(value)
