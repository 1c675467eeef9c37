"""kbc's ontology in the graph."""

from collections.abc import Mapping
from functools import partial

from kbc.cypher import ontology as cypher
from kbc.data.hierarchy import Attribute, Concept, Hierarchy
from kbc.errors import KbcError
from kbc.graph.connection import Connection, Run
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory
from kbc.graph.runs import delete_ontology, recorded
from kbc.runtime import progress

BATCH = 20_000


def replace_ontology(graph: Connection, hierarchy: Hierarchy, from_text: bool, settings: Mapping[str, object]) -> str:
    """The new is written before the old is deleted, and readers see one or the other."""
    members = [(key, concept.key, weight) for concept in hierarchy.concepts for key, weight in concept.members.items()]
    with sole_writer(graph, creates_entities=from_text), recorded(graph, "induce", settings) as run:
        graph.write(cypher.CREATE_CONCEPTS, run=run.id, **_rows(hierarchy))
        for start in progress.track("Writing the ontology", range(0, len(members), BATCH)):
            graph.writing(partial(_write_members, members[start : start + BATCH], from_text, run.id))
        graph.write(cypher.MARK_CURRENT, run=run.id)
        delete_ontology(graph, run.id, others=True)
        run.summary = f"{len(hierarchy.concepts):,} concepts"
    return run.id


def _write_members(members: list[tuple[str, str, float]], from_text: bool, run_id: str, run: Run) -> None:
    directory, keys = Directory(run), {key for key, _, _ in members}
    if from_text:
        taken = directory.taken(keys)
        run(cypher.CREATE_NOUNS, run=run_id, keys=sorted(keys - taken.keys()))
        ids = directory.ids_of(keys - taken.keys()) | taken
    else:
        ids = directory.ids_of(keys)
    concepts = {row[0]: row[1] for row in run(cypher.CONCEPT_IDS, run=run_id)}
    rows = [(ids[key], concepts[concept], weight) for key, concept, weight in members if key in ids]
    run(cypher.CREATE_MEMBERS, run=run_id, rows=rows)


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
    hierarchy = graph.reading(_read)
    if not hierarchy.concepts:
        raise KbcError(f"The graph at {graph.address} has no ontology from kbc. Make one with `kbc induce`.")
    return hierarchy


def _read(run: Run) -> Hierarchy:
    rows, concepts = run(cypher.READ), []
    nodes = Directory(run).described({member for row in rows for member, _ in row[4]})
    for key, name, size, parents, members, attributes in rows:
        members = sorted(((nodes[i][0], weight) for i, weight in members if i in nodes), key=lambda m: (-m[1], m[0]))
        own = sorted(
            (Attribute(*row) for row in attributes), key=lambda a: (-a.weight, a.name, a.role or "", a.range or "")
        )
        concepts.append(Concept(key, name, size, dict(sorted(parents)), dict(members), own))
    return Hierarchy(concepts, {key: name for key, name in nodes.values() if name != key})
