"""A benchmark folder: train, valid and test triples, and optionally names and verified negatives."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from kbc.errors import KbcError
from kbc.loaders.triples import Reading
from kbc.records import Triple
from kbc.runtime.wording import some

REQUIRED = ("train", "valid", "test")


@dataclass(frozen=True)
class Benchmark:
    parts: dict[str, list[Triple]]
    names: dict[str, str]
    texts: dict[str, str] = field(default_factory=dict)


def read_benchmark(folder: Path, texts: Path | None = None) -> Benchmark:
    reading, parts = Reading(), {}
    for part in (*REQUIRED, "valid_neg", "test_neg"):
        path = next((p for suffix in ("tsv", "txt", "csv") if (p := Path(folder, f"{part}.{suffix}")).is_file()), None)
        if path:
            parts[part] = reading.triples(path)
        elif part in REQUIRED:
            raise KbcError(f"{folder} has no {part}.tsv. A benchmark folder holds train.tsv, valid.tsv and test.tsv.")
    if ("valid_neg" in parts) != ("test_neg" in parts):
        raise KbcError(f"{folder} has only one of valid_neg.tsv and test_neg.tsv. Give both, or neither.")
    if (names := Path(folder, "names.tsv")).is_file():
        reading.add_names(names)
    if reading.skipped:
        raise KbcError(f"{next(note for note in reading.notes if 'skipped' in note)}. Repair them: each row counts.")
    return Benchmark(parts, reading.names, read_texts(texts, reading.facts().keys) if texts else {})


def read_texts(path: Path, keys: Collection[str]) -> dict[str, str]:
    """For measuring, where texts that fit nothing would pass for texts that do not help."""
    reading = Reading()
    reading.add_texts(path)
    if (texts := reading.details["text"]).keys().isdisjoint(keys):
        raise KbcError(f"No key in {path} is an entity's: it has {some(list(texts))}. Check that it is the right file.")
    return texts
