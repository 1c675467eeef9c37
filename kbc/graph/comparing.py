"""How an import's facts stand to those that are stored."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from kbc.cypher import facts as cypher
from kbc.data.facts import Array, Facts, no_triples, positions
from kbc.graph import values
from kbc.graph.connection import Connection, Run
from kbc.graph.nodes import Directory
from kbc.records import Triple
from kbc.runtime import progress
from kbc.runtime.wording import counted
lazy from kbc.data.schema import SINGLE  # it loads SciPy

LOOKED_UP = 100_000
CHECKED_RELATIONS = 100  # for taking one value; each costs a statement


@dataclass(frozen=True)
class Comparison:
    facts: Facts  # with keys that each mean one node
    plain_keys: dict[str, str]  # the key to store, where it differs
    new: Array  # the facts that the graph lacks
    known: Array  # for each entity, whether it has a node
    makers: list[str]  # the runs that made the other facts
    unchecked: list[Triple]  # of those, accepted in bulk
    rivals: list[Triple]  # stored in a slot that the import fills, and not among its facts
    notes: list[str]


def compared(facts: Facts, run: Run) -> Comparison:
    """One transaction, so that node ids can be compared."""
    facts, plain_keys, notes = values.disambiguated(facts, run)
    starts = progress.track("Looking for the entities", range(0, len(facts.keys), LOOKED_UP))
    ids = np.concatenate([ids_of(run, []), *(ids_of(run, facts.keys[start : start + LOOKED_UP]) for start in starts)])
    entity_of, known, rows = positions(ids), ids >= 0, facts.triples
    # Two keys may name one node, as 7 and Person:7 do.
    first = np.where(known, entity_of(ids), np.arange(len(ids))).astype(np.int32)
    rows = facts.distinct(np.column_stack([first[rows[:, 0]], rows[:, 1], first[rows[:, 2]]]))
    row_of, slot_of = positions(facts.codes(rows)), positions(facts.codes(rows * [1, 1, 0]))
    lacking, makers, unchecked, rivals = np.ones(len(rows), bool), set(), [no_triples()], [no_triples()]
    asked = np.unique(ids[rows[known[rows[:, 0]], 0]]).tolist()
    for start in progress.track("Looking for the facts", range(0, len(asked), LOOKED_UP)):
        for relation, maker, bulk, heads, tails in run(cypher.READ_WITH_RUNS, ids=asked[start : start + LOOKED_UP]):
            if relation not in facts.relation_ids:
                continue
            number = np.full(len(heads), facts.relation_ids[relation])
            stored = np.column_stack([entity_of(np.array(heads)), number, entity_of(np.array(tails))])
            found = np.where(stored[:, 2] >= 0, row_of(facts.codes(stored)), -1)
            lacking[found[found >= 0]] = False
            if isinstance(maker, str) and (found >= 0).any():
                makers.add(maker)
            if bulk:
                unchecked.append(stored[found >= 0])
            stored[:, 2] = tails
            rivals.append(stored[(found < 0) & (slot_of(facts.codes(stored * [1, 1, 0])) >= 0)])
    decoded = facts.decode(np.concatenate(unchecked)), _with_keys(facts, np.concatenate(rivals), run)
    return Comparison(facts, plain_keys, rows[lacking], known, sorted(makers), *decoded, notes)


def ids_of(run: Run, keys: list[str]) -> Array:
    """-1 where there is no node."""
    found = Directory(run).ids_of(keys) if keys else {}
    return np.array([found.get(key, -1) for key in keys], np.int64)


def second_values(graph: Connection, comparison: Comparison) -> list[str]:
    """A note for each single-valued relation whose slots the import gives another value."""
    if not comparison.rivals:
        return []
    facts, stored = comparison.facts, {rival[:2]: rival[2] for rival in comparison.rivals}
    clashes: dict[str, dict[str, str]] = defaultdict(dict)
    for head, relation, tail in facts.decode(comparison.new[comparison.known[comparison.new[:, 0]]]):
        if (head, relation) in stored:
            clashes[relation][head] = f"{head} has {stored[head, relation]}, and gets {tail}"
    commonest = Counter({relation: len(own) for relation, own in clashes.items()}).most_common(CHECKED_RELATIONS)
    return [
        f"{relation} usually has one value, but this gives a second value to {counted(count, 'entity')}: "
        f"{next(iter(clashes[relation].values()))}. To keep only the new values, import with --replace."
        for relation, count in commonest
        if (graph.read(cypher.subjects_with_one_value(relation))[0][0] or 0) >= SINGLE
    ]


def _with_keys(facts: Facts, rows: Array, run: Run) -> list[Triple]:
    """The tails are node ids. Those that kbc does not work on are left out."""
    tails, keys = np.unique(rows[:, 2]).tolist(), dict[int, str]()
    for start in range(0, len(tails), LOOKED_UP):
        keys |= {id_: node.key for id_, node in Directory(run).nodes(tails[start : start + LOOKED_UP]).items()}
    return sorted({(facts.keys[h], facts.relations[r], keys[t]) for h, r, t in rows.tolist() if t in keys})
