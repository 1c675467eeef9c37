"""Write facts that the graph does not have yet."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from kbc import progress
from kbc.cypher import facts as cypher
from kbc.cypher import nodes
from kbc.cypher.runs import RELY_ON
from kbc.errors import KbcError
from kbc.facts import Array, Facts, positions, split_by_relation
from kbc.graph.connection import Connection, Run
from kbc.graph.nodes import Directory
from kbc.graph.runs import recorded, sole_writer

BATCH = 50_000
# A database has 65,536 relationship types and never gets one back.
MOST_RELATIONS = 20_000
MOST_TYPES = 60_000
COMMON = 30  # relations that are written together; each other one is written at once, as planning its statement is slow


def count_new(graph: Connection, facts: Facts) -> int:
    _check(graph, facts)
    return sum(graph.reading(partial(_add, facts, rows, None)) for rows in _batches("Looking at the graph", facts))


def import_facts(graph: Connection, facts: Facts, sources: list[str]) -> tuple[str, int]:
    """The run's id and the number of facts added."""
    _check(graph, facts)
    with sole_writer(graph, creates_entities=True), recorded(graph, "import", {"files": sources}) as run:
        added = sum(graph.writing(partial(_add, facts, rows, run.id)) for rows in _batches("Writing facts", facts))
        run.summary = f"{added:,} facts added"
    return run.id, added


def _check(graph: Connection, facts: Facts) -> None:
    types = {name for (name,) in graph.read(cypher.RELATION_TYPES)}
    if len(facts.relations) > MOST_RELATIONS or len(types.union(facts.relations)) > MOST_TYPES:
        raise KbcError(
            f"The input has {len(facts.relations):,} different relations, such as {facts.relations[0]!r}; kbc takes "
            f"{MOST_RELATIONS:,} at a time and {MOST_TYPES:,} in a graph. If the columns are in another order, "
            "add the header line head, relation, tail in that order."
        )
    # A key that fits nodes of two labels is refused before anything is written.
    graph.reading(lambda run: (directory := Directory(run)).adopted and directory.ids_of(facts.keys))


def _batches(description: str, facts: Facts) -> Iterator[Array]:
    """A subject's facts stay together, so that its node is looked up once."""
    rank = np.argsort(np.argsort(-np.bincount(facts.triples[:, 1])))
    rows = facts.triples[np.argsort(rank[facts.triples[:, 1]].clip(min=COMMON), kind="stable")]
    with progress.stage(description, len(rows)) as advance:
        for start in range(0, len(rows), BATCH):
            yield rows[start : start + BATCH]
            advance(min(BATCH, len(rows) - start))


def _add(facts: Facts, rows: Array, run_id: str | None, run: Run) -> int:
    """One transaction. Returns how many of the rows are new; without a `run_id`, they are only counted."""
    entities, ends = np.unique(rows[:, [0, 2]], return_inverse=True)
    batch = facts.only(entities, rows=False)
    found = Directory(run).ids_of(batch.keys)
    ids = np.array([found.get(key, -1) for key in batch.keys])
    rows, makers = _without_stored(run, batch, np.column_stack([ends[:, 0], rows[:, 1], ends[:, 1]]), ids)
    if run_id is None:
        return len(rows)
    run(RELY_ON, run=run_id, others=makers)
    named = (ids >= 0) & [key != name for key, name in zip(batch.keys, batch.names, strict=True)]
    run(nodes.NAME, run=run_id, **_described(batch, named))
    ((ids[ids < 0],),) = run(nodes.CREATE, run=run_id, **_described(batch, ids < 0))
    for group in split_by_relation(rows):
        heads, tails = ids[group[:, 0]].tolist(), ids[group[:, 2]].tolist()
        run(cypher.create(facts.relations[group[0, 1]]), run=run_id, heads=heads, tails=tails)
    return len(rows)


def _without_stored(run: Run, batch: Facts, rows: Array, ids: Array) -> tuple[Array, list[str]]:
    """The rows that the graph lacks, and the runs that made the others."""
    position = positions(ids)
    # Two keys may name one node, as 7 and Person:7 do.
    first = np.where(ids >= 0, position(ids), np.arange(len(ids)))
    rows = batch.distinct(np.column_stack([first[rows[:, 0]], rows[:, 1], first[rows[:, 2]]]))
    asked = np.unique(ids[rows[(ids[rows[:, 0]] >= 0) & (ids[rows[:, 2]] >= 0), 0]])
    row_of, new, makers = positions(batch.codes(rows)), np.ones(len(rows), bool), set()
    for relation, maker, heads, tails in run(cypher.READ_WITH_RUNS, ids=asked.tolist()):
        number = np.full(len(heads), batch.relation_ids.get(relation, -1))
        stored = np.column_stack([position(np.array(heads)), number, position(np.array(tails))])
        repeated = row_of(batch.codes(stored[(stored >= 0).all(axis=1)]))
        new[repeated[repeated >= 0]] = False
        if isinstance(maker, str) and (repeated >= 0).any():
            makers.add(maker)
    return rows[new], sorted(makers)


def _described(batch: Facts, chosen: Array) -> dict[str, list[str]]:
    rows = np.flatnonzero(chosen).tolist()
    return {"keys": [batch.keys[i] for i in rows], "names": [batch.names[i] for i in rows]}
