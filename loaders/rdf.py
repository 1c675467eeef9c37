"""Facts as RDF."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from urllib.parse import quote, unquote

from rdflib import RDFS, SKOS, BNode, Literal, URIRef
from rdflib.term import Node

from kbc.loaders.headers import DETAILS, name_titles
from kbc.loaders.rdf_syntaxes import Statement, parse
from kbc.loaders.source import Part, Source

FORMATS = {".ttl": "turtle", ".nt": "nt"}
_OWN = re.compile(r"urn:kbc:(?:entity|relation):(.+)")
_LABELS = (RDFS.label, SKOS.prefLabel)


def iri(kind: str, key: str) -> URIRef:
    return URIRef(f"urn:kbc:{kind}:{quote(key, safe='')}")


def detail_iri(detail: str) -> URIRef:
    return RDFS.label if detail == "name" else iri("term", detail)


def read_rdf(source: Source) -> list[Part]:
    """An IRI is its entity's key, and its label or last segment the name. A literal is its text."""
    syntax, statements = parse(source)
    part = Part(str(source.path), syntax, "statement")
    blanks = dict[Node, str]()
    digest = hashlib.sha256(source.data)
    relations = _relation_names({predicate for _, predicate, _ in statements})
    naming = _naming_statements(statements, relations)
    details: dict[Node, str] = {detail_iri(detail): detail for detail in DETAILS if detail != "name"}

    @cache
    def key(node: Node) -> str:
        if isinstance(node, BNode):  # the same on every import of this file
            return blanks.setdefault(node, f"_:{digest.hexdigest()[:8]}-{len(blanks)}")
        return unquote(own[1]) if isinstance(node, URIRef) and (own := _OWN.fullmatch(node)) else str(node)

    for number, (subject, predicate, value) in enumerate(statements, 1):
        head = key(subject)
        if number in naming:
            part.names[head] = str(value)
            if predicate in _LABELS:
                continue
        if detail := details.get(predicate):
            part.details[detail].setdefault(head, str(value))
        elif str(value).strip():
            part.exact.append((number, head, relations[predicate], key(value)))
        else:
            part.skipped.append(number)
    for node in {node for s, _, o in statements for node in (s, o)}:
        if isinstance(node, URIRef) and not _OWN.fullmatch(node):
            part.names.setdefault(str(node), _last_segment(node))
    return [part]


def _naming_statements(statements: list[Statement], relations: dict[Node, str]) -> set[int]:
    """Their numbers. A label wins over a name, that over a title; and then the language that names the most."""
    titles = name_titles(tuple({_last_segment(name) for name in relations.values()}))
    ranks = {x: titles.index(own) for x, name in relations.items() if (own := _last_segment(name)) in titles}
    ranks |= dict.fromkeys(_LABELS, -1)
    found = [
        (number, subject, ranks[predicate], (value.language or "").partition("-")[0].lower())
        for number, (subject, predicate, value) in enumerate(statements, 1)
        if predicate in ranks and isinstance(value, Literal) and (value.strip() or _OWN.fullmatch(str(subject)))
    ]
    named = Counter(language for _, language in dict.fromkeys((row[1], row[3]) for row in found) if language)
    order = {language: i for i, (language, _) in enumerate(named.most_common())}
    best = dict[Node, int]()
    for number, subject, *_ in sorted(found, key=lambda row: (row[2], order.get(row[3], 0.5))):
        best.setdefault(subject, number)
    return set(best.values())


def _relation_names(predicates: Iterable[Node]) -> dict[Node, str]:
    """The last segment, unless two predicates share it."""
    short = {predicate: _last_segment(str(predicate)) for predicate in predicates}
    uses = Counter(short.values())
    return {predicate: name if uses[name] == 1 else str(predicate) for predicate, name in short.items()}


def _last_segment(address: str) -> str:
    own = _OWN.fullmatch(address)
    return unquote(own[1] if own else re.split(r"[#/]", address.rstrip("#/"))[-1]) or address
