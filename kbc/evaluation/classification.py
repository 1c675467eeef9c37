"""Triple classification with a threshold for each relation (section 3.3 of the NTN paper)."""

from collections.abc import Callable

import numpy as np

from kbc.evaluation.splits import Split
from kbc.facts import Array, Facts

TRIES = 20

Judge = Callable[[Array, bool], Array]  # triples, and whether they are the validation set's -> scores
Verdicts = tuple[Array, Array]  # for each classified triple: its relation, and whether it was judged right


def examine(judge: Judge, split: Split, seed: int) -> list[Verdicts]:
    """Against the usual wrong triples, and against other values of the same relation."""
    rng, sittings = np.random.default_rng(seed), []
    for validation, right, given in (
        (True, split.valid, split.valid_wrong),
        (False, split.test, split.test_wrong),
    ):
        drawn = [
            corrupt(split.train, right, split.true, same_relation, rng) for same_relation in (False, True)
        ]
        usual, hard = ((right[wrong[:, 2] >= 0], wrong[wrong[:, 2] >= 0]) for wrong in drawn)
        exams = [usual if given is None else (right, given), hard]
        triples = np.concatenate([part for exam in exams for part in exam])
        labels = np.repeat([True, False] * 2, [len(part) for exam in exams for part in exam])
        scores = judge(triples, validation) if len(triples) else np.empty(0)
        parts = (np.split(column, [sum(map(len, exams[0]))]) for column in (triples[:, 1], scores, labels))
        sittings.append(list(zip(*parts, strict=True)))
    return [
        (relations, classify(*valid, relations, scores) == labels)
        for valid, (relations, scores, labels) in zip(*sittings, strict=True)
    ]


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
