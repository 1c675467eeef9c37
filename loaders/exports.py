"""Rows to a file whose name gives the format."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
lazy import xlsxwriter
lazy from rdflib import RDF, BNode, Graph, Literal

from kbc.data.facts import Facts
from kbc.data.hierarchy import ROW_COLUMNS, Hierarchy
from kbc.errors import KbcError
from kbc.loaders.cells import is_changed_by_import, key_for, protected
from kbc.loaders.exported import EXPORTED, detail_columns
from kbc.loaders.headers import DETAIL_COLUMNS, ENDS
from kbc.runtime import storage
lazy from kbc.loaders.rdf import FORMATS, detail_iri, iri
lazy from kbc.loaders.skos import write_skos

SHEET_ROWS, SHEET_CELL = 1_048_575, 32_767  # Excel's limits
COLUMN_WIDTH = 22

Rows = Sequence[Mapping[str, object]]


def check_format(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise KbcError(f"Cannot tell a format from the name {path}. End it in one of {', '.join(WRITERS)}.")


def write_facts(path: Path, facts: Facts) -> int:
    """A text that was too long for a key is written whole."""
    keys = [name if key_for(name) == key else key for key, name in zip(facts.keys, facts.names, strict=True)]
    # For each of DETAILS, the entities that have one.
    details = {"name": {key: name for key, name in zip(keys, facts.names, strict=True) if name != key}}
    details["text"] = {key: text for key, text in zip(keys, facts.texts, strict=False) if text}
    columns = {column: (end, details[detail]) for column, (end, detail) in DETAIL_COLUMNS.items() if details[detail]}
    triples = replace(facts, keys=keys).decode(np.concatenate([facts.triples, facts.bulk]))
    rows = [dict(zip(ENDS, triple, strict=True)) for triple in triples]
    for column, (end, values) in columns.items():
        # A text is written once, as a value with thousands of facts would repeat it in each.
        take = values.pop if values is details["text"] else values.__getitem__
        for row in rows:
            if row[end] in values:
                row[column] = take(row[end])
    return write_rows(path, [*ENDS, *columns], rows)


def write_ontology(path: Path, hierarchy: Hierarchy) -> int:
    if WRITERS[path.suffix.lower()] is not _write_rdf:
        return write_rows(path, ROW_COLUMNS, hierarchy.rows())
    write_skos(path, hierarchy)
    return len(hierarchy.rows())


def write_rows(path: Path, columns: Sequence[str], rows: Rows) -> int:
    with storage.replacing(path, private=False) as file:
        WRITERS[path.suffix.lower()](file, path.suffix.lower(), columns, rows)
    return len(rows)


def _write_delimited(file: IO[bytes], suffix: str, columns: Sequence[str], rows: Rows) -> None:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column), column) for column in columns] for row in rows)
    file.write(text.getvalue().encode("utf-8-sig"))  # without the mark, Excel reads Chinese in the system's code page


def _cell(value: object, column: str) -> object:
    return protected(value, column == "relation") if isinstance(value, str) else value


def _write_json_lines(file: IO[bytes], _: str, columns: Sequence[str], rows: Rows) -> None:
    """A bare triple that `import` would clean or split in anyone else's file is marked."""
    for row in rows:
        record = {column: row.get(column) for column in columns}
        if tuple(columns) == ENDS and any(is_changed_by_import(str(row[end]), end == "relation") for end in ENDS):
            record["exact"] = True
        file.write((json.dumps(record, ensure_ascii=False) + "\n").encode())


def _write_workbook(file: IO[bytes], _: str, columns: Sequence[str], rows: Rows) -> None:
    if len(rows) > SHEET_ROWS or any(len(str(value)) > SHEET_CELL for row in rows for value in row.values()):
        raise KbcError(
            f"Excel holds {SHEET_ROWS:,} rows and {SHEET_CELL:,} characters a cell. Export to .csv or .jsonl."
        )
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet(EXPORTED)
        sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, COLUMN_WIDTH)
        for i, row in enumerate(rows, 1):
            for j, value in enumerate(map(row.get, columns)):
                (sheet.write_string if isinstance(value, str) else sheet.write)(i, j, value)


def _write_rdf(file: IO[bytes], suffix: str, columns: Sequence[str], rows: Rows) -> None:
    """A row with more than a triple is a reified statement, so that a proposal is never asserted."""
    graph, detailed = Graph(), detail_columns(columns)
    for row in rows:
        head, relation, tail = (iri("relation" if end == "relation" else "entity", str(row[end])) for end in ENDS)
        if len(columns) == len(ENDS) + len(detailed):
            graph.add((head, relation, tail))
            for column in filter(row.get, detailed):
                end, detail = DETAIL_COLUMNS[column]
                graph.add((head if end == "head" else tail, detail_iri(detail), Literal(row[column])))
            continue
        about = [(RDF.type, RDF.Statement), (RDF.subject, head), (RDF.predicate, relation), (RDF.object, tail)]
        statement = BNode()
        details = [(iri("term", c), Literal(row[c])) for c in columns[len(ENDS) :]]
        for predicate, value in (*about, *details):
            graph.add((statement, predicate, value))
    graph.serialize(file, FORMATS[suffix], encoding="utf-8")


WRITERS = {
    ".tsv": _write_delimited,
    ".csv": _write_delimited,
    ".jsonl": _write_json_lines,
    ".xlsx": _write_workbook,
    ".ttl": _write_rdf,
    ".nt": _write_rdf,
}
