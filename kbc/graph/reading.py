"""Read the graph: as `Facts`, as counts, or through a user's query."""

from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from kbc import progress
from kbc.cypher import facts as cypher
from kbc.cypher import proposals
from kbc.errors import KbcError
from kbc.facts import Array, Facts
from kbc.graph.connection import Connection
from kbc.records import RelationStatus


def read_facts(graph: Connection) -> Facts:
    with progress.stage("Reading the graph"):
        groups = graph.read(cypher.READ)
        ((keys, names),) = graph.read(cypher.NAMES)
    if not groups:
        raise KbcError(f"The graph at {graph.address} has no facts yet. Load some with `kbc import FILE`.")

    def triples(*ways: str | None) -> Any:
        chosen = (group for group in groups if not ways or group[1] in ways)
        return (fact for relation, _, heads, tails in chosen for fact in zip(heads, repeat(relation), tails))

    facts = Facts.from_triples(triples(), dict(zip(keys, names, strict=True)))
    bulk, reviewed = (_sorted(facts.encode(triples(way))) for way in ("bulk", "review"))
    rejected = _sorted(facts.encode(map(tuple, graph.read(proposals.REJECTED))))
    rejected = rejected[~facts.among(rejected, facts.triples)]
    visible = facts.triples[~facts.among(facts.triples, bulk)]
    return replace(facts, triples=visible, reviewed=reviewed, bulk=bulk, rejected=rejected)


def _sorted(rows: Array) -> Array:
    return np.unique(rows, axis=0)


def count(graph: Connection) -> tuple[int, list[RelationStatus]]:
    ((entities, subjects),) = graph.read(cypher.COUNT_ENTITIES)
    proposed = {relation: n for relation, n in graph.read(proposals.COUNT_BY_RELATION)}  # noqa: C416
    return entities, [
        RelationStatus(relation, facts, subjects - holders, proposed.get(relation, 0))
        for relation, facts, holders in graph.read(cypher.COUNT_BY_RELATION)
    ]


def database_id(graph: Connection) -> str:
    return graph.read(cypher.DATABASE_ID)[0][0]


def run_read_only(graph: Connection, query: str) -> list[dict[str, Any]]:
    """The server refuses writes in this mode, and the transaction is rolled back besides."""
    with graph.session(read_only=True) as session:
        transaction = session.begin_transaction()
        try:
            return transaction.run(query).data()
        finally:
            transaction.close()
