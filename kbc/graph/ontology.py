"""kbc's ontology in the graph."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from kbc.cypher import ontology as cypher
from kbc.data.hierarchy import Attribute, Concept, Hierarchy
from kbc.errors import KbcError
from kbc.graph import batches
from kbc.graph.connection import Connection, Run
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory
from kbc.graph.runs import recorded

BATCH = 10_000
WRITING = "Writing the ontology"

Rows = list[dict[str, Any]]  # of nodes, each with a key
Edges = list[tuple[Any, ...]]  # the keys of the two ends, and then properties


def replace_ontology(graph: Connection, hierarchy: Hierarchy, from_text: bool, settings: Mapping[str, object]) -> str:
    """The new is written before the old is deleted, and readers see one or the other."""
    concepts = [{"key": c.key, "name": c.name, "size": c.size} for c in hierarchy.concepts]
    with sole_writer(graph, creates_entities=from_text), recorded(graph, "induce", settings) as run:
        _write(graph, hierarchy, concepts, from_text, run.id)
        graph.writing(partial(_make_current, run.id, concepts))
        batches.drain(graph, WRITING, cypher.FIND_EDITED_EDGES, cypher.KEEP_EDITED_EDGES, run=run.id)
        batches.drain(graph, WRITING, cypher.FIND_OLDER_EDGES, cypher.DELETE_OLDER_EDGES, run=run.id)
        batches.drain(graph, WRITING, cypher.FIND_UNUSED_NODES, cypher.DELETE_UNUSED_NODES)
        run.summary = f"{len(concepts):,} concepts"
    return run.id


def _write(graph: Connection, hierarchy: Hierarchy, concepts: Rows, from_text: bool, run_id: str) -> None:
    own = hierarchy.concepts
    patterns = {attribute.name: attribute.patterns for concept in own for attribute in concept.attributes}
    steps: list[tuple[Any, list[Any]]] = [
        (_add_concepts, concepts),
        (_write_attributes, [{"key": name, "patterns": listed} for name, listed in patterns.items()]),
        (_write_parents, [(c.key, parent, weight) for c in own for parent, weight in c.parents.items()]),
        (_write_holdings, [(c.key, a.name, a.weight, a.role, a.range) for c in own for a in c.attributes]),
        (partial(_write_members, from_text), [(key, c.key, weight) for c in own for key, weight in c.members.items()]),
    ]
    for write, items in steps:
        costs = (batches.cost_of(str(item)) for item in items)
        batches.write(graph, WRITING, partial(write, run_id), batches.split(items, BATCH, costs))


def _add_concepts(run_id: str, rows: Rows, run: Run) -> None:
    run(cypher.CREATE_CONCEPTS, run=run_id, rows=_stored_and_new(run, cypher.CONCEPT_IDS, rows)[1])


def _make_current(run_id: str, concepts: Rows, run: Run) -> None:
    run(cypher.UPDATE_CONCEPTS, run=run_id, rows=_stored_and_new(run, cypher.CONCEPT_IDS, concepts)[0])
    run(cypher.MARK_CURRENT, run=run_id)


def _write_attributes(run_id: str, rows: Rows, run: Run) -> None:
    stored, new = _stored_and_new(run, cypher.ATTRIBUTE_IDS, rows)
    run(cypher.UPDATE_ATTRIBUTES, run=run_id, rows=stored)
    run(cypher.CREATE_ATTRIBUTES, run=run_id, rows=new)


def _write_parents(run_id: str, edges: Edges, run: Run) -> None:
    concepts = _ids(run, cypher.CONCEPT_IDS, {key for edge in edges for key in edge[:2]})
    run(cypher.CREATE_IS_A, run=run_id, rows=_between(concepts, concepts, edges))


def _write_holdings(run_id: str, edges: Edges, run: Run) -> None:
    concepts = _ids(run, cypher.CONCEPT_IDS, {edge[0] for edge in edges})
    attributes = _ids(run, cypher.ATTRIBUTE_IDS, {edge[1] for edge in edges})
    run(cypher.CREATE_HOLDINGS, run=run_id, rows=_between(concepts, attributes, edges))


def _write_members(from_text: bool, run_id: str, edges: Edges, run: Run) -> None:
    directory, keys = Directory(run), {edge[0] for edge in edges}
    if from_text:
        taken = {word: holders[0].id for word, holders in directory.adopted_with(keys).items()}
        run(cypher.CREATE_NOUNS, run=run_id, keys=sorted(keys - taken.keys()))
        ids = directory.ids_of(keys - taken.keys()) | taken
    else:
        ids = directory.ids_of(keys)
    concepts = _ids(run, cypher.CONCEPT_IDS, {edge[1] for edge in edges})
    run(cypher.CREATE_IS_A, run=run_id, rows=_between(ids, concepts, edges))


def _ids(run: Run, statement: str, keys: set[str]) -> dict[str, int]:
    return {row[0]: row[1] for row in run(statement, keys=list(keys))}


def _stored_and_new(run: Run, statement: str, rows: Rows) -> tuple[Rows, Rows]:
    ids = _ids(run, statement, {row["key"] for row in rows})
    stored = [row | {"id": ids[row["key"]]} for row in rows if row["key"] in ids]
    return stored, [row for row in rows if row["key"] not in ids]


def _between(starts: Mapping[str, int], ends: Mapping[str, int], edges: Edges) -> Edges:
    return [(starts[start], ends[end], *rest) for start, end, *rest in edges if start in starts and end in ends]


def read_hierarchy(graph: Connection) -> Hierarchy:
    hierarchy = graph.reading(_read)
    if not hierarchy.concepts:
        raise KbcError(f"The graph at {graph.address} has no ontology from kbc. Make one with `kbc induce`.")
    return hierarchy


def _read(run: Run) -> Hierarchy:
    rows, concepts = run(cypher.READ), []
    nodes = Directory(run).nodes({member for row in rows for member, _ in row[4]})
    for key, name, size, parents, members, attributes in rows:
        members = sorted(((nodes[i].key, weight) for i, weight in members if i in nodes), key=lambda m: (-m[1], m[0]))
        own = sorted(
            (Attribute(*row) for row in attributes), key=lambda a: (-a.weight, a.name, a.role or "", a.range or "")
        )
        concepts.append(Concept(key, name, size, dict(sorted(parents)), dict(members), own))
    return Hierarchy(concepts, {node.key: node.name for node in nodes.values() if node.name != node.key})
