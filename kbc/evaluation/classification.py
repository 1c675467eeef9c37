"""Triple classification with a threshold for each relation (section 3.3 of the NTN paper)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from kbc.data.facts import Array, Facts
from kbc.data.sources import NODE
from kbc.evaluation.splits import Split

TRIES = 20

FOLDS = 5
TREES = 200

Describe = Callable[[Array], Array]  # triples -> [n, 1] scores, or [n, F] features that a classifier must weigh
Verdicts = tuple[Array, Array]  # for each classified triple: its relation, and whether it was judged right


@dataclass(frozen=True)
class _Exam:
    triples: Array
    labels: Array
    features: Array


def examine(describe: Describe, split: Split, seed: int) -> list[Verdicts]:
    """Against the usual wrong triples, and against other values of the same relation."""
    rng = np.random.default_rng(seed)
    training = _exams(describe, split, split.valid, split.valid_wrong, rng)
    finals = _exams(describe, split, split.test, split.test_wrong, rng)
    return [_sit(valid, test, seed) for valid, test in zip(training, finals, strict=True)]


def _exams(
    describe: Describe, split: Split, right: Array, given: Array | None, rng: np.random.Generator
) -> list[_Exam]:
    drawn = [corrupt(split.train, right, split.true, same_relation, rng) for same_relation in (False, True)]
    usual, hard = ((right[wrong[:, 2] >= 0], wrong[wrong[:, 2] >= 0]) for wrong in drawn)
    pairs = [usual if given is None else (right, given), hard]
    triples = np.concatenate([part for pair in pairs for part in pair])
    labels = np.repeat([True, False] * 2, [len(part) for pair in pairs for part in pair])
    features = describe(triples) if len(triples) else np.empty((0, 1))
    halves = (np.split(column, [sum(map(len, pairs[0]))]) for column in (triples, labels, features))
    return [_Exam(*columns) for columns in zip(*halves, strict=True)]


def _sit(valid: _Exam, test: _Exam, seed: int) -> Verdicts:
    if not (len(valid.labels) and len(test.labels)):
        return np.empty(0, int), np.empty(0, bool)
    valid_scores, scores = (
        _weighed(valid, test, seed) if test.features.shape[1] > 1 else (valid.features[:, 0], test.features[:, 0])
    )
    relations = test.triples[:, 1]
    return relations, classify(valid.triples[:, 1], valid_scores, valid.labels, relations, scores) == test.labels


def _weighed(valid: _Exam, test: _Exam, seed: int) -> tuple[Array, Array]:
    """Out-of-fold validation scores, and test scores, from trees fitted to the validation triples.

    The ranker will not do: it only learns to order the best candidates, and most wrong triples are far from those.
    """
    trees = HistGradientBoostingClassifier(
        learning_rate=0.07, max_iter=TREES, max_leaf_nodes=12, max_features=0.2, max_bins=63, early_stopping=False,
        min_samples_leaf=min(20, 1 + len(valid.labels) // 10), random_state=seed,
    )  # fmt: skip
    fold = np.unique(valid.triples[:, 0], return_inverse=True)[1] % FOLDS
    valid_scores = np.zeros(len(valid.labels))
    scores = np.zeros(len(test.labels))
    for held in (fold == k for k in np.unique(fold) if fold.any()):
        trees.fit(valid.features[~held], valid.labels[~held])
        valid_scores[held] = trees.decision_function(valid.features[held])
        scores += trees.decision_function(test.features) / (fold.max() + 1)
    return valid_scores, scores


def corrupt(facts: Facts, triples: Array, true: Array, same_relation: bool, rng: np.random.Generator) -> Array:
    """One wrong tail for each triple, from all entities or from the relation's values; -1 if none is found."""
    values = np.unique(true[:, 1:], axis=0)
    starts = np.searchsorted(values[:, 0], np.arange(len(facts.relations) + 1))
    wrong, pending = triples.copy(), np.arange(len(triples))
    for _ in range(TRIES):
        relations = triples[pending, 1]
        if same_relation:
            wrong[pending, 2] = values[rng.integers(starts[relations], starts[relations + 1]), 1]
        else:
            wrong[pending, 2] = rng.choice(np.flatnonzero(facts.sorts == NODE), len(pending))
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


def classify(valid_relations: Array, valid_scores: Array, labels: Array, relations: Array, scores: Array) -> Array:
    """A relation without both kinds of validation example takes the threshold of all relations together."""
    thresholds = np.full(relations.max(initial=0) + 1, best_threshold(valid_scores, labels))
    for relation in np.unique(relations):
        own = valid_relations == relation
        if labels[own].any() and not labels[own].all():
            thresholds[relation] = best_threshold(valid_scores[own], labels[own])
    return scores >= thresholds[relations]
