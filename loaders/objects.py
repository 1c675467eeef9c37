"""JSON, JSON Lines and Parquet: records of triples, or of entities with their attributes."""

import io
import json
import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from kbc.errors import KbcError
from kbc.loaders import headers
from kbc.loaders.cells import clean
from kbc.loaders.exported import add_details, detail_columns
from kbc.loaders.source import Part, Source
from kbc.loaders.text import check_size

DEEPEST = 20
_SPACE = re.compile(r"\s*")


def read_json(source: Source) -> list[Part]:
    """One value, or several in a row. Numbers keep their spelling."""
    values = list(_values(source))
    if len(values) > 1:
        return [_read_records(Part(str(source.path), "JSON Lines"), values, source)]
    whole = values[0][1] if values else []
    if isinstance(whole, dict) and len(whole) == 1 and isinstance(wrapped := next(iter(whole.values())), list):
        whole = wrapped  # as in {"triples": [...]}
    records = whole if isinstance(whole, list) else [whole]
    if isinstance(whole, dict) and all(map(_is_object, whole.values())):
        records = [{name: attributes} for name, attributes in whole.items()]
    return [_read_records(Part(str(source.path), "JSON", "record"), enumerate(records, 1), source)]


def read_parquet(source: Source) -> list[Part]:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(source.data))
        sizes = [file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)]
        check_size(source.path, max(sum(sizes), 8 * file.metadata.num_rows * file.metadata.num_columns))
        columns = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        records = (record for batch in file.iter_batches(columns=columns) for record in batch.to_pylist())
        return [_read_records(Part(str(source.path), "Parquet", "row"), enumerate(records, 1), source)]
    except (pyarrow.ArrowException, OSError) as error:
        raise KbcError(f"{source.path} is a truncated or damaged Parquet file. Write or copy it again.") from error


def read_objects(data: Any, columns: Sequence[str]) -> Part:
    """A pandas DataFrame, or an iterable of triples or of records like those of JSON."""
    if isinstance(data, str | bytes | os.PathLike | dict):
        raise KbcError("Give a DataFrame or an iterable of (head, relation, tail). `import_files` takes paths.")
    if hasattr(data, "itertuples"):
        frame = data.reset_index() if data.index.name else data
        titles = headers.ENDS if list(frame.columns) == [0, 1, 2] else list(map(str, frame.columns))
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        data = (_merged(list(zip(titles, row, strict=True))) for row in rows)
    return _read_records(Part("the data", "rows", "row"), enumerate(data, 1), Source(Path(), columns=columns))


def _values(source: Source) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_merged)
    text = source.text
    start = 0
    end = 0
    line = 1
    while (end := next(_SPACE.finditer(text, end)).end()) < len(text):
        line, start = line + text.count("\n", start, end), end
        try:
            value, end = decoder.raw_decode(text, end)
        except json.JSONDecodeError as error:
            raise KbcError(f"{source.path}, line {error.lineno}: not JSON ({error.msg}). Repair it.") from error
        except RecursionError as error:
            raise _too_deep(str(source.path)) from error
        yield line, value


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key keeps all its values."""
    merged: dict[str, Any] = {}
    for key, value in pairs:
        earlier = merged.get(key)
        merged[key] = value if earlier is None else [*(earlier if isinstance(earlier, list) else [earlier]), value]
    return merged


def _read_records(part: Part, records: Iterable[tuple[int, Any]], source: Source) -> Part:
    columns, shapes = tuple(source.columns), {}
    for number, record in records:
        if isinstance(record, list | tuple) and len(record) == 3:
            record = dict(zip(headers.ENDS, record, strict=True))
        if not isinstance(record, dict):
            part.skipped.append(number)
        elif roles := _triple_keys(tuple(record), columns):
            shapes["triples"] = True
            ends = [[text for _, text in _leaves(record[key], "", part) if text] for key in roles]
            head = ends[0] or [source.open_end or ""]
            relation = ends[1]
            tails = ends[2] or [source.open_end or ""]
            if len(head) == len(relation) == 1 and head[0] and tails[0] and not isinstance(record[roles[2]], dict):
                part.exact += [(number, head[0], relation[0], tail) for tail in tails]
                add_details(part, record, detail_columns(tuple(record)))
            else:
                part.skipped.append(number)
        else:
            shapes["entities with attributes"] = True
            entities = _entities(record, columns)
            part.skipped += [number] * (not entities)
            for head_, attributes in entities:
                leaves = ((clean(key), clean(text)) for key, text in _leaves(attributes, "", part))
                part.as_typed += [(number, head_, key, text) for key, text in leaves if key and text]
    if len(part.skipped) > len(part.exact) + len(part.as_typed):
        raise KbcError(
            f"{part.place}, {part.unit} {part.skipped[0]}: expected head, relation and tail, or an entity's name with "
            "its attributes. Name the three keys, or the one that holds the name, with --columns."
        )
    part.how += f" of {' and '.join(shapes)}"
    return part


@lru_cache(1000)
def _triple_keys(keys: tuple[str, ...], columns: tuple[str, ...]) -> Sequence[str]:
    if columns:
        return columns if len(columns) == 3 and set(columns) <= set(keys) else ()
    found = headers.role_columns(keys, headers.TRIPLE_HEADER)
    return [keys[i] for i in found] if found and not headers.may_be_attributes(keys, found) else ()


def _entities(record: dict[str, Any], columns: Sequence[str]) -> list[tuple[str, Any]]:
    """An object that has its own name, or one whose keys are the names."""
    keys = list(record)
    subject = headers.subject_column(keys)
    key = columns[0] if len(columns) == 1 else None if subject is None else keys[subject]
    if isinstance(name := record.get(key or ""), str | int) and clean(str(name)):
        # A triple that lacks one end is no entity with an attribute called "relation".
        is_triple = key == "head" and not record.keys().isdisjoint(headers.ENDS[1:])
        return [] if is_triple else [(clean(str(name)), {k: value for k, value in record.items() if k != key})]
    described = [(clean(name), value) for name, value in record.items() if _is_object(value) and clean(name)]
    return described if len(described) == len(record) else []


def _is_object(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and all(isinstance(item, dict) for item in value))


def _leaves(value: Any, path: str, part: Part, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each item of a list is a value. The keys of nested objects are joined by dots."""
    if depth > DEEPEST:
        raise _too_deep(part.place)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key, part, depth + 1)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _leaves(inner, path, part, depth + 1)
    elif isinstance(value, bool):
        yield path, str(value).lower()
    elif isinstance(value, float):
        yield path, "" if math.isnan(value) else repr(value).removesuffix(".0")
    elif value is not None:
        yield path, value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _too_deep(place: str) -> KbcError:
    return KbcError(f"{place} nests objects more than {DEEPEST} deep. Flatten it to entities with their attributes.")
