"""The NTN paper's training objective (equation 2), shared by its three models."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from kbc.data.facts import Array, split_by_relation
from kbc.models.layers import Table
from kbc.models.scorer import Batch, Scorer

BATCH = 512
HARD = 1 / 8  # share of the corruptions that are other values of the same relation
L2 = 1e-4


def relation_batches(edges: Array, rng: np.random.Generator) -> Iterator[tuple[Array, Array, Array]]:
    """Subjects, their one relation, whose parameters are then read once, and answers."""
    groups = split_by_relation(edges[rng.permutation(len(edges))])
    chunks = [chunk for rows in groups for chunk in np.array_split(rows, -(-len(rows) // BATCH))]
    for i in rng.permutation(len(chunks)):
        yield chunks[i][:, 0], chunks[i][:1, 1], chunks[i][:, 2]


class MarginScorer(Scorer):
    rate = 0.1
    corruptions = 64  # C in the paper; a batch shares them, so that they are scored by one product

    def batches(self, edges: Array, graph: Array, rng: np.random.Generator) -> Iterator[Batch]:
        entities = np.flatnonzero(np.bincount(graph[:, 0]))
        values = {int(rows[0, 1]): np.unique(rows[:, 2]) for rows in split_by_relation(graph)}
        for subjects, relation, answers in relation_batches(edges, rng):
            # Random entities teach what kind of thing an answer is; other values teach which one.
            hard = round(HARD * self.corruptions)
            wrong = [rng.choice(entities, self.corruptions - hard), rng.choice(values[relation[0]], hard)]
            yield subjects, relation, answers, np.concatenate(wrong)

    def loss(self, *batch: Tensor) -> Tensor:
        subjects, relation, answers, wrong = batch
        vectors = self.entities(torch.cat([subjects, answers, wrong]))
        subject, answer, corrupted = vectors.split([len(subjects), len(answers), len(wrong)])
        weights = self.weights(relation)
        prepared = self.prepare(subject, weights)
        right = self.compare(prepared, answer[:, None], weights)
        hinge = (1 - right + self.compare(prepared, corrupted, weights)).relu() * (answers[:, None] != wrong)
        penalty = sum(w.square().sum() for w in weights) + vectors.square().sum() / len(subjects)
        return (hinge.mean() + L2 * penalty) * (len(subjects) / BATCH)

    def score(self, subjects: Tensor, relation: Tensor, answers: Tensor) -> Tensor:
        weights = self.weights(relation)
        return self.compare(self.prepare(subjects, weights), answers, weights)

    def weights(self, relation: Tensor) -> list[Tensor]:
        """The relation's row of each table, in the order in which the model declares them."""
        return [table(relation)[0] for table in self.children() if isinstance(table, Table)]

    @abstractmethod
    def prepare(self, subjects: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        """All that depends on the subject alone, computed once for every answer."""

    @abstractmethod
    def compare(self, prepared: tuple[Tensor, ...], answers: Tensor, weights: list[Tensor]) -> Tensor:
        """Scores [B, C] for answers [C, d] or [B, C, d]."""
