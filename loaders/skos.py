"""A hierarchy as SKOS. What SKOS has no word for is in kbc's own namespace."""

from pathlib import Path

from rdflib import RDF, RDFS, SKOS, BNode, Graph, Literal, Namespace, URIRef

from kbc.data.hierarchy import Hierarchy
from kbc.loaders.rdf import FORMATS, iri
from kbc.runtime import storage

KBC = Namespace("urn:kbc:term:")


def write_skos(path: Path, hierarchy: Hierarchy) -> None:
    graph, scheme = Graph(), URIRef("urn:kbc:ontology")
    graph.bind("kbc", KBC)
    graph.add((scheme, RDF.type, SKOS.ConceptScheme))
    for concept in hierarchy.concepts:
        node = iri("concept", concept.key)
        graph.add((node, RDF.type, SKOS.Concept))
        graph.add((node, SKOS.prefLabel, Literal(concept.name)))
        graph.add((node, SKOS.inScheme if concept.parents else SKOS.topConceptOf, scheme))
        for parent in concept.parents:
            graph.add((node, SKOS.broader, iri("concept", parent)))
        for member in concept.members:
            graph.add((iri("entity", member), KBC.isA, node))
            graph.add((iri("entity", member), RDFS.label, Literal(hierarchy.names.get(member, member))))
        for attribute in concept.attributes:
            holding = BNode()
            graph.add((node, KBC.hasAttribute, holding))
            graph.add((holding, RDFS.label, Literal(attribute.name)))
            graph.add((holding, KBC.weight, Literal(attribute.weight)))
            if attribute.role:
                graph.add((holding, KBC.role, Literal(attribute.role)))
            if attribute.range:
                graph.add((holding, KBC.range, iri("concept", attribute.range)))
    with storage.replacing(path, private=False) as file:
        graph.serialize(file, FORMATS[path.suffix.lower()], encoding="utf-8")
