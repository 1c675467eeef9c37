"""A small neural network that scores candidates, and its training."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kbc.data.facts import Array
from kbc.ranking.loss import Labels, softmax_gradient
from kbc.runtime import progress
from kbc.runtime.kernels import kernel
from kbc.runtime.threads import on_one_core

OWN_WEIGHTS = 10  # training questions from which a relation gets weights of its own
LINEAR_SCALE = 0.1  # those of its linear part move this much slower than the rest
DROPOUT_PATTERNS = 512
WARM_UP = 0.05  # share of the steps
PATH_STEPS = 64  # of integrated gradients


class Inputs(NamedTuple):
    """Q questions, each with a run of candidate rows."""

    rows: Array  # [N, F], standardised
    prior: Array  # [N], the score that the network corrects
    context: Array  # [Q, K], standardised
    relations: Array  # [Q]
    sizes: Array  # [Q]

    @property
    def question(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)


class Schedule(NamedTuple):
    widths: tuple[int, ...]  # of the hidden layers
    steps: int
    batch: int  # questions
    rate: float
    decay: float
    dropout: float


@dataclass(frozen=True)
class Network:
    """A perceptron over a candidate's features, plus a linear part for each relation.

    The relation and the question's context scale and shift the first layer (FiLM; Perez et al., 2018).
    """

    values: Array  # all weights in one vector, which makes a step of Adam a few operations
    shapes: list[list[int]]
    relation_rows: Array  # each directed relation's row of weights; the rare ones share row 0

    @classmethod
    def fit(cls, inputs: Inputs, labels: Labels, schedule: Schedule, relations: int, seed: int) -> Network:
        rng = np.random.default_rng(seed)
        own = np.bincount(inputs.relations, minlength=relations) >= OWN_WEIGHTS
        weights = _initial_weights(inputs, schedule.widths, 1 + int(own.sum()), rng)
        values = np.concatenate([part.ravel() for part in weights], dtype=np.float32)
        network = cls(values, [list(part.shape) for part in weights], own.cumsum() * own)
        with on_one_core():
            network._train(inputs, labels, schedule, rng)
        return network

    def score(self, inputs: Inputs) -> Array:
        scores = self._forward(self._weights, torch.from_numpy(inputs.rows), inputs, inputs.question)
        return inputs.prior + scores.numpy()

    def attributions(self, inputs: Inputs) -> Array:
        """[N, F]: integrated gradients from the average candidate (Sundararajan et al., 2017)."""
        question = np.tile(inputs.question, PATH_STEPS)
        shares = (torch.arange(PATH_STEPS) + 0.5) / PATH_STEPS
        path = (shares[:, None, None] * torch.from_numpy(inputs.rows)).requires_grad_()
        total = self._forward(self._weights, path.flatten(0, 1), inputs, question).sum()
        return torch.autograd.grad(total, path)[0].mean(0).numpy() * inputs.rows

    @cached_property
    def _weights(self) -> list[Tensor]:
        """Views of `values`."""
        parts = torch.from_numpy(self.values).split([int(np.prod(shape)) for shape in self.shapes])
        return [part.view(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def _forward(self, weights: list[Tensor], rows: Tensor, inputs: Inputs, question: Array) -> Tensor:
        of_context, of_relation, linear, first, *layers = weights
        own, owner = torch.from_numpy(self.relation_rows[inputs.relations]), torch.from_numpy(question)
        shift, scale = torch.addmm(
            of_relation.index_select(0, own), torch.from_numpy(inputs.context), of_context
        ).chunk(2, 1)
        hidden = torch.addcmul(shift.index_select(0, owner), rows @ first, (1 + scale / 2).index_select(0, owner))
        for matrix, bias in zip(layers[::2], layers[1::2], strict=True):
            hidden = torch.addmm(bias, functional.silu(hidden), matrix)
        # One product for all the relations present costs less than copying a row of slopes for each candidate.
        present, place = own.unique(return_inverse=True)
        sloped = (rows @ linear.index_select(0, present).T).gather(1, place[owner, None])
        return (hidden + LINEAR_SCALE * sloped)[:, 0]

    def _train(self, inputs: Inputs, labels: Labels, schedule: Schedule, rng: np.random.Generator) -> None:
        """AdamW. torch.optim is not used because importing it takes longer than this training."""
        values = torch.from_numpy(self.values)
        weights = [part.detach().requires_grad_() for part in self._weights]
        mean, square = torch.zeros_like(values), torch.zeros_like(values)
        batches = _batches(inputs, labels, schedule, rng)
        for step in progress.track("Training the ranker", range(schedule.steps)):
            batch, (right, hidden) = next(batches)
            scores = self._forward(weights, torch.from_numpy(batch.rows), batch, batch.question)
            slope = softmax_gradient(scores.detach().numpy() + batch.prior, batch.sizes, right, hidden)
            gradients = torch.autograd.grad(scores @ torch.from_numpy(slope), weights)
            gradient = torch.cat([part.flatten() for part in gradients])
            rate = schedule.rate * min((step + 1) / (WARM_UP * schedule.steps), 1 - step / schedule.steps)
            mean.lerp_(gradient, 0.1 / (1 - 0.9 ** (step + 1)))
            square.lerp_(gradient.square_(), 0.01 / (1 - 0.99 ** (step + 1)))
            values.mul_(1 - rate * schedule.decay).addcdiv_(mean, square.add(1e-12).sqrt_(), value=-rate)


def _batches(
    inputs: Inputs, labels: Labels, schedule: Schedule, rng: np.random.Generator
) -> Iterator[tuple[Inputs, Labels]]:
    """Without end. Dropout takes the same features from all candidates of a question."""
    starts, questions = inputs.sizes.cumsum() - inputs.sizes, len(inputs.sizes)
    kept = rng.random((DROPOUT_PATTERNS, inputs.rows.shape[1])) >= schedule.dropout
    patterns = kept / np.float32(1 - schedule.dropout)
    while True:
        for batch in np.array_split(rng.permutation(questions), -(-questions // schedule.batch)):
            sizes = inputs.sizes[batch]
            rows = np.arange(sizes.sum()) + np.repeat(starts[batch] - sizes.cumsum() + sizes, sizes)
            features = _gathered(
                inputs.rows, rows, patterns, rng.integers(DROPOUT_PATTERNS, size=len(batch)).repeat(sizes)
            )
            own = Inputs(features, inputs.prior[rows], inputs.context[batch], inputs.relations[batch], sizes)
            yield own, Labels(labels.right[rows], labels.hidden[batch])


@kernel
def _gathered(features: Array, rows: Array, patterns: Array, chosen: Array) -> Array:
    found = np.empty((len(rows), features.shape[1]), np.float32)
    for i in range(len(rows)):
        own, pattern = features[rows[i]], patterns[chosen[i]]
        for j in range(len(own)):
            found[i, j] = own[j] * pattern[j]
    return found


def _initial_weights(inputs: Inputs, widths: tuple[int, ...], relations: int, rng: np.random.Generator) -> list[Array]:
    """In the order that `_forward` takes them. The output starts at zero, so the first scores are the prior."""

    def drawn(rows: int, columns: int) -> Array:
        return rng.uniform(-1, 1, (rows, columns)) / np.sqrt(rows)

    features, width = inputs.rows.shape[1], widths[0]
    weights = [
        drawn(inputs.context.shape[1], 2 * width),
        np.zeros((relations, 2 * width)),
        np.zeros((relations, features)),
    ]
    weights.append(drawn(features, width))
    for before, after in pairwise(widths):
        weights += [drawn(before, after), np.zeros(after)]
    return [*weights, np.zeros((widths[-1], 1)), np.zeros(1)]
