"""Logistic curves from scores to a chance, fitted with a binary loss.

Each relation has its own slope and offset, shrunk towards the shared ones, so a relation with few facts
borrows from the rest.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbc.data.facts import Array
from kbc.evidence.candidates import Scored

KNOTS = (-np.inf, -5, -2.5, 0, 2, 4, np.inf)
RISING = len(KNOTS) + 1  # inputs that can only raise the chance, which keeps a question's order
SCORE = RISING - 2  # the input that is the ranker's score
SPREAD = (0.25, 0.5, 0.7)  # how far a relation's own three parameters are expected to stray
LEAST_SLOPE = 0.4  # of a list's curve, by the score
USUAL_OMISSIONS = 0.05  # facts missing for each one present, before the graph shows otherwise


def inputs_of(scored: Scored, variant: Array) -> Array:
    """Pieces of a candidate's log-odds against all its rivals, its score, its lead; then about the question."""
    question, scores = scored.question, scored.scores.clip(-30, 30)
    rivals = np.where(variant, -30, scores)
    others = 1 + scored.total(np.exp(rivals))[question] - np.exp(rivals)
    log_odds = scores - np.log(others.clip(min=1))
    best = scored.highest(rivals)[question]
    second = scored.highest(np.where(scored.places(rivals) == 0, -30, rivals))[question]
    lead = scores - np.where(rivals >= best, second, best)
    pieces = [log_odds.clip(low, high) - np.clip(0, low, high) for low, high in pairwise(KNOTS)]
    context = [np.log1p(scored.degree), scored.degree == 0, np.log1p(scored.known), np.ones(len(scored.sizes))]
    return np.column_stack([*pieces, scores, lead.clip(-8, 8), np.column_stack(context)[question]]).astype(np.float32)


@dataclass(frozen=True)
class Curve:
    weights: Array
    by_relation: Array  # [directed relations, 3]: log slope, offset, and log omissions relative to the usual

    def logits(self, inputs: Array, relations: Array) -> Array:
        return _logits(
            *map(torch.as_tensor, (self.weights, self.by_relation, inputs, relations.astype(np.int64)))
        ).numpy()

    def omissions(self, relations: Array) -> Array:
        return USUAL_OMISSIONS * np.exp(self.by_relation[relations, 2])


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
    rows, relation, label, weight = map(
        torch.as_tensor, (inputs.astype(np.float64), relations.astype(np.int64), labels, weights)
    )
    start = torch.zeros(rows.shape[1], dtype=rows.dtype)
    spread = torch.tensor(SPREAD, dtype=rows.dtype)
    start[:SCORE], start[SCORE:RISING] = slope, -0.8
    is_score = torch.arange(len(start)) == SCORE
    shapes = [(len(start),), (3,), (relation_count, 3)]
    steps = [torch.zeros(shape, dtype=rows.dtype, requires_grad=True) for shape in shapes]
    # Steps are scaled to the amount of data behind each parameter, or L-BFGS would crawl.
    own_scale = (1 + torch.bincount(relation, weight, relation_count).double() / 200).rsqrt()[:, None]
    shared_scale = (1 + weight.sum() / 200) ** -0.5
    optimiser = torch.optim.LBFGS(steps, max_iter=80, line_search_fn="strong_wolfe", tolerance_change=1e-4)

    def parameters() -> tuple[Tensor, Tensor, Tensor]:
        """The shared weights, those of each relation, and the log prior."""
        moved = steps[0] * shared_scale
        shared = steps[1] * shared_scale
        own = steps[2] * own_scale
        penalty = moved.square().sum() + (shared.square().sum() + own.square().sum()) / 2
        weights = start + moved
        if hiding_rate is not None:
            # A curve that could go flat would explain the plateau that only omissions should.
            weights = torch.where(is_score, LEAST_SLOPE + functional.softplus(weights, beta=5), weights)
        return weights, own * spread + shared * torch.tensor([0, 0, 1]), penalty

    def loss() -> Tensor:
        optimiser.zero_grad()
        shared, by_relation, penalty = parameters()
        chance = _logits(shared, by_relation, rows, relation).sigmoid()
        if hiding_rate is not None:
            ceiling = hiding_rate / (hiding_rate + USUAL_OMISSIONS * by_relation[:, 2].exp())
            chance = chance * ceiling.index_select(0, relation)
        value = penalty - (weight * (torch.where(label, chance, 1 - chance) + 1e-9).log()).sum()
        value.backward()
        return value

    if len(rows):
        optimiser.step(loss)
    return Curve(*(parameter.detach().numpy() for parameter in parameters()[:2]))


def _logits(weights: Tensor, by_relation: Tensor, inputs: Tensor, relations: Tensor) -> Tensor:
    own = by_relation.index_select(0, relations)
    inputs = inputs.double()
    rising = inputs[:, :RISING] @ functional.softplus(weights[:RISING], beta=5)
    return own[:, 0].exp() * rising + inputs[:, RISING:] @ weights[RISING:] + own[:, 1]
