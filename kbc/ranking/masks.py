"""Hide facts so that the model can be asked questions whose answers are known.

Real gaps differ from facts hidden one at a time in two ways, which masks imitate. Their subjects are barer,
so some are thinned until they look like an entity that really lacks one of their relations. And their answers
may be nowhere in the graph, so some values are hidden whole.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index

# Shares of the facts that one mask hides, in each way.
AT_RANDOM = 0.05
THINNED = 0.06
ABSENT = 0.04
MOST_HIDDEN = 20_000
UNSEEN = 0.1  # share of thinned subjects that lose everything, as a name never seen has nothing
UNSEEN_DEGREE = 20  # at most; hiding a hub would distort the graph
LARGEST_ABSENT = 200
TEMPLATES_TRIED = 24


@dataclass(frozen=True)
class Mask:
    hidden: Array  # for each triple
    absent: Array  # for each triple: hidden with every other use of its value
    at_random: Array  # for each triple: hidden by lot alone
    rate: float  # facts hidden at random for each one left


def draw_masks(index: Index, rounds: int, rng: np.random.Generator, effort: float = 1) -> list[Mask]:
    """Rounds take different facts, values and subjects until all have had a turn."""
    facts, triples = index.facts, index.triples
    scale = min(1.0, effort * MOST_HIDDEN / ((AT_RANDOM + THINNED + ABSENT) * len(triples)))
    eligible = ~facts.among(triples, facts.reviewed)
    thinner = _Thinner(index, rng)
    fact_draws = rng.random(len(triples))
    value_draws = _value_draws(index, rng)
    masks = []
    for round_ in range(rounds):
        absent = _drawn(value_draws, ABSENT * scale, round_) & eligible
        hidden, unseen = thinner.thin(np.flatnonzero(absent), THINNED * scale * len(triples))
        hidden |= absent | unseen[triples[:, 2]] | _reverses(triples, hidden, index.entities)
        at_random = _drawn(fact_draws, AT_RANDOM * scale, round_) & ~hidden
        hidden = (hidden | at_random) & eligible
        if 0 < hidden.sum() < len(triples):
            masks.append(Mask(hidden, absent, at_random, AT_RANDOM * scale / (1 - AT_RANDOM * scale)))
    return masks


def _drawn(draws: Array, share: float, round_: int) -> Array:
    return (draws >= 0) & ((draws - round_ * share) % 1 < share)


def _value_draws(index: Index, rng: np.random.Generator) -> Array:
    """One lot for all the facts of a relation and value; negative where the value is too common to lose."""
    relations = index.triples[:, 1].astype(np.int64)
    _, value, uses = np.unique(
        relations * index.entities + index.triples[:, 2], return_inverse=True, return_counts=True
    )
    small = uses[value] <= np.minimum(LARGEST_ABSENT, 0.2 * np.bincount(relations)[relations])
    return np.where(small, rng.random(len(uses))[value], -1)


class _Thinner:
    def __init__(self, index: Index, rng: np.random.Generator) -> None:
        self.index, self.rng, self.relations = index, rng, index.triples[:, 1]
        self.starts = np.searchsorted(index.triples[:, 0], np.arange(index.entities + 1))
        self.subjects = np.flatnonzero(np.diff(self.starts))
        # A subject with one fact has little to thin, so richer ones tend to go first.
        richness = np.diff(self.starts)[self.subjects].clip(max=4)
        self.queue = cycle(self.subjects[np.argsort(rng.exponential(size=len(richness)) / richness**2)].tolist())

    def thin(self, absent: Array, wanted: float) -> tuple[Array, Array]:
        """The triples hidden, and the entities that lost everything."""
        hidden = np.zeros(len(self.relations), bool)
        unseen = np.zeros(self.index.entities, bool)
        # A gap can be both bare and unanswerable, so a third of the effort goes to the absent values' subjects.
        both = self.rng.permutation(absent)[::2].tolist()
        left = wanted
        for _ in self.subjects:
            fact = both.pop() if both and left > 2 * wanted / 3 else None
            subject = next(self.queue) if fact is None else self.index.triples[fact, 0]
            own = slice(self.starts[subject], self.starts[subject + 1])
            lacking = self.rng.choice(self.relations[own]) if fact is None else self.relations[fact]
            unseen[subject] |= self.rng.random() < UNSEEN and self.index.degree[subject] <= UNSEEN_DEGREE
            hidden[own] = unseen[subject] or self._like_a_gap(self.relations[own], lacking)
            left -= hidden[own].sum()
            if left <= 0:
                break
        return hidden, unseen

    def _like_a_gap(self, own: Array, lacking: int) -> Array:
        """Which of a subject's facts to hide: those that a similar entity, lacking one relation, has not."""
        has = set(own.tolist())
        for template in self.rng.choice(self.subjects, TEMPLATES_TRIED).tolist():
            allowed = Counter(self.relations[self.starts[template] : self.starts[template + 1]].tolist())
            if lacking not in allowed and 2 * len(has.intersection(allowed)) >= len(allowed):
                hide = np.ones(len(own), bool)
                for i in self.rng.permutation(len(own)):
                    allowed[own[i]] -= 1
                    hide[i] = allowed[own[i]] < 0
                return hide
        return own == lacking


def _reverses(triples: Array, hidden: Array, entities: int) -> Array:
    """Facts that state a hidden one the other way round."""
    heads = triples[:, 0].astype(np.int64)
    tails = triples[:, 2].astype(np.int64)
    return np.isin(tails * entities + heads, (heads * entities + tails)[hidden])
