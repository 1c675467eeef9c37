"""Rows to TSV, CSV and JSON Lines, and the triples of such a file back."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from kbc import storage
from kbc.errors import KbcError
from kbc.facts import Triple
from kbc.loaders.tables import as_text_cell
from kbc.loaders.text import read_text
from kbc.loaders.triples import Reading

SEPARATORS = {".tsv": "\t", ".csv": ","}
ENDS = ("head", "relation", "tail")


def check_format(path: Path) -> None:
    if path.suffix.lower() not in (*SEPARATORS, ".jsonl"):
        raise KbcError(f"Cannot tell a format from the name {path}. End it in .tsv, .csv or .jsonl.")


def write_rows(path: Path, columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> None:
    text = io.StringIO()
    if separator := SEPARATORS.get(path.suffix.lower()):
        text.write("\ufeff")  # without the mark, Excel reads Chinese in the system's code page
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(columns)
        writer.writerows([as_text_cell(str(row[column])) for column in columns] for row in rows)
    else:
        text.writelines(json.dumps({c: row[c] for c in columns}, ensure_ascii=False) + "\n" for row in rows)
    with storage.replacing(path) as file:
        file.write(text.getvalue().encode())


def read_listed(path: Path, open_end: str | None = None) -> list[Triple]:
    """The triples that a file lists, all of them or an error: each is a decision or a question.

    With `open_end`, that mark stands in for a missing head or tail.
    """
    if Path(path).suffix.lower() != ".jsonl":
        reading = Reading(open_end=open_end)
        triples = list(reading.triples(path))
        if reading.skipped:
            raise KbcError(f"{reading.notes[-1]}. Complete or delete those rows.")
        return triples
    triples = []
    for number, line in enumerate(re.split(r"\r\n|\r|\n", read_text(path)), 1):
        try:
            if line.strip():
                head, relation, tail = (json.loads(line)[end] for end in ENDS)
                triples.append((str(head or open_end), str(relation), str(tail or open_end)))
        except (ValueError, KeyError, TypeError) as error:
            raise KbcError(
                f"{path}, line {number}: expected a JSON object with head, relation and tail. Repair it."
            ) from error
    return triples
