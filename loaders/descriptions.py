"""Rows of a key and the text that describes it, from a file or from Python."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from kbc.errors import KbcError
from kbc.loaders.cells import clean
from kbc.loaders.formats import recognised
from kbc.loaders.headers import word_of
from kbc.loaders.nested import as_table, objects_among, text_of
from kbc.loaders.objects import json_values
from kbc.loaders.sheets import TITLE_ROWS
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import SNIFFED_ROWS, Row, cleaned, delimited
from kbc.runtime.wording import some
lazy from kbc.loaders.parquet import parquet_records
lazy from kbc.loaders.workbooks import as_text, sheets_of

# In order of preference.
_KEY = "key id entityid 编号 entity head subject name title label 实体 词条 名称 名字 标题 主体"
_TEXT = """text description desc abstract summary definition gloss intro introduction overview content body
    文本 描述 简介 摘要 介绍 概述 释义 正文 内容 说明"""
_ADVICE = "Give each row a key and a text, or add a header with the titles key and text."


def read_descriptions(source: Source) -> list[Part]:
    place = str(source.path)
    match recognised(source):
        case "excel":
            sheets = {name: _rows(sheet, as_text) for name, sheet in sheets_of(source).items()}
            tables = {name: rows for name, rows in sheets.items() if any(len(cells) > 1 for _, cells in rows)}
            return [_part(f"{place}, sheet {name}", "row", rows) for name, rows in tables.items()] or [_part(place)]
        case "json":
            return [_of_records(place, [value for _, value in json_values(source)])]
        case "parquet":
            return [_of_records(place, list(parquet_records(source)))]
    return [_part(place, "line", _lines(source))]


def given_descriptions(texts: Any) -> Part:
    """A mapping or a pandas Series by key, or a DataFrame."""
    if hasattr(texts, "notna"):
        texts = texts.astype(object).where(texts.notna(), None)
    if hasattr(texts, "itertuples"):
        frame = texts.reset_index() if texts.index.name or len(texts.columns) == 1 else texts
        return _of_records("the texts", [dict(zip(map(str, frame.columns), row, strict=True)) for row in frame.values])
    if not hasattr(texts, "items"):
        raise KbcError("Give the texts as a mapping from keys, a Series or a DataFrame. `import_files` takes paths.")
    return _pairs(Part("the texts", "keys and texts", "row"), texts.items())


def _of_records(place: str, values: list[Any]) -> Part:
    """Objects, pairs, or objects that map keys to texts."""
    part = Part(place, "keys and texts", "record")
    records = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not (objects := objects_among(records)):
        return _part(place, "record", _rows((row if isinstance(row, list) else [row] for row in records), text_of))
    titles = as_table(objects[:SNIFFED_ROWS])[0]
    has_columns = len(titles) == 2 and len(objects) > 1 and len(objects[0]) == 2
    if columns := _columns(titles) or ((0, 1) if has_columns else None):
        return _pairs(part, ((record.get(titles[columns[0]]), record.get(titles[columns[1]])) for record in objects))
    if len(objects) > 1 and len(objects[0]) > 1:
        raise KbcError(f"{place} has the columns {some(titles)}. Call the two that you mean key and text.")
    return _pairs(part, (pair for record in objects for pair in record.items()))


def _pairs(part: Part, pairs: Iterable[tuple[Any, Any]]) -> Part:
    for number, (key, text) in enumerate(pairs, 1):
        _add(part, number, text_of(key), "\n".join(map(text_of, text if isinstance(text, list) else [text])))
    return part


def _lines(source: Source) -> list[Row]:
    """A last column may hold the separator without quotes, so its cells are put together again."""
    if source.suffix == ".tsv" and "\t" in source.text[:1000]:
        source = replace(source, separator="\t")  # prose has commas in every row
    table = delimited(source, 2, _tidy)
    rows, lines = list(table.rows()), list(io.StringIO(source.text, newline=""))
    widths = Counter(len(cells) for _, cells in rows)
    width = len(header[1]) if (header := _header(rows)) else 2
    if width > 2 or any(wide > 2 and count >= 0.9 * len(rows) for wide, count in widths.items()):
        return rows
    return [
        (n, cleaned(lines[n - 1].split(table.separator, 1), _tidy) if len(cells) > 2 and cells[0] else cells)
        for n, cells in rows
    ]


def _part(place: str, unit: str = "row", rows: Iterable[Row] = ()) -> Part:
    part, rows = Part(place, "keys and texts", unit), list(rows)
    filled = [(line, cells) for line, cells in rows if sum(map(bool, cells)) > 1]
    if not filled:
        raise KbcError(f"{place} has no rows with two columns. {_ADVICE}")
    header = _header(rows)
    line, first = header or filled[0]
    columns = _columns(first) if header else [i for i, cell in enumerate(first) if cell]
    if not columns or len(columns) > 2:
        raise KbcError(f"{place}, {unit} {line} has more than two columns. {_ADVICE}")
    for number, cells in rows:
        if number >= line and not (header and cells == first):
            fits = max(columns) < len(cells) <= len(first)
            _add(part, number, *((clean(cells[columns[0]]), cells[columns[1]]) if fits else ("", "")))
    return part


def _header(rows: list[Row]) -> Row | None:
    return next((row for row in rows[:TITLE_ROWS] if _columns(row[1])), None)


def _columns(titles: list[str]) -> tuple[int, int] | None:
    """Of the key and the text. Beside the text, a single other column is the key whatever its title."""
    words = {word_of(title): i for i, title in enumerate(titles) if 0 < len(title) < 30}
    text = next((words[word] for word in _TEXT.split() if word in words), None)
    others = [i for i in words.values() if i != text]
    key = next((words[word] for word in _KEY.split() if word in words), others[0] if len(others) == 1 else None)
    return None if key is None or text is None else (key, text)


def _add(part: Part, number: int, key: str, text: str) -> None:
    if not (key and text.strip()):
        part.skipped.append(number)
        return
    if (earlier := part.texts.setdefault(key, text)) != text:
        part.texts[key] = f"{earlier}\n{text}"
        part.remark("added to the earlier text of the same key", number)


def _rows(rows: Iterable[Iterable[Any]], spelled: Callable[[Any], str]) -> list[Row]:
    numbered: Iterator[Row] = ((n, cleaned(map(spelled, row), _tidy)) for n, row in enumerate(rows, 1))
    return [row for row in numbered if row[1]]


def _tidy(cell: str) -> str:
    """No more than this, as quotes must be found in the user's own text."""
    return cell.strip().replace("\r\n", "\n")
