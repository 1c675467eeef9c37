"""Taking stored facts out, through the journal."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from kbc.cypher import facts as cypher
from kbc.cypher.properties import NODE
from kbc.errors import KbcError
from kbc.graph import batches, properties
from kbc.graph.connection import Connection, Run
from kbc.graph.journal import PAGE, Journal
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory
from kbc.graph.runs import recorded
from kbc.graph.slots import Slots
from kbc.records import Removed, Triple
from kbc.runtime import progress
from kbc.runtime.wording import some


def remove_facts(graph: Connection, triples: Sequence[Triple], dry_run: bool) -> Removed:
    """Ends are keys, or names that fit one stored fact. All are looked up before any is removed."""

    def look_up() -> tuple[list[Triple], list[Triple]]:
        found: dict[Triple, Triple] = {}
        for batch in progress.track("Looking for the facts", batches.split(list(triples), batches.BATCH)):
            found |= graph.reading(partial(_stored, batch))
        missing = [triple for triple in triples if triple not in found]
        for batch in batches.split(missing, batches.BATCH):
            graph.reading(partial(_refuse_properties, batch))
        return sorted(set(found.values())), missing

    if dry_run:
        stored, missing = look_up()
        return Removed(None, len(stored), missing)
    with sole_writer(graph):
        stored, missing = look_up()
        if not stored:
            return Removed(None, 0, missing)
        with recorded(graph, "remove", {}) as run:
            remove(graph, stored, run.id)
            run.summary = " ".join(stored[0]) if len(stored) == 1 else f"{len(stored):,} facts removed"
    return Removed(run.id, len(stored), missing)


def remove(graph: Connection, triples: list[Triple], run_id: str) -> None:
    """By their keys, and with every parallel edge."""

    def write(batch: list[Triple], run: Run) -> None:
        Journal(run, run_id).remove_edges(edges_of(run, batch))

    batches.write(graph, "Removing facts", write, in_batches(graph, triples))


def in_batches(graph: Connection, triples: list[Triple]) -> list[list[Triple]]:
    """Of stored facts."""
    rank = batches.type_ranks(graph) if triples else {}
    ordered = sorted(triples, key=lambda triple: rank[triple[1]])
    return batches.split(ordered, PAGE, batches.costs_by_type(np.array([rank[triple[1]] for triple in ordered])))


def edges_of(run: Run, triples: Collection[Triple]) -> list[int]:
    ids = Directory(run).ids_of({end for head, _, tail in triples for end in (head, tail)})
    wanted = {(ids[head], relation, ids[tail]) for head, relation, tail in triples if head in ids and tail in ids}
    return [edge for fact, edges in _in_slots(run, (f[:2] for f in wanted)).items() if fact in wanted for edge in edges]


def _in_slots(run: Run, slots: Iterable[tuple[int, str]]) -> Mapping[tuple[int, str, int], list[int]]:
    relations, edges = defaultdict(set), defaultdict(list)
    for head, relation in slots:
        relations[head].add(relation)
    for id_, h, relation, t in run(cypher.IN_SLOTS, ids=list(relations), slots=list(map(list, relations.values()))):
        edges[h, relation, t].append(id_)
    return edges


def _refuse_properties(triples: list[Triple], run: Run) -> None:
    """`audit` lists properties beside edges."""
    directory = Directory(run)
    nodes, name_of = directory.meant_by({head for head, _, _ in triples}), Slots(directory).name_of
    edge_types = {name for (name,) in run(cypher.RELATION_TYPES)}
    slots = [(head, name_of(relation)) for head, relation, _ in triples if head in nodes and relation not in edge_types]
    ids = {node.id for head, _ in slots for node in nodes[head]}
    stored = properties.read(run, NODE, ids, {name for _, name in slots})
    for head, name in slots:
        if any(name in stored[node.id] for node in nodes[head]):
            raise KbcError(
                f"{name} is a property of {head}, and `remove` takes out only edges. Nothing was removed. Correct the "
                "property in Neo4j with SET or REMOVE, and give `remove` only the facts whose kind is edge."
            )


def _stored(triples: list[Triple], run: Run) -> dict[Triple, Triple]:
    """The keys of the fact that each triple means, if there is one."""
    nodes = defaultdict(list, Directory(run).meant_by({end for head, _, tail in triples for end in (head, tail)}))
    edges = _in_slots(run, ((node.id, relation) for head, relation, _ in triples for node in nodes[head]))
    found = {}
    for triple in triples:
        head, relation, tail = triple
        fitting = [
            (h.key, relation, t.key) for h in nodes[head] for t in nodes[tail] if (h.id, relation, t.id) in edges
        ]
        if len(fitting) > 1 and triple not in fitting:
            options = some(sorted(map(" ".join, fitting)))
            raise KbcError(f"Several facts fit {' '.join(triple)}. Give the keys of one: {options}.")
        if fitting:
            found[triple] = triple if triple in fitting else fitting[0]
    return found
