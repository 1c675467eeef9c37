"""A hierarchy as SKOS. What SKOS has no word for is in kbc's own namespace."""

from pathlib import Path
from urllib.parse import quote

from rdflib import RDF, RDFS, SKOS, BNode, Graph, Literal, Namespace, URIRef

from kbc import storage
from kbc.errors import KbcError
from kbc.hierarchy import Hierarchy

FORMATS = {".ttl": "turtle", ".nt": "nt", ".rdf": "xml", ".jsonld": "json-ld"}
KBC = Namespace("urn:kbc:term:")


def write_skos(path: Path, hierarchy: Hierarchy) -> None:
    if path.suffix.lower() not in FORMATS:
        raise KbcError(f"The ontology is exported as RDF. End the name {path} in {', '.join(FORMATS)}.")
    graph, scheme = Graph(), URIRef("urn:kbc:ontology")
    graph.bind("kbc", KBC)
    graph.add((scheme, RDF.type, SKOS.ConceptScheme))
    for concept in hierarchy.concepts:
        node = _iri("concept", concept.key)
        graph.add((node, RDF.type, SKOS.Concept))
        graph.add((node, SKOS.prefLabel, Literal(concept.name)))
        graph.add((node, SKOS.inScheme if concept.parents else SKOS.topConceptOf, scheme))
        for parent in concept.parents:
            graph.add((node, SKOS.broader, _iri("concept", parent)))
        for member in concept.members:
            graph.add((_iri("entity", member), KBC.isA, node))
            graph.add((_iri("entity", member), RDFS.label, Literal(hierarchy.names.get(member, member))))
        for attribute in concept.attributes:
            holding = BNode()
            graph.add((node, KBC.hasAttribute, holding))
            graph.add((holding, RDFS.label, Literal(attribute.name)))
            graph.add((holding, KBC.weight, Literal(attribute.weight)))
            if attribute.role:
                graph.add((holding, KBC.role, Literal(attribute.role)))
            if attribute.range:
                graph.add((holding, KBC.range, _iri("concept", attribute.range)))
    with storage.replacing(path) as file:
        graph.serialize(file, FORMATS[path.suffix.lower()], encoding="utf-8")


def _iri(kind: str, key: str) -> URIRef:
    return URIRef(f"urn:kbc:{kind}:{quote(key, safe='')}")
