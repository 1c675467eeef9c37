"""Which reader a file gets. To add a format, write its reader and add a line to FORMATS."""

import pkgutil
import re
from collections.abc import Callable
from typing import NamedTuple

from kbc.errors import KbcError
lazy from kbc.loaders.source import Part, Source


class Format(NamedTuple):
    reader: str  # loaded when it is needed, as some libraries are slow to import
    magic: tuple[bytes, ...] = ()
    suffixes: tuple[str, ...] = ()
    opening: str | None = None  # a pattern for the start of the text
    options: tuple[str, ...] = ()  # those of _OPTIONS that the reader obeys


_OPTIONS = {"columns": "--columns", "separator": "--separator", "sheets": "--sheet", "relation": "RELATION="}
_OF_RECORDS = ("columns", "relation")
_XML = r"\s*(?=<[?!\w])(?s:.*?)"
FORMATS = {
    "excel": Format("workbooks:read_workbook", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), options=(*_OF_RECORDS, "sheets")),
    "parquet": Format("parquet:read_parquet", (b"PAR1\x15",), options=_OF_RECORDS),
    "json": Format(
        "objects:read_json", (), (".json", ".jsonl", ".ndjson"), r'\s*(\{\s*"|\[\s*(\{\s*"|\[\s*"))', _OF_RECORDS
    ),
    "graphml": Format("graphml:read_graphml", (), (".graphml",), _XML + r"<graphml\b", _OF_RECORDS),
    "rdf": Format(
        "rdf:read_rdf",
        (),
        (".nt", ".ttl", ".nq", ".trig", ".rdf", ".owl", ".jsonld"),
        r"\s*(#.*\n\s*)*(@prefix\s|@base\s|PREFIX\s|(<\w+:\S*>|_:\w+)\s+<.*\.\s*(\n|$))|" + _XML + r"<(\w+:)?RDF\b",
    ),
    "table": Format("table_facts:read_delimited", options=(*_OF_RECORDS, "separator")),
}
_CYPHER = (
    r"(?i)(\s*(//.*|:\w+.*)\n)*\s*((CREATE|MERGE|MATCH)\s*(\w+\s*=\s*)?\(\s*[\w`]*\s*[:{)]|UNWIND\s+[\[$]"
    r"|LOAD\s+CSV\s|USING\s+PERIODIC\s|CALL\s+\w+\.\w|(CREATE|DROP)\s+(\w+\s+)?(CONSTRAINT|INDEX)\s)"
)
_ADOPT = "set NEO4J_URI to that database and run `kbc status`, which gives the `kbc adopt` command for its nodes."
_NOT_DATA = {
    "cypher": f"is a Cypher script, which only Neo4j can run. Run it with cypher-shell; then {_ADOPT}",
    "browser": "holds query results with whole nodes in them, as Neo4j Browser exports them. kbc can work on the "
    f"database itself: {_ADOPT}",
    "xml": "is XML, but neither RDF/XML nor GraphML. Save it as one of those, or as a table.",
}


def read_parts(source: Source, name: str | None = None) -> list[Part]:
    if name and name not in FORMATS:
        raise KbcError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    name = name or recognised(source)
    check_options(source, name)
    reader: Callable[[Source], list[Part]] = pkgutil.resolve_name(f"kbc.loaders.{FORMATS[name].reader}")
    return reader(source)


def check_options(source: Source, name: str) -> None:
    for field, option in _OPTIONS.items():
        if getattr(source, field) and field not in FORMATS[name].options:
            raise KbcError(
                f"{option} does not apply to {source.path}, whose format is {name}. Leave it out, and import the "
                "files that need it on their own."
            )


def not_data(place: object, kind: str) -> KbcError:
    return KbcError(f"{place} {_NOT_DATA[kind]}")


def recognised(source: Source) -> str:
    """Binary formats by their content alone, as a workbook is often named .csv."""
    for name, format_ in FORMATS.items():
        if source.data.startswith(format_.magic) or source.suffix in format_.suffixes:
            return name
    opening = source.text[:10_000]
    for name, format_ in FORMATS.items():
        if format_.opening and not source.separator and re.match(format_.opening, opening):
            return name
    if source.suffix in (".cypher", ".cql") or re.match(_CYPHER, opening):
        raise not_data(source.path, "cypher")
    if re.match(r"\s*<(\?xml|!DOCTYPE|gexf|html)", opening):
        raise not_data(source.path, "xml")
    return "table"
