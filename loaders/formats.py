"""Which reader a file gets. To add a format, write its reader and add a line to FORMATS."""

import pkgutil
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kbc.errors import KbcError

if TYPE_CHECKING:  # --help lists the formats, and should not wait for NumPy
    from kbc.loaders.source import Part, Source


class Format(NamedTuple):
    reader: str  # loaded when it is needed, as some libraries are slow to import
    magic: tuple[bytes, ...] = ()
    suffixes: tuple[str, ...] = ()
    opening: str | None = None  # a pattern for the start of the text


FORMATS = {
    "excel": Format("workbooks:read_workbook", magic=(b"PK\x03\x04", b"\xd0\xcf\x11\xe0")),
    "parquet": Format("objects:read_parquet", magic=(b"PAR1\x15",)),
    "json": Format("objects:read_json", (), (".json", ".jsonl", ".ndjson"), r'\s*(\{\s*"|\[\s*(\{\s*"|\[\s*"))'),
    "rdf": Format(
        "rdf:read_rdf", (), (".nt", ".ttl"), r"\s*(#.*\n\s*)*(@prefix\s|@base\s|PREFIX\s|<\w+:\S*>\s+<.*\.\s*(\n|$))"
    ),
    "table": Format("layouts:read_delimited"),
}


def read_parts(source: "Source", name: str | None = None) -> list["Part"]:
    if name and name not in FORMATS:
        raise KbcError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    reader: Callable[[Source], list[Part]] = pkgutil.resolve_name(
        f"kbc.loaders.{FORMATS[name or _recognised(source)].reader}"
    )
    return reader(source)


def _recognised(source: "Source") -> str:
    """Binary formats by their content alone, as a workbook is often named .csv."""
    suffix = Path(source.path.name.lower().removesuffix(".gz")).suffix
    for name, format_ in FORMATS.items():
        if source.data.startswith(format_.magic) or suffix in format_.suffixes:
            return name
    opening = source.text[:10_000]
    return next(
        (name for name, format_ in FORMATS.items() if format_.opening and re.match(format_.opening, opening)), "table"
    )
