"""Write facts that the graph does not have yet."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from kbc.cypher import facts as cypher
from kbc.cypher import nodes
from kbc.cypher.runs import RELY_ON
from kbc.data.facts import Array, Facts, positions, split_by_relation
from kbc.errors import KbcError
from kbc.graph.connection import Connection, Run
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory
from kbc.graph.runs import recorded
from kbc.runtime import progress
from kbc.runtime.pools import pooled

BATCH = 10_000
LOOKED_UP = 100_000
WRITERS = 4  # transactions at once. Half of the work is in the commit, which the next batch can overlap.
# A database has 65,536 relationship types and never gets one back.
MOST_RELATIONS = 20_000
MOST_TYPES = 60_000


@dataclass(frozen=True)
class _New:
    rows: Array  # the facts that the graph lacks
    known: Array  # for each entity, whether it has a node
    makers: list[str]  # the runs that made the other facts


def count_new(graph: Connection, facts: Facts) -> int:
    _check(graph, facts)
    return len(_compared(graph, facts).rows)


def import_facts(graph: Connection, facts: Facts, sources: list[str]) -> tuple[str, int]:
    """The run's id and the number of facts added."""
    _check(graph, facts)
    with sole_writer(graph, creates_entities=True):
        new = _compared(graph, facts)
        with recorded(graph, "import", {"files": sources}) as run:
            graph.write(RELY_ON, run=run.id, others=new.makers)
            renamed = new.known & [key != name for key, name in zip(facts.keys, facts.names, strict=True)]
            for statement, chosen in ((nodes.NAME, renamed), (nodes.CREATE, ~new.known)):
                write = partial(_write_entities, statement, facts, run.id)
                _in_batches("Writing entities", graph, write, np.flatnonzero(chosen))
            write = partial(_write_edges, facts, run.id, _types_can_be_values(graph))
            _in_batches("Writing facts", graph, write, new.rows)
            run.summary = f"{len(new.rows):,} facts added"
    return run.id, len(new.rows)


def _check(graph: Connection, facts: Facts) -> None:
    types = {name for (name,) in graph.read(cypher.RELATION_TYPES)}
    if len(facts.relations) > MOST_RELATIONS or len(types.union(facts.relations)) > MOST_TYPES:
        raise KbcError(
            f"The input has {len(facts.relations):,} different relations, such as {facts.relations[0]!r}; kbc takes "
            f"{MOST_RELATIONS:,} at a time and {MOST_TYPES:,} in a graph. If the columns are in another order, "
            "add the header line head, relation, tail in that order."
        )


def _compared(graph: Connection, facts: Facts) -> _New:
    """One transaction, so that node ids can be compared."""

    def compare(run: Run) -> _New:
        starts = progress.track("Looking for the entities", range(0, len(facts.keys), LOOKED_UP))
        ids = np.concatenate([_ids(run, facts.keys[start : start + LOOKED_UP]) for start in starts])
        entity_of, known, rows = positions(ids), ids >= 0, facts.triples
        # Two keys may name one node, as 7 and Person:7 do.
        first = np.where(known, entity_of(ids), np.arange(len(ids))).astype(np.int32)
        rows = facts.distinct(np.column_stack([first[rows[:, 0]], rows[:, 1], first[rows[:, 2]]]))
        row_of = positions(facts.codes(rows))
        lacking = np.ones(len(rows), bool)
        makers = set()
        asked = np.unique(ids[rows[known[rows[:, 0]] & known[rows[:, 2]], 0]]).tolist()
        for start in progress.track("Looking for the facts", range(0, len(asked), LOOKED_UP)):
            for relation, maker, heads, tails in run(cypher.READ_WITH_RUNS, ids=asked[start : start + LOOKED_UP]):
                number = np.full(len(heads), facts.relation_ids.get(relation, -1))
                stored = np.column_stack([entity_of(np.array(heads)), number, entity_of(np.array(tails))])
                found = row_of(facts.codes(stored[(stored >= 0).all(axis=1)]))
                lacking[found[found >= 0]] = False
                if isinstance(maker, str) and (found >= 0).any():
                    makers.add(maker)
        return _New(rows[lacking], known, sorted(makers))

    return graph.reading(compare)


def _ids(run: Run, keys: list[str]) -> Array:
    """-1 where there is no node."""
    found = Directory(run).ids_of(keys)
    return np.array([found.get(key, -1) for key in keys], np.int64)


def _in_batches(description: str, graph: Connection, write: Callable[[Array, Run], None], items: Array) -> None:
    batches = [partial(write, items[start : start + BATCH]) for start in range(0, len(items), BATCH)]
    pooled(description, graph.writing, batches, min(WRITERS, os.cpu_count() or 1))


def _write_entities(statement: str, facts: Facts, run_id: str, entities: Array, run: Run) -> None:
    batch = facts.only(entities, rows=False)
    run(statement, keys=batch.keys, names=batch.names, run=run_id)


def _types_can_be_values(graph: Connection) -> bool:
    """A statement for each type costs 10 ms to plan. Types as values went wrong in early releases (Neo4j issue 13597),
    so they are used from the releases on that kbc is tested with."""
    version = tuple(map(int, re.findall(r"\d+", graph.read(cypher.SERVER_VERSION)[0][0])))
    return (5, 26, 30) <= version < (6,) or version >= (2026, 8)


def _write_edges(facts: Facts, run_id: str, types_as_values: bool, rows: Array, run: Run) -> None:
    entities, ends = np.unique(rows[:, [0, 2]], return_inverse=True)
    keys = facts.only(entities, rows=False).keys
    if (ids := _ids(run, keys)).min() < 0:
        raise KbcError(f"Someone deleted {keys[ids.argmin()]} during the import. Run the command again.")
    edges = np.column_stack([ends[:, 0], rows[:, 1], ends[:, 1]])
    for group in [edges] if types_as_values else split_by_relation(edges):
        used, relations = np.unique(group[:, 1], return_inverse=True)
        types = [facts.relations[relation] for relation in used.tolist()]
        columns = {"heads": group[:, 0].tolist(), "relations": relations.tolist(), "tails": group[:, 2].tolist()}
        run(cypher.create(None if types_as_values else types[0]), run=run_id, ids=ids.tolist(), types=types, **columns)
