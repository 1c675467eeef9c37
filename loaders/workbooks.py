"""Excel and OpenDocument workbooks."""

import datetime
import io
import zipfile
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.exported import EXPORTED
from kbc.loaders.headers import ENDS
from kbc.loaders.layouts import read_table
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import Table, cleaned
from kbc.loaders.text import check_size


def read_workbook(source: Source) -> list[Part]:
    """Every visible sheet that is not empty."""
    try:
        if source.data.startswith(b"PK"):
            check_size(source.path, sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(source.data)).filelist))
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        has_merges = b"opendocument" not in source.data[:200]
        sheets = {
            name: _cells(book.get_sheet_by_name(name, load_merged_cells=has_merges), has_merges) for name in names
        }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise KbcError(
            f"{source.path} is not a readable workbook ({error}). If it is an archive, unpack it; if it has a "
            "password or is damaged, save it again from the spreadsheet program."
        ) from error
    parts = []
    for name, sheet in sheets.items():
        exact = name == EXPORTED and bool(sheet) and tuple(sheet[0][:3]) == ENDS
        cleaner = str if exact else clean
        rows = [(n, cells) for n, row in enumerate(sheet, 1) if (cells := cleaned(map(as_text, row), cleaner))]
        if len(sheets) > 1 and rows and all(sum(map(bool, cells)) == 1 for _, cells in rows):
            parts.append(Part(f"{source.path}, sheet {name}", "left out, as notes: no row has two cells"))
        elif rows:
            table = Table(f"{source.path}, sheet {name}", "workbook", rows.__iter__, "row", exact)
            parts.append(read_table(table, source))
    return parts


def _cells(sheet: CalamineSheet, has_merges: bool) -> list[list[Any]]:
    """A cell that is merged downwards holds for each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (first, column), (last, last_column) in sheet.merged_cell_ranges if has_merges else ():
        for row in rows[first + 1 : last + 1] if column == last_column and rows and column < len(rows[0]) else ():
            row[column] = rows[first][column]
    return rows


def as_text(value: object) -> str:
    """As a spreadsheet shows it by default: 8, not 8.0."""
    match value:
        case bool():
            return str(value).upper()
        case float():
            return str(int(value)) if value.is_integer() and abs(value) < 1e17 else f"{value:.15g}"
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case _:
            return str(value)
