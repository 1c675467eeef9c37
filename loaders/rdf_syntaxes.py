"""RDF in any syntax to statements, through rdflib. Nothing is fetched, and no XML entity is expanded."""

import hashlib
import json
import logging
import re
import warnings
from pathlib import Path
from typing import Any

import rdflib
from rdflib import Graph
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.plugins.stores.memory import Memory
from rdflib.term import Node

from kbc.errors import KbcError
from kbc.loaders.source import Source
from kbc.loaders.text import plain_xml

Statement = tuple[Node, Node, Node]

_TERM = r"""(?:<[^<>\s]*>|_:\S+|"(?:[^"\\]|\\.)*"\S*)\s+"""
_QUAD = re.compile(rf"(?m)^(?:{_TERM}){{3}}(?:<[^<>\s]*>|_:\w+)\s*\.\s*$")
_XML = re.compile(r"\s*<(?:[?!]|[\w:]+\s+[\w:]+\s*=)")
_SCHEMA_ORG = re.compile(r"https?://schema\.org/?")

logging.getLogger("rdflib").addHandler(logging.NullHandler())  # it warns of every odd IRI and literal


class _InOrder(Memory):
    """Keeps the statements of all graphs in the file's order, and builds no index."""

    def __init__(self) -> None:
        super().__init__()
        self.statements: list[Statement] = []

    def add(self, triple: Any, context: Any, quoted: bool = False) -> None:
        self.statements.append(triple)


def parse(source: Source) -> tuple[str, list[Statement]]:
    """The syntax's name, and the statements. A relative IRI is relative to the file."""
    name, syntax = _syntax(source)
    is_piped = str(source.path) == "-"
    base = (
        f"file:///{hashlib.sha256(source.data).hexdigest()[:8]}" if is_piped else Path(source.path).resolve().as_uri()
    )
    store, normalising, rdflib.NORMALIZE_LITERALS = _InOrder(), rdflib.NORMALIZE_LITERALS, False
    try:
        text = {"xml": _rdf_xml, "json-ld": _json_ld}.get(syntax, lambda _: source.text)(source)
        with warnings.catch_warnings(action="ignore"):  # rdflib uses classes that it has deprecated
            Graph(store).parse(data=text, format=syntax, publicID=base)
    except KbcError:
        raise
    except BadSyntax as error:
        raise KbcError(f"{source.path}, line {error.lines + 1}: not {name}. Repair it.") from error
    except Exception as error:  # rdflib's parsers fail in many ways on cut or deeply nested input
        raise KbcError(f"{source.path} is truncated, or is not {name} ({str(error)[:100]}). Check it.") from error
    finally:
        rdflib.NORMALIZE_LITERALS = normalising
    return name, store.statements


def _syntax(source: Source) -> tuple[str, str]:
    opening = source.text[:10_000].replace("\r", "\n")
    if re.match(r'\s*(?:\[\s*)?\{\s*"', opening):
        return "JSON-LD", "json-ld"
    if _XML.match(opening):
        return "RDF/XML", "xml"
    if source.suffix == ".nq" or _QUAD.search(opening):
        return "N-Quads", "nquads"
    # N-Triples is a subset of Turtle, whose parser also gives line numbers.
    return ("TriG", "trig") if source.suffix == ".trig" else ("Turtle or N-Triples", "turtle")


def _rdf_xml(source: Source) -> str:
    text = plain_xml(source.text, source.path)
    if not re.search(r"<(?:\w+:)?RDF\b", text):
        raise KbcError(f"{source.path} is XML, such as OWL/XML, but not RDF/XML. Save it as RDF/XML or Turtle.")
    return text


def _json_ld(source: Source) -> str:
    """rdflib would fetch a context that is given by its address. That of schema.org needs no fetching."""

    def local(context: Any) -> Any:
        if isinstance(context, list):
            return list(map(local, context))
        if isinstance(context, str) and not _SCHEMA_ORG.fullmatch(context):
            raise KbcError(
                f"{source.path} takes its JSON-LD context from {context[:200]}, and kbc fetches nothing. "
                "Put the context's content in place of its address."
            )
        return {"@vocab": "http://schema.org/", "id": "@id", "type": "@type"} if isinstance(context, str) else context

    def checked(item: dict[str, Any]) -> dict[str, Any]:
        if " " in str(item.get("@id", "")):  # rdflib would drop it without a word
            raise KbcError(f"{source.path}: the @id {item['@id']!r} has a space, which no IRI may. Write it as %20.")
        if "@import" in item:
            local(f"@import {item['@import']}")
        return item | {"@context": local(item["@context"])} if "@context" in item else item

    try:
        documents = [json.loads(source.text, object_hook=checked)]
    except json.JSONDecodeError:  # one document a line
        documents = [json.loads(line, object_hook=checked) for line in source.text.split("\n") if line.strip()]
    return json.dumps(documents[0] if len(documents) == 1 else documents)
