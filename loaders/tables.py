"""Delimited text to rows of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.source import Source

SEPARATORS = {"\t": "tab", "|||": "|||", ",": "comma", ";": "semicolon"}
SNIFFED_ROWS = 200
LONGEST_CELL = 1_000_000

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True)
class Table:
    place: str
    kind: str
    rows: Callable[[], Iterator[Row]]  # without blank rows and trailing empty cells
    unit: str = "line"
    exact: bool = False  # its cells are neither cleaned nor protected


def delimited(source: Source, columns: int = 3) -> Table:
    """The content decides the separator: the one that splits most rows into enough columns."""
    text = source.text
    if "\0" in text:
        raise KbcError(f"{source.path} is binary, not text. Save it as a TSV or CSV file.")
    csv.field_size_limit(LONGEST_CELL)

    def fit(separator: str) -> tuple[int, int, int]:
        lines = list(islice(io.StringIO(text[:LONGEST_CELL], newline=""), SNIFFED_ROWS))
        quoted = separator in ",;"
        rows = csv.reader(lines, delimiter=separator) if quoted else [line.split(separator) for line in lines]
        widths = [len(cleaned(cells)) for cells in rows]
        return sum(width >= columns for width in widths), widths.count(columns), widths.count(2)

    exported = re.match(r"head([,\t])relation\1tail\b", text)
    separator = exported[1] if exported else max(SEPARATORS, key=fit)
    quoted = separator != "\t" or _quotes_are_syntax(text)

    def rows() -> Iterator[Row]:
        lines = io.StringIO(text, newline="")
        if len(separator) > 1:
            yield from ((n, cells) for n, line in enumerate(lines, 1) if (cells := cleaned(line.split(separator))))
            return
        reader = csv.reader(
            lines,
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                if cells := cleaned(cells):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise KbcError(
                f"{source.path}, line {line}: {error}. Close the quote that opens there, write a quote inside a cell "
                f'as "", and keep cells under {LONGEST_CELL:,} characters.'
            ) from error

    return Table(str(source.path), f"{SEPARATORS[separator]}-separated", rows)


def cleaned(cells: Iterable[str], cleaner: Callable[[str], str] = clean) -> list[str]:
    row = list(map(cleaner, cells))
    while row and not row[-1]:
        row.pop()
    return row


def _quotes_are_syntax(text: str) -> bool:
    """Spreadsheets quote tab-separated cells properly. In other files a quote is text and swallows no rows."""
    if '"' not in text:
        return False
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True)
        return not any("\t" in cell and ("\n" in cell or "\r" in cell) for cells in rows for cell in cells)
    except csv.Error:
        return False
