"""Delimited text to rows of cells."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kbc.errors import KbcError
from kbc.loaders.text import read_text

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon"}
SNIFFED_ROWS = 200
LONGEST_CELL = 1_000_000
_INVISIBLE = "\ufeff\u200b"
_FORMULA = re.compile(r"'*[=+\-@](?![\d.]*$)")

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True)
class Table:
    path: Path
    text: str
    separator: str
    quoted: bool
    filler: str | None = None  # completes rows of two cells to three

    @classmethod
    def read(cls, path: Path, columns: int, encoding: str | None = None, filler: str | None = None) -> "Table":
        """The content decides the separator: the one that splits most rows into enough columns."""
        text = read_text(path, encoding)
        if "\0" in text:
            raise KbcError(f"{path} is binary, not text. Save it as a TSV or CSV file.")
        csv.field_size_limit(LONGEST_CELL)

        def fit(separator: str) -> tuple[int, int]:
            lines = islice(io.StringIO(text[:LONGEST_CELL], newline=""), SNIFFED_ROWS)
            rows = csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_NONE if separator == "\t" else 0)
            widths = [len(_cleaned(cells)) for cells in rows]
            return sum(width >= columns for width in widths), widths.count(columns)

        separator = max(SEPARATORS, key=fit)
        return cls(path, text, separator, separator != "\t" or _quotes_are_syntax(text), filler)

    def rows(self) -> Iterator[Row]:
        """Without blank rows and trailing empty cells."""
        reader = csv.reader(
            io.StringIO(self.text, newline=""),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                if cells := _cleaned(cells):
                    if self.filler and len(cells) > 1:
                        cells = [cells[0] or self.filler, *cells[1:], *[self.filler] * (len(cells) == 2)]
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise KbcError(
                f"{self.path}, line {line}: {error}. Close the quote that opens there, write a quote inside a cell "
                f'as "", and keep cells under {LONGEST_CELL:,} characters.'
            ) from error


def as_text_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def clean(cell: str) -> str:
    return (
        unicodedata.normalize("NFC", cell.strip().strip(_INVISIBLE).strip()).replace("\r\n", "\n").replace("\xa0", " ")
    )


def _cleaned(cells: list[str]) -> list[str]:
    cells = [clean(cell) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _quotes_are_syntax(text: str) -> bool:
    """Spreadsheets quote tab-separated cells properly. In other files a quote is text and swallows no rows."""
    if '"' not in text:
        return False
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)
        return not any("\t" in cell and ("\n" in cell or "\r" in cell) for cells in rows for cell in cells)
    except csv.Error:
        return False
