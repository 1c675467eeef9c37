"""Hide facts so that the model can be asked questions whose answers are known.

Real gaps are barer than facts hidden one at a time, so some subjects are thinned until they look like an
entity that really lacks one of their relations.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from kbc.evidence.index import Index
from kbc.facts import Array

AT_RANDOM = 0.05  # share of facts hidden one by one
THINNED = 0.06  # share of facts hidden by thinning their subjects
MOST_HIDDEN = 16_000
STRANGERS = 0.1  # share of thinned subjects that lose everything, as a name never seen has nothing
TEMPLATES_TRIED = 24


@dataclass(frozen=True)
class Mask:
    hidden: Array  # for each triple
    thinned: Array  # for each entity
    rate: float  # facts hidden at random for each one left


def draw_masks(index: Index, rounds: int, rng: np.random.Generator) -> list[Mask]:
    """Rounds take different facts and subjects until all have had a turn."""
    facts, triples = index.facts, index.triples
    scale = min(1.0, MOST_HIDDEN / ((AT_RANDOM + THINNED) * len(triples)))
    eligible = ~facts.among(triples, facts.reviewed)
    subjects = np.unique(triples[:, 0])
    # A subject with one fact shows nothing of how the others are filled in, so richer ones go first.
    richness = np.bincount(triples[:, 0])[subjects].clip(max=4)
    queue = np.resize(
        subjects[np.argsort(rng.exponential(size=len(subjects)) / richness**2)], rounds * len(subjects)
    )
    turn = iter(queue.tolist())
    lottery, share = rng.random(len(triples)), AT_RANDOM * scale
    starts = np.searchsorted(triples[:, 0], np.arange(index.entities + 1))
    masks = []
    for round_ in range(rounds):
        hidden, thinned = np.zeros(len(triples), bool), np.zeros(index.entities, bool)
        strangers, wanted = np.zeros(index.entities, bool), THINNED * scale * len(triples)
        while wanted > 0 and (subject := next(turn, None)) is not None and not thinned[subject]:
            own = slice(starts[subject], starts[subject + 1])
            thinned[subject] = True
            strangers[subject] = rng.random() < STRANGERS and index.degree[subject] <= 20
            hidden[own] = strangers[subject] or _thin(triples[:, 1], starts, subjects, subject, rng)
            wanted -= hidden[own].sum()
        hidden |= strangers[triples[:, 2]] | _reverses(triples, hidden, index.entities)
        hidden |= ((lottery - round_ * share) % 1 < share) & ~thinned[triples[:, 0]]
        hidden &= eligible
        if 0 < hidden.sum() < len(triples):
            masks.append(Mask(hidden, thinned, share / (1 - share)))
    return masks


def _thin(relations: Array, starts: Array, subjects: Array, subject: int, rng: np.random.Generator) -> Array:
    """Which of the subject's facts to hide: those that a similar entity, lacking one relation, has not."""
    own = relations[starts[subject] : starts[subject + 1]]
    lacking, has = rng.choice(own), set(own.tolist())
    for template in rng.choice(subjects, TEMPLATES_TRIED).tolist():
        theirs = relations[starts[template] : starts[template + 1]].tolist()
        if lacking not in theirs and 2 * len(has.intersection(theirs)) >= len(set(theirs)):
            hide, allowed = np.ones(len(own), bool), Counter(theirs)
            for i in rng.permutation(len(own)):
                allowed[own[i]] -= 1
                hide[i] = allowed[own[i]] < 0
            return hide
    return own == lacking


def _reverses(triples: Array, hidden: Array, entities: int) -> Array:
    """Facts that state a hidden one the other way round."""
    heads, tails = triples[:, 0].astype(np.int64), triples[:, 2].astype(np.int64)
    return np.isin(tails * entities + heads, (heads * entities + tails)[hidden])
