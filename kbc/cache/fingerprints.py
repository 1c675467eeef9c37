"""What a cached model or result depends on, as a short text."""

import hashlib
import json
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

from kbc.data.facts import Facts
from kbc.settings import Settings


def of_settings(settings: Settings) -> str:
    """Input files count by size and time, because hashing gigabytes of vectors would slow every command."""
    inputs = [Path(file).stat() for file in (settings.vectors, settings.dictionary) if file]
    inputs += [file.stat() for file in sorted(Path(settings.encoder).glob("*"))] if settings.encoder else []
    stamps = [(stat.st_size, stat.st_mtime_ns) for stat in inputs]
    return of_values(asdict(replace(settings, device=None)), stamps, of_code())


def of_request(facts: Facts, settings: Settings, *arguments: object) -> str:
    return of_values(facts.digest, of_settings(settings), arguments)


def of_models(folder: Path) -> str:
    """Changes whenever any process saves a model there."""
    return of_values(sorted(file.stat().st_mtime_ns for file in folder.glob("*.npz")))


def of_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, default=str).encode()).hexdigest()[:16]


@cache
def of_code() -> str:
    """Any change to the package makes old files stale, with no number to remember to raise."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
