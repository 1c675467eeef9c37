"""JSON, JSON Lines and Python's objects: where their records are."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kbc.errors import KbcError
from kbc.loaders import headers, plausibility
from kbc.loaders.exported import is_export
from kbc.loaders.formats import check_options, not_data
from kbc.loaders.nested import SAMPLED, Record, is_objects, objects_among, text_of, too_deep
from kbc.loaders.node_links import graph_in, graph_of_records, read_graph
from kbc.loaders.records import read_records
from kbc.loaders.source import Part, Source
from kbc.loaders.table_facts import read_table
from kbc.loaders.tables import Table, cleaned
lazy from kbc.loaders.rdf import read_rdf

_SPACE = re.compile(r"\s*")
_LINKED = {"@context", "@graph"}  # JSON-LD
_BROWSER = re.compile(r'"identity"\s*:[^"]*(?:"low"[^}]*\},\s*)?"(?:labels|start)"|"_fieldLookup"')


def read_json(source: Source) -> list[Part]:
    """One value, or several in a row. Numbers keep their spelling."""
    if _BROWSER.search(source.text, 0, 10_000):
        raise not_data(source.path, "browser")
    records = list(json_values(source))
    part = Part(str(source.path), "JSON Lines") if len(records) != 1 else Part(str(source.path), "JSON", "record")
    if len(records) == 1:
        if graph := graph_in(records[0][1]):
            return [read_graph(part, graph, source)]
        records = list(enumerate(_records_in(records[0][1]), 1))
    sample = [record for _, record in records[:SAMPLED]]
    if any(key in _LINKED or ("@id" in x and "://" in key) for x in objects_among(sample) for key in x):
        check_options(source, "rdf")
        return read_rdf(source)
    if graph := graph_of_records(records):
        return [read_graph(part, graph, source)]
    if sample and all(isinstance(row, list) and not any(isinstance(x, list | dict) for x in row) for _, row in records):
        rows = [(number, cells) for number, row in records if (cells := cleaned(map(text_of, row)))]
        return [read_table(Table(part.place, f"{part.how} arrays,", rows.__iter__, part.unit), source)]
    return [read_records(part, records, source, is_export(records, source))]


def read_objects(data: Any, columns: Sequence[str]) -> Part:
    """A pandas DataFrame, or an iterable of triples or of records like those of JSON. Triples are kept as given."""
    if isinstance(data, str | bytes | os.PathLike | dict):
        raise KbcError("Give a DataFrame or an iterable of (head, relation, tail). `import_files` takes paths.")
    if hasattr(data, "itertuples"):
        frame = data.reset_index() if data.index.name else data
        titles = list(map(str, frame.columns))
        data = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        if list(frame.columns) != [0, 1, 2] or set(columns) & set(titles):
            data = (_merged(list(zip(titles, row, strict=True))) for row in data)
    part = Part("the data", "rows", "row")
    plausibility.check(read_records(part, enumerate(data, 1), Source(Path("FILE"), columns=columns), as_given=True))
    return part


def _records_in(whole: Any) -> list[Any]:
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    is_wrapper = is_objects(whole.get("data"))  # as in {"title": "Teas", "count": 2, "data": [...]}
    if whole.keys() & _LINKED or (headers.name_columns(list(whole)) and not is_wrapper):
        return [whole]
    nested = [value for value in whole.values() if isinstance(value, list | dict) and value]
    if is_wrapper or (len(nested) == 1 and isinstance(nested[0], list) and isinstance(nested[0][0], list | dict)):
        return list(whole["data"] if is_wrapper else nested[0])
    if whole and all(isinstance(value, dict) or is_objects(value) or value == [] for value in whole.values()):
        return [{name: attributes} for name, attributes in whole.items()]
    return [whole]


def json_values(source: Source) -> Iterator[Record]:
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
            raise too_deep(str(source.path)) from error
        yield line, value


def _merged(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated key keeps all its values."""
    if len(merged := dict(pairs)) == len(pairs):
        return merged
    merged = {}
    for key, value in pairs:
        earlier = merged.get(key)
        merged[key] = value if earlier is None else [*(earlier if isinstance(earlier, list) else [earlier]), value]
    return merged
