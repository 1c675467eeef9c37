"""Write the facts, names and texts that the graph lacks. `replace` takes out the facts that they outdate."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from kbc.cypher import facts as cypher
from kbc.cypher import nodes
from kbc.cypher.runs import RELY_ON
from kbc.data.facts import Array, Facts, split_by_relation
from kbc.errors import KbcError
from kbc.graph import batches, naming, proposals, removing, texts
from kbc.graph.comparing import Comparison, compared, ids_of, second_values
from kbc.graph.connection import Connection, Run
from kbc.graph.journal import Journal
from kbc.graph.lock import sole_writer
from kbc.graph.runs import recorded
from kbc.records import Triple
from kbc.runtime.wording import counted, some

BATCH = 10_000
WRITERS = 4  # transactions at once. Half of the work is in the commit, which the next batch can overlap.
# A database has 65,536 relationship types and never gets one back.
MOST_RELATIONS = 20_000
MOST_TYPES = 60_000


@dataclass(frozen=True)
class Outcome:
    run: str | None
    added: int
    removed: int
    renamed: int
    texts: int
    unmatched: list[str]  # keys of texts
    notes: list[str]


def import_facts(
    graph: Connection,
    facts: Facts,
    names: Mapping[str, str],
    descriptions: Mapping[str, str],
    sources: list[str],
    replace: bool,
    dry_run: bool,
) -> Outcome:
    """`names` are those that the user gave apart from the facts. They correct the names that kbc stored."""
    _check(graph, facts)
    with nullcontext() if dry_run else sole_writer(graph, creates_entities=bool(facts.keys)):
        comparison = graph.reading(partial(compared, facts))
        renaming = naming.plan_names(graph, _names_of_known(comparison, names), names, replace)
        describing = texts.plan_texts(graph, descriptions, set(compress(comparison.facts.keys, ~comparison.known)))
        outdated = comparison.rivals if replace else []
        notes = [*comparison.notes, *([] if replace else second_values(graph, comparison)), *_kept(renaming.kept)]
        counts = len(comparison.new), len(outdated), len(renaming.names), len(describing.texts)
        if dry_run:
            return Outcome(None, *counts, describing.unmatched, notes)
        graph.check_room(
            sum(counts) + sum(map(batches.cost_of, describing.texts.values())) + int((~comparison.known).sum())
        )
        with recorded(graph, "import", {"files": sources, "replace": replace}) as run:
            naming.write_names(graph, renaming.names, run.id)
            _add(graph, comparison, run.id)
            texts.write_texts(graph, describing.texts, run.id)
            removing.remove(graph, outdated, run.id)
            proposals.settle_all(graph, run.id)
            parts = zip(counts, ("facts added", "removed", "renamed", "texts"), (True, *counts[1:]), strict=True)
            run.summary = ", ".join(f"{count:,} {what}" for count, what, shown in parts if shown)
    return Outcome(run.id, *counts, describing.unmatched, notes)


def add_facts(graph: Connection, facts: Facts, run_id: str) -> None:
    """Within a run of the caller's."""
    _add(graph, graph.reading(partial(compared, facts)), run_id)


def _add(graph: Connection, comparison: Comparison, run_id: str) -> None:
    facts, writers = comparison.facts, min(WRITERS, os.cpu_count() or 1)
    graph.write(RELY_ON, run=run_id, others=comparison.makers)
    entities = np.flatnonzero(~comparison.known)
    costs = (batches.cost_of(facts.keys[i], facts.names[i]) for i in entities.tolist())
    write = partial(_write_entities, comparison, run_id)
    batches.write(graph, "Writing entities", write, batches.split(entities, BATCH, costs), writers)
    write = partial(_write_edges, facts, run_id, _types_can_be_values(graph))
    # A head's edges go together, which is fastest, unless it has so many that they may be of thousands of types.
    new = comparison.new
    is_wide = np.bincount(new[:, 0])[new[:, 0]] > batches.BATCH // batches.TYPE
    batches.write(graph, "Writing facts", write, batches.split(new[~is_wide], BATCH), writers)
    batches.write(graph, "Writing facts", write, _by_type(graph, facts, new[is_wide]))
    unchecked = removing.in_batches(graph, comparison.unchecked)
    batches.write(graph, "Confirming facts", partial(_confirm, run_id), unchecked)


def _by_type(graph: Connection, facts: Facts, rows: Array) -> list[Array]:
    """Batches for one writer, as they share their heads. The types are made first, so that their order is known."""
    if not len(rows):
        return []
    rank = batches.type_ranks(graph)
    new = [facts.relations[i] for i in np.unique(rows[:, 1]).tolist() if facts.relations[i] not in rank]
    types = batches.split(new, batches.BATCH // batches.TYPE)
    batches.write(graph, "Adding relations", lambda batch, run: run(cypher.CREATE_TYPES, types=batch), types)
    ranks = np.array([rank.get(name, len(rank) + i) for i, name in enumerate(facts.relations)])
    rows = rows[np.argsort(-ranks[rows[:, 1]], kind="stable")]
    return batches.split(rows, BATCH, batches.costs_by_type(rows[:, 1]))


def _confirm(run_id: str, triples: list[Triple], run: Run) -> None:
    """A fact that was accepted in bulk becomes evidence once a file states it."""
    Journal(run, run_id).change_edges(removing.edges_of(run, triples), {"accepted": "review"})


def _names_of_known(comparison: Comparison, given: Mapping[str, str]) -> dict[str, str]:
    rows = zip(comparison.facts.keys, comparison.facts.names, comparison.known.tolist(), strict=True)
    names, new = dict(given), set()
    for key, name, known in rows:
        if not known:
            new.add(key)
        elif name != comparison.plain_keys.get(key, key):
            names.setdefault(key, name)
    return {key: name for key, name in names.items() if key not in new}


def _kept(keys: Collection[str]) -> list[str]:
    advice = "To rename them, import with --replace."
    return [f"Kept the stored names of {counted(len(keys), 'node')}: {some(list(keys))}. {advice}"] if keys else []


def _check(graph: Connection, facts: Facts) -> None:
    types = {name for (name,) in graph.read(cypher.RELATION_TYPES)}
    if len(facts.relations) > MOST_RELATIONS or len(types.union(facts.relations)) > MOST_TYPES:
        raise KbcError(
            f"The input has {len(facts.relations):,} different relations, such as {facts.relations[0]!r}; kbc takes "
            f"{MOST_RELATIONS:,} at a time and {MOST_TYPES:,} in a graph. If the columns are in another order, "
            "add the header line head, relation, tail in that order."
        )


def _write_entities(comparison: Comparison, run_id: str, entities: Array, run: Run) -> None:
    batch = comparison.facts.only(entities, rows=False)
    run(nodes.CREATE, keys=[comparison.plain_keys.get(key, key) for key in batch.keys], names=batch.names, run=run_id)


def _types_can_be_values(graph: Connection) -> bool:
    """A statement for each type costs 10 ms to plan. Types as values went wrong in early releases (Neo4j issue 13597),
    so they are used from the releases on that kbc is tested with."""
    version = tuple(map(int, re.findall(r"\d+", graph.read(cypher.SERVER_VERSION)[0][0])))
    return (5, 26, 30) <= version < (6,) or version >= (2026, 8)


def _write_edges(facts: Facts, run_id: str, types_as_values: bool, rows: Array, run: Run) -> None:
    entities, ends = np.unique(rows[:, [0, 2]], return_inverse=True)
    keys = facts.only(entities, rows=False).keys
    if (ids := ids_of(run, keys)).min() < 0:
        raise KbcError(f"Someone deleted {keys[ids.argmin()]} during the import. Run the command again.")
    edges = np.column_stack([ends[:, 0], rows[:, 1], ends[:, 1]])
    for group in [edges] if types_as_values else split_by_relation(edges):
        used, relations = np.unique(group[:, 1], return_inverse=True)
        types = [facts.relations[relation] for relation in used.tolist()]
        columns = {"heads": group[:, 0].tolist(), "relations": relations.tolist(), "tails": group[:, 2].tolist()}
        run(cypher.create(None if types_as_values else types[0]), run=run_id, ids=ids.tolist(), types=types, **columns)
