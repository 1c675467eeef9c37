"""Triple classification with a threshold for each relation (section 3.3 of the NTN paper)."""

import numpy as np

from kbc.facts import Array, Facts

TRIES = 20


def corrupt(
    facts: Facts, triples: Array, true: Array, same_relation: bool, rng: np.random.Generator
) -> Array:
    """One wrong tail for each triple, from all entities or from the relation's values; -1 if none is found."""
    values = np.unique(true[:, 1:], axis=0)
    starts = np.searchsorted(values[:, 0], np.arange(len(facts.relations) + 1))
    wrong, pending = triples.copy(), np.arange(len(triples))
    for _ in range(TRIES):
        relations = triples[pending, 1]
        if same_relation:
            wrong[pending, 2] = values[rng.integers(starts[relations], starts[relations + 1]), 1]
        else:
            wrong[pending, 2] = rng.integers(len(facts.keys), size=len(pending))
        pending = pending[facts.among(wrong[pending], true)]
    wrong[pending, 2] = -1
    return wrong


def best_threshold(scores: Array, labels: Array) -> float:
    """The cut with the highest accuracy, midway between the scores on either side."""
    levels, level = np.unique(scores, return_inverse=True)
    gain = np.concatenate([[0], np.bincount(level, np.where(labels, -1, 1), len(levels)).cumsum()])
    cuts = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
    best = np.flatnonzero(gain == gain.max())
    return float(cuts[best[len(best) // 2]])


def classify(
    valid_relations: Array, valid_scores: Array, labels: Array, relations: Array, scores: Array
) -> Array:
    """A relation without both kinds of validation example takes the threshold of all relations together."""
    thresholds = np.full(relations.max(initial=0) + 1, best_threshold(valid_scores, labels))
    for relation in np.unique(relations):
        own = valid_relations == relation
        if labels[own].any() and not labels[own].all():
            thresholds[relation] = best_threshold(valid_scores[own], labels[own])
    return scores >= thresholds[relations]
