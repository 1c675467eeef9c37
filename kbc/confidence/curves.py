"""Logistic curves from scores to a chance, fitted with a binary loss.

Each relation has its own slope and offset, shrunk towards the shared ones, so a relation with few facts
borrows from the rest.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from kbc.data.candidates import Scored
from kbc.data.facts import Array

KNOTS = (-np.inf, -5, -2.5, 0, 2, 4, np.inf)
RISING = len(KNOTS) + 1  # inputs that can only raise the chance, which keeps a question's order
SCORE = RISING - 2  # the input that is the ranker's score
LOG_SLOPE, OFFSET, OMISSIONS = range(3)  # a relation's own parameters
SHARPNESS = 5  # of the softplus that keeps weights positive
QUOTED = RISING  # the input that is the chance that the text states it
SPREAD = (0.25, 0.5, 0.7)  # how far a relation's own three parameters are expected to stray
LEAST_SLOPE = 0.4  # of a list's curve, by the score
USUAL_OMISSIONS = 0.05  # facts missing for each one present, before the graph shows otherwise


def inputs_of(scored: Scored, variant: Array) -> Array:
    """Pieces of a candidate's log-odds against all rivals, its score, its lead, its quote; then about the question."""
    question = scored.question
    # Huge scores are lowered together, as clipping them would tie a question's best candidates.
    scores = (scored.scores - (scored.highest(scored.scores) - 30).clip(min=0)[question]).clip(min=-30)
    rivals = np.where(variant, -30, scores)
    others = 1 + scored.total(np.exp(rivals))[question] - np.exp(rivals)
    log_odds = scores - np.log(others.clip(min=1))
    best = scored.highest(rivals)[question]
    second = scored.highest(np.where(scored.places(rivals) == 0, -30, rivals))[question]
    lead = scores - np.where(rivals >= best, second, best)
    pieces = [log_odds.clip(low, high) - np.clip(0, low, high) for low, high in pairwise(KNOTS)]
    context = [np.log1p(scored.degree), scored.degree == 0, np.log1p(scored.known), np.ones(len(scored.sizes))]
    return np.column_stack(
        [*pieces, scores, lead.clip(-8, 8), scored.quoted, np.column_stack(context)[question]]
    ).astype(np.float32)


@dataclass(frozen=True)
class Curve:
    weights: Array
    by_relation: Array  # [directed relations, 3]: log slope, offset, and log omissions relative to the usual

    def logits(self, inputs: Array, relations: Array) -> Array:
        slopes, offsets = np.exp(self.by_relation[:, LOG_SLOPE]), self.by_relation[:, OFFSET]
        return slopes[relations] * self.rising(inputs) + inputs[:, RISING:] @ self.weights[RISING:] + offsets[relations]

    def rising(self, inputs: Array) -> Array:
        return inputs[:, :RISING] @ _softplus(self.weights[:RISING])

    def omissions(self, relations: Array) -> Array:
        return USUAL_OMISSIONS * np.exp(self.by_relation[:, OMISSIONS])[relations]


def fit_curve(
    inputs: Array,
    relations: Array,
    labels: Array,
    weights: Array,
    relation_count: int,
    slope: float = 1,
    hiding_rate: float | None = None,
) -> Curve:
    """With no data, the chance's log-odds are `slope` times the ranker's own.

    With a `hiding_rate`, a true candidate is only labelled so if it was hidden rather than omitted.
    """
    features, rows = inputs.shape[1], inputs.astype(np.float64)
    present, relation = np.unique(relations, return_inverse=True)
    start = np.zeros(features)
    start[:SCORE], start[SCORE:RISING] = slope, -0.8
    # Steps are scaled to the amount of data behind each parameter, or L-BFGS would crawl.
    own_scale = (1 + np.bincount(relation, weights, len(present)) / 200) ** -0.5
    scale = np.concatenate([np.full(features + 1, (1 + weights.sum() / 200) ** -0.5), own_scale.repeat(3)])
    precision = np.where(np.arange(len(scale)) < features, 2, 1)  # of the Gaussian prior

    def curve_of(moved: Array) -> Curve:
        """From each parameter's distance to its start: the shared weights, the shared omissions, each relation's."""
        shared = start + moved[:features]
        if hiding_rate is not None:
            # A curve that could go flat would explain the plateau that only omissions should.
            shared[SCORE] = LEAST_SLOPE + _softplus(shared[SCORE])
        return Curve(shared, moved[features + 1 :].reshape(-1, 3) * SPREAD + [0, 0, moved[features]])

    def loss(steps: Array) -> tuple[float, Array]:
        moved = steps * scale
        value, of_shared, of_own = _loss(curve_of(moved), rows, relation, labels, weights, hiding_rate)
        if hiding_rate is not None:
            of_shared[SCORE] *= expit(SHARPNESS * (start[SCORE] + moved[SCORE]))
        gradient = np.concatenate([of_shared, [of_own[:, OMISSIONS].sum()], (of_own * SPREAD).ravel()])
        return value + (precision * moved**2).sum() / 2, (gradient + precision * moved) * scale

    moved = np.zeros(len(scale))
    if len(rows):
        moved = minimize(loss, moved, jac=True, method="L-BFGS-B", options={"maxiter": 80, "ftol": 1e-7}).x * scale
    fitted = curve_of(moved)
    by_relation = np.tile([0, 0, moved[features]], (relation_count, 1))
    by_relation[present] = fitted.by_relation
    return Curve(fitted.weights, by_relation)


def _loss(
    curve: Curve, rows: Array, relation: Array, labels: Array, weights: Array, hiding_rate: float | None
) -> tuple[float, Array, Array]:
    """The negative log-likelihood, and its gradients for the shared weights and for each relation's."""
    true = expit(curve.logits(rows, relation))
    ceiling = 1.0 if hiding_rate is None else hiding_rate / (hiding_rate + curve.omissions(relation))
    chance = true * ceiling
    likelihood = np.where(labels, chance, 1 - chance) + 1e-9
    of_log_chance = np.where(labels, -weights, weights) * chance / likelihood
    of_logit = of_log_chance * (1 - true)
    of_rising = of_logit * np.exp(curve.by_relation[:, LOG_SLOPE])[relation]
    rising = of_rising @ rows[:, :RISING] * expit(SHARPNESS * curve.weights[:RISING])
    own = (of_rising * curve.rising(rows), of_logit, of_log_chance * (ceiling - 1))
    of_own = np.column_stack([np.bincount(relation, part, len(curve.by_relation)) for part in own])
    return -float(weights @ np.log(likelihood)), np.concatenate([rising, of_logit @ rows[:, RISING:]]), of_own


def _softplus(values: Array) -> Array:
    return np.logaddexp(0, SHARPNESS * values) / SHARPNESS
