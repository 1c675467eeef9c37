"""Write facts that the graph does not have yet."""

from collections.abc import Iterator

import numpy as np

from kbc import progress
from kbc.cypher import facts as cypher
from kbc.cypher.runs import RELY_ON
from kbc.errors import KbcError
from kbc.facts import Array, Facts, split_by_relation
from kbc.graph.connection import Connection
from kbc.graph.runs import BATCH, recorded, sole_writer

# A database has 65,536 relationship types and never gets one back.
MOST_RELATIONS = 20_000
MOST_TYPES = 60_000


def new_facts(graph: Connection, facts: Facts) -> tuple[Array, list[str]]:
    """The triples that the graph lacks, and the runs that made the others."""
    types = {name for (name,) in graph.read(cypher.RELATION_TYPES)}
    if len(facts.relations) > MOST_RELATIONS or len(types.union(facts.relations)) > MOST_TYPES:
        raise KbcError(
            f"The input has {len(facts.relations):,} different relations, such as {facts.relations[0]!r}; kbc takes "
            f"{MOST_RELATIONS:,} at a time and {MOST_TYPES:,} in a graph. If the columns are in another order, "
            "add the header line head, relation, tail in that order."
        )
    new, makers = [], set()
    with progress.stage("Looking for facts that are already there", len(facts.triples)) as advance:
        for relation, rows in _batches(facts, facts.triples):
            missing = np.ones(len(rows), bool)
            if relation in types:
                for run, positions in graph.read(cypher.find(relation), **_ends(facts, rows)):
                    missing[positions] = False
                    makers.add(run)
            new.append(rows[missing])
            advance(len(rows))
    return np.concatenate(new), sorted(run for run in makers if isinstance(run, str))


def import_facts(graph: Connection, facts: Facts, sources: list[str]) -> tuple[str, int]:
    """The run's id and the number of facts added."""
    with sole_writer(graph):
        new, makers = new_facts(graph, facts)
        with recorded(graph, "import", {"files": sources}) as run:
            graph.write(RELY_ON, run=run.id, others=makers)
            _write_entities(graph, cypher.CREATE_ENTITIES, facts, np.unique(new[:, [0, 2]]).tolist(), run.id)
            named = [i for i, (key, name) in enumerate(zip(facts.keys, facts.names, strict=True)) if key != name]
            _write_entities(graph, cypher.NAME_ENTITIES, facts, named, run.id)
            with progress.stage("Writing facts", len(new)) as advance:
                for relation, rows in _batches(facts, new):
                    graph.write(cypher.create(relation), run=run.id, **_ends(facts, rows))
                    advance(len(rows))
            run.summary = f"{len(new):,} facts added"
    return run.id, len(new)


def _write_entities(graph: Connection, statement: str, facts: Facts, entities: list[int], run: str) -> None:
    for start in progress.track("Writing entities", range(0, len(entities), BATCH)):
        batch = entities[start : start + BATCH]
        graph.write(statement, keys=[facts.keys[i] for i in batch], names=[facts.names[i] for i in batch], run=run)


def _batches(facts: Facts, rows: Array) -> Iterator[tuple[str, Array]]:
    for group in split_by_relation(rows):
        for start in range(0, len(group), BATCH):
            yield facts.relations[group[0, 1]], group[start : start + BATCH]


def _ends(facts: Facts, rows: Array) -> dict[str, list[str]]:
    return {end: [facts.keys[i] for i in rows[:, column].tolist()] for end, column in (("heads", 0), ("tails", 2))}
