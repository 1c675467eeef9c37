"""Delimited text to rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.source import Source
from kbc.runtime import wording

SEPARATORS = ("\t", "|||", ",", ";")
_NAMES = {"\t": "tab", ",": "comma", ";": "semicolon", " ": "space"}
_OTHER = re.compile(r"-+>|([-:=*_])\1+|([#|$@^~&%，；\x01\x1f])\2*")
_TUPLE = re.compile(r"\s*(?:\([^,()]*,.*\)|\[[^,\[\]]*,.*\]),?\s*")  # as Python prints one
_RULE = re.compile(r"[-|:\s]+")  # under the header of a Markdown table
SNIFFED_ROWS = 200
LONGEST_CELL = 1_000_000
LONGEST_DETAIL = 2 * LONGEST_CELL  # a name, or a text that describes an entity

Row = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True)
class Table:
    place: str
    kind: str
    rows: Callable[[], Iterator[Row]]  # without blank rows and trailing empty cells
    unit: str = "line"
    exact: bool = False  # its cells are neither cleaned nor protected
    separator: str = ""


def delimited(source: Source, columns: int = 3, cleaner: Callable[[str], str] = clean) -> Table:
    text = source.text
    if "\0" in text:
        raise KbcError(f"{source.path} is binary, not text. Save it as a TSV or CSV file.")
    csv.field_size_limit(2 * LONGEST_DETAIL)  # an export adds escapes
    opening = list(islice(io.StringIO(text[:LONGEST_CELL], newline=""), SNIFFED_ROWS))
    separator = _given_separator(source, opening) if source.separator else _separator(opening, columns)
    quote = '"'
    if separator == "," and all(_TUPLE.fullmatch(line) for line in opening if line.strip(" []\r\n")):
        quote = "'" if "".join(opening).count("'") > "".join(opening).count('"') else quote
        text = re.sub(r"(?m)(?:^|(?<=\r))[ \t]*[(\[]|[)\]],?[ \t]*(?=\r|$)", "", text)
    quoted = separator in ",;" or (len(separator) == 1 and _quotes_are_syntax(text, separator))
    ending = opening[0][len(opening[0].rstrip("\r\n")) :] if opening and not source.separator else ""

    def rows() -> Iterator[Row]:
        lines = io.StringIO(text, newline="")
        if len(separator) > 1:
            split = (cleaned(line.split(separator), cleaner) for line in lines)
            yield from (row for row in enumerate(split, 1) if row[1])
            return
        reader = csv.reader(
            (line if not _RULE.fullmatch(line) else "" for line in lines) if separator == "|" else lines,
            delimiter=separator,
            quotechar=quote,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line, width = 1, 0
        try:
            for cells in reader:
                if reader.line_num > line and ending and _swallows_rows(cells, separator, ending, width or len(cells)):
                    raise KbcError(
                        f"{source.path}, line {line}: a quote opens there and closes on line {reader.line_num}, so the "
                        "rows between would become one cell. Delete the two quotes. If it is one cell, give "
                        f"--separator {wording.quoted(separator)}."
                    )
                width = len(cells)
                if cells := cleaned(cells, cleaner):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise KbcError(
                f"{source.path}, line {line}: {error}. Close the quote that opens there, write a quote inside a cell "
                f'as "", and keep cells under {LONGEST_CELL:,} characters.'
            ) from error

    return Table(str(source.path), f"{_NAMES.get(separator, separator)}-separated", rows, separator=separator)


def _given_separator(source: Source, lines: list[str]) -> str:
    by_name = {name: separator for separator, name in _NAMES.items()} | {"\\t": "\t"}
    separator = by_name.get(given := source.separator or "", given)
    if separator in '"\r\n' or not any(separator in line for line in lines):
        raise KbcError(f"{given!r} divides no columns in {source.path}. Correct --separator, or leave it out.")
    return separator


def _separator(lines: list[str], columns: int) -> str:
    """The usual one that splits most rows into enough columns; or another that splits nearly all rows alike."""
    if exported := re.match(r"head([,\t])relation\1tail\b", lines[0] if lines else ""):
        return exported[1]
    opening = "".join(lines)

    @cache
    def widths(separator: str) -> list[int]:
        if separator not in opening:
            return []
        rows = csv.reader(lines, delimiter=separator) if separator in ",;" else [x.split(separator) for x in lines]
        return [width for cells in rows if (width := len(cleaned(cells)))]

    def fit(separator: str) -> tuple[float, int, int]:
        own = widths(separator)
        return sum(width >= columns for width in own) / (len(own) or 1), own.count(columns), own.count(2)

    def is_even(separator: str, least: int) -> bool:
        own = widths(separator)
        return any(n >= 0.9 * len(own) - (len(own) > 4) for width, n in Counter(own).items() if width >= least)

    usual = max(SEPARATORS, key=fit)
    if is_even(usual, 2 if usual == "\t" else columns) or fit(usual)[0] > 0.5:
        return usual
    others = [*dict.fromkeys(found[0] for found in _OTHER.finditer("".join(lines[:10])[:10_000])), " "]
    # Spaces also divide the words of a sentence, and of a name beside a comma.
    fitting = (x for x in others if is_even(x, columns) and (x not in " ，；" or not is_even(usual, 2)))
    return next(fitting, usual)


def _swallows_rows(cells: list[str], separator: str, ending: str, width: int) -> bool:
    """Whether the lines of one quoted record would each be a whole row without the quotes."""
    lines = [line.split(separator) for line in separator.join(cells).split(ending)]
    whole = [line for line in lines if len(line) == width > 1]
    if len(whole) < max(2, 0.9 * len(lines)):
        return False
    # A few paragraphs may have that many commas by chance, but rows also repeat a value.
    return len(whole) > 4 or any(all(values) and len(set(values)) < len(values) for values in zip(*whole, strict=True))


def cleaned(cells: Iterable[str], cleaner: Callable[[str], str] = clean) -> list[str]:
    row = list(map(cleaner, cells))
    while row and not row[-1]:
        row.pop()
    return row


def _quotes_are_syntax(text: str, separator: str) -> bool:
    """Spreadsheets quote tab-separated cells properly. In other files a quote is text and swallows no rows."""
    if '"' not in text:
        return False
    try:
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        return not any(separator in cell and ("\n" in cell or "\r" in cell) for cells in rows for cell in cells)
    except csv.Error:
        return False
