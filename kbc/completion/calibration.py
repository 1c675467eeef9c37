"""From scores to the chance of being right: logistic models fitted to out-of-fold predictions.

Empty slots and lists that already have entries are calibrated apart. Each relation has its own slope and
offset, shrunk towards the shared ones, so a relation with few facts borrows from the rest.
"""

from dataclasses import dataclass, fields

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor
from torch.nn import functional

from kbc.evidence.hearing import Scored
from kbc.facts import Array

KNOTS = np.array([-np.inf, -5, -2.5, 0, 2, 4, np.inf])
RISING = len(KNOTS) + 1  # inputs that can only raise a confidence, which keeps a question's order
HIGHEST = 0.999
USUAL_OMISSIONS = 0.05  # facts missing for each one present, before the graph shows otherwise
EXCEPTIONS = 0.03  # even the surest evidence fails this often for each fact, in a graph that lacks nothing


@dataclass(frozen=True)
class Lessons:
    """Held-out candidates, one a row."""

    inputs: Array
    subjects: Array
    relations: Array
    empty_slot: Array
    leading: Array  # the best candidate of its question
    thinned: Array
    right: Array
    weight: Array  # how many candidates it stands for
    repeats: Array  # how many masks asked its question

    def __add__(self, other: "Lessons") -> "Lessons":
        return Lessons(
            *(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self))
        )

    def where(self, keep: Array) -> "Lessons":
        return Lessons(*(getattr(self, f.name)[keep] for f in fields(self)))


def inputs_of(scored: Scored, variant: Array) -> Array:
    """Pieces of a candidate's log-odds against all its rivals, its score, its lead; then about the question."""
    question, scores = scored.question, scored.scores.clip(-30, 30)
    rivals = np.where(variant, -30, scores)
    others = 1 + scored.total(np.exp(rivals))[question] - np.exp(rivals)
    log_odds = scores - np.log(others.clip(min=1))
    best = scored.highest(rivals)[question]
    second = scored.highest(np.where(scored.places(rivals) == 0, -30, rivals))[question]
    lead = scores - np.where(rivals >= best, second, best)
    pieces = [
        log_odds.clip(low, high) - np.clip(0, low, high) for low, high in zip(KNOTS, KNOTS[1:], strict=False)
    ]
    context = [
        np.log1p(scored.degree),
        scored.degree == 0,
        np.log1p(scored.known),
        np.ones(len(scored.sizes)),
    ]
    return np.column_stack([*pieces, scores, lead.clip(-8, 8), np.column_stack(context)[question]]).astype(
        np.float32
    )


@dataclass(frozen=True)
class Curve:
    weights: Array
    by_relation: Array  # [directed relations, 3]: log slope, offset, and log omissions relative to the usual

    def logits(self, inputs: Array, relations: Array) -> Array:
        return _logits(
            *map(torch.as_tensor, (self.weights, self.by_relation, inputs, relations.astype(np.int64)))
        ).numpy()


@dataclass(frozen=True)
class Calibration:
    empty: Curve
    filled: Curve
    rate: float  # at which facts were hidden

    @classmethod
    def fit(cls, lessons: Lessons, relations: int, rate: float) -> "Calibration":
        empty, filled = lessons.where(lessons.empty_slot), lessons.where(~lessons.empty_slot)
        return cls(_fit(empty, relations, None), _fit(filled, relations, rate), rate)

    def confidence(self, inputs: Array, relations: Array, empty_slot: Array) -> Array:
        """For a list, the labels only tell hidden facts from the rest, which include facts really missing.

        The share of sure candidates that turn out to be hidden levels off below 1, and that ceiling tells how
        much is missing (learning from positive and unlabelled data). Where nothing is, no list gets a guess.
        """
        true = expit(self.filled.logits(inputs, relations))
        omissions = USUAL_OMISSIONS * np.exp(self.filled.by_relation[relations, 2])
        ceiling = self.rate / (self.rate + omissions)
        really_missing = np.maximum(omissions - EXCEPTIONS, 0.1 * omissions) / (self.rate + omissions)
        for_list = really_missing * true / (1 - ceiling * true)
        return HIGHEST * np.where(empty_slot, expit(self.empty.logits(inputs, relations)), for_list)


def _logits(weights: Tensor, by_relation: Tensor, inputs: Tensor, relations: Tensor) -> Tensor:
    own, inputs = by_relation.index_select(0, relations), inputs.double()
    rising = inputs[:, :RISING] @ functional.softplus(weights[:RISING], beta=5)
    return own[:, 0].exp() * rising + inputs[:, RISING:] @ weights[RISING:] + own[:, 1]


def _fit(lessons: Lessons, relations: int, rate: float | None) -> Curve:
    """With no lessons, the ranker's own probabilities stand."""
    start = torch.zeros(lessons.inputs.shape[1], dtype=torch.float64)
    start[: RISING - 2], start[RISING - 2 : RISING] = 1, -0.8
    weights, shared = start.clone().requires_grad_(), torch.zeros(3, dtype=torch.float64, requires_grad=True)
    deviations = torch.zeros(relations, 3, dtype=torch.float64, requires_grad=True)
    inputs, relation, right = map(
        torch.as_tensor, (lessons.inputs, lessons.relations.astype(np.int64), lessons.right)
    )
    weight = torch.as_tensor(lessons.weight / lessons.repeats)
    spread = torch.tensor([0.25, 0.5, 0.7], dtype=torch.float64)
    # Steps are scaled to each relation's amount of data, or L-BFGS would crawl.
    scale = (1 + torch.bincount(relation, weight, relations).double() / 200).rsqrt()[:, None] * spread
    total = (1 + weight.sum() / 200) ** -0.5

    def parameters() -> tuple[Tensor, Tensor]:
        return start + (weights - start) * total, deviations * scale + shared * total * torch.tensor(
            [0, 0, 1]
        )

    optimiser = torch.optim.LBFGS(
        [weights, shared, deviations], max_iter=80, line_search_fn="strong_wolfe", tolerance_change=1e-4
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        own, by_relation = parameters()
        chance = _logits(own, by_relation, inputs, relation).sigmoid()
        if rate is not None:
            chance = chance * (rate / (rate + USUAL_OMISSIONS * by_relation[:, 2].exp())).index_select(
                0, relation
            )
        value = -(weight * (torch.where(right, chance, 1 - chance) + 1e-9).log()).sum()
        value = value + (own - start).square().sum() + (deviations * scale / spread).square().sum() / 2
        value = value + (shared * total).square().sum() / 2
        value.backward()
        return value

    if len(inputs):
        optimiser.step(loss)
    return Curve(*(parameter.detach().numpy() for parameter in parameters()))
