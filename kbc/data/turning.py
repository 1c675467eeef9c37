"""A gap can be at either end. Every order has one customer, so (customer PURCHASED order) is read from the order."""

from dataclasses import replace

import numpy as np

from kbc.data.facts import Array, Facts, split_by_relation
from kbc.data.schema import SINGLE
from kbc.data.sources import Source, unused

FEWEST_TAILS = 20  # fewer may each have one head by chance


def turned(facts: Facts) -> Facts:
    """With the relations that are single-valued only backwards turned round. Plain triples are left as they are."""
    if not (facts.labels or facts.properties):
        return facts
    described = np.bincount(facts.triples[:, 0], minlength=len(facts.keys)) > 0
    for column in facts.properties:
        described[column.entities] = True
    chosen = [int(rows[0, 1]) for rows in split_by_relation(facts.triples) if _belongs_to_tails(rows, described)]
    if not chosen:
        return facts
    relations, sources = list(facts.relations), list(facts.sources)
    for relation in chosen:
        sources[relation] = Source(relations[relation], "turned")
        relations[relation] = unused(f"incoming {relations[relation]}", relations)

    def turn(rows: Array) -> Array:
        return facts.distinct(np.where(np.isin(rows[:, 1:2], chosen), rows[:, ::-1], rows))

    return replace(
        facts,
        relations=relations,
        stand_for=sources,
        triples=turn(facts.triples),
        reviewed=turn(facts.reviewed),
        bulk=turn(facts.bulk),
        rejected=turn(facts.rejected),
        elsewhere=facts.elsewhere[~np.isin(facts.elsewhere[:, 1], chosen)],
    )


def _belongs_to_tails(rows: Array, described: Array) -> bool:
    """A bare value, such as an alias, has one head too, but exists only through it."""
    per_head, per_tail = (np.unique_counts(rows[:, end]).counts for end in (0, 2))
    single_backwards = len(per_tail) >= FEWEST_TAILS and (per_tail == 1).mean() >= SINGLE > (per_head == 1).mean()
    return bool(single_backwards and described[rows[:, 2]].mean() >= 0.5)
