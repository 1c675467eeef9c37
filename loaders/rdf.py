"""Facts as N-Triples and Turtle."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote

import rdflib
from rdflib import RDFS, SKOS, BNode, Graph, Literal, URIRef
from rdflib.plugins.parsers.notation3 import BadSyntax
from rdflib.term import Node

from kbc.errors import KbcError
from kbc.loaders.headers import NAMES_HEADER
from kbc.loaders.source import Part, Source

FORMATS = {".ttl": "turtle", ".nt": "nt"}
_OWN = re.compile(r"urn:kbc:(?:entity|relation):(.+)")

logging.getLogger("rdflib").addHandler(logging.NullHandler())  # it warns of every odd IRI and literal


def iri(kind: str, key: str) -> URIRef:
    return URIRef(f"urn:kbc:{kind}:{quote(key, safe='')}")


def detail_iri(detail: str) -> URIRef:
    return RDFS.label if detail == "name" else iri("term", detail)


class _InOrder(Graph):
    def __init__(self) -> None:
        super().__init__()
        self.statements: list[tuple[Node, Node, Node]] = []

    def add(self, triple: Any) -> "_InOrder":
        self.statements.append(triple)
        return self


def read_rdf(source: Source) -> list[Part]:
    """An IRI is its entity's key, and its label or last segment the name. A literal is its text."""
    graph, normalising, rdflib.NORMALIZE_LITERALS = _InOrder(), rdflib.NORMALIZE_LITERALS, False
    try:
        # N-Triples is a subset of Turtle, whose parser also gives line numbers.
        graph.parse(data=source.text, format="turtle", publicID="urn:kbc:entity:/")
    except BadSyntax as error:
        raise KbcError(f"{source.path}, line {error.lines + 1}: not Turtle or N-Triples. Repair it.") from error
    except Exception as error:  # rdflib's parser fails in many ways on cut or deeply nested input
        raise KbcError(f"{source.path} is truncated, or is not Turtle or N-Triples. Check that it is whole.") from error
    finally:
        rdflib.NORMALIZE_LITERALS = normalising
    part = Part(str(source.path), "RDF", "statement")
    blanks = dict[Node, str]()
    digest = hashlib.sha256(source.data)
    relations = _relation_names({predicate for _, predicate, _ in graph.statements})

    def key(node: Node) -> str:
        if isinstance(node, BNode):  # the same on every import of this file
            return blanks.setdefault(node, f"_:{digest.hexdigest()[:8]}-{len(blanks)}")
        return unquote(own[1]) if isinstance(node, URIRef) and (own := _OWN.fullmatch(node)) else str(node)

    for number, (subject, predicate, value) in enumerate(graph.statements, 1):
        head = key(subject)
        is_label = predicate in (RDFS.label, SKOS.prefLabel)
        if not str(value).strip() and predicate != RDFS.label:
            part.skipped.append(number)
            continue
        if (
            isinstance(value, Literal)
            and head not in part.names
            and (is_label or relations[predicate] in NAMES_HEADER[1])
        ):
            part.names[head] = str(value)
            if is_label:
                continue
        part.exact.append((number, head, relations[predicate], key(value)))
    for node in {node for s, _, o in graph.statements for node in (s, o) if isinstance(node, URIRef)}:
        if not _OWN.fullmatch(node):
            part.names.setdefault(str(node), _last_segment(node))
    return [part]


def _relation_names(predicates: Iterable[Node]) -> dict[Node, str]:
    """The last segment, unless two predicates share it."""
    short = {predicate: _last_segment(str(predicate)) for predicate in predicates}
    uses = Counter(short.values())
    return {predicate: name if uses[name] == 1 else str(predicate) for predicate, name in short.items()}


def _last_segment(address: str) -> str:
    own = _OWN.fullmatch(address)
    return unquote(own[1] if own else re.split(r"[#/]", address.rstrip("#/"))[-1]) or address
