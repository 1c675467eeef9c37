"""kbc's ontology in the graph."""

from collections.abc import Mapping
from operator import itemgetter

from kbc import progress
from kbc.cypher import ontology as cypher
from kbc.errors import KbcError
from kbc.graph.connection import Connection
from kbc.graph.runs import BATCH, delete_ontology, recorded, sole_writer
from kbc.hierarchy import Attribute, Concept, Hierarchy


def replace_ontology(graph: Connection, hierarchy: Hierarchy, from_text: bool, settings: Mapping[str, object]) -> str:
    """The new is written before the old is deleted, and readers see one or the other."""
    members = [(key, concept.key, weight) for concept in hierarchy.concepts for key, weight in concept.members.items()]
    with sole_writer(graph), recorded(graph, "induce", settings) as run:
        graph.write(cypher.CREATE_CONCEPTS, run=run.id, **_rows(hierarchy))
        ids = {key: id_ for key, id_ in graph.read(cypher.CONCEPT_IDS, run=run.id)}  # noqa: C416
        for start in progress.track("Writing the ontology", range(0, len(members), BATCH)):
            keys, concepts, weights = map(list, zip(*members[start : start + BATCH], strict=True))
            if from_text:
                graph.write(cypher.CREATE_NOUNS, run=run.id, keys=sorted(set(keys)))
            graph.write(
                cypher.CREATE_MEMBERS, run=run.id, keys=keys, concepts=[ids[c] for c in concepts], weights=weights
            )
        graph.write(cypher.MARK_CURRENT, run=run.id)
        delete_ontology(graph, run.id, others=True)
        run.summary = f"{len(hierarchy.concepts):,} concepts"
    return run.id


def _rows(hierarchy: Hierarchy) -> dict[str, list[dict[str, object]]]:
    """Edges name their ends by position."""
    concepts = hierarchy.concepts
    position = {concept.key: i for i, concept in enumerate(concepts)}
    patterns = {attribute.name: attribute.patterns for concept in concepts for attribute in concept.attributes}
    attributes = {name: i for i, name in enumerate(patterns)}
    return {
        "concepts": [{"key": c.key, "name": c.name, "size": c.size} for c in concepts],
        "attributes": [{"name": name, "patterns": listed} for name, listed in patterns.items()],
        "parents": [
            {"concept": i, "parent": position[parent], "weight": weight}
            for i, concept in enumerate(concepts)
            for parent, weight in concept.parents.items()
        ],
        "holdings": [
            {"concept": i, "attribute": attributes[a.name], "weight": a.weight, "role": a.role, "range": a.range}
            for i, concept in enumerate(concepts)
            for a in concept.attributes
        ],
    }


def read_hierarchy(graph: Connection) -> Hierarchy:
    concepts, names = [], dict[str, str]()
    for key, name, size, parents, members, attributes in graph.read(cypher.READ):
        members = sorted(sorted(members), key=itemgetter(1), reverse=True)
        names |= {member: its_name for member, _, its_name in members if its_name != member}
        own = sorted(
            (Attribute(*row) for row in attributes), key=lambda a: (-a.weight, a.name, a.role or "", a.range or "")
        )
        concepts.append(Concept(key, name, size, dict(sorted(parents)), {m: weight for m, weight, _ in members}, own))
    if not concepts:
        raise KbcError(f"The graph at {graph.address} has no ontology from kbc. Make one with `kbc induce`.")
    return Hierarchy(concepts, names)
