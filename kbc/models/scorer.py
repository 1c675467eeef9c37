"""What every embedding model offers to the trainer and to its witness."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from kbc.data.facts import Array
from kbc.models.layers import EntityVectors

Batch = tuple[Array, ...]


class Scorer(nn.Module, ABC):
    """Relations are directed, so a question about heads is a question about the inverse's tails."""

    rate: float  # Adagrad's step size
    cost = 1  # numbers held for each score, which bounds how many are computed at once
    entities: EntityVectors

    @abstractmethod
    def score(self, subjects: Tensor, relation: Tensor, answers: Tensor) -> Tensor:
        """Vectors [B, d], one relation [1], and vectors [C, d] or [B, C, d] -> scores [B, C]."""

    @abstractmethod
    def batches(self, edges: Array, graph: Array, rng: np.random.Generator) -> Iterator[Batch]:
        """One epoch over `edges`, with wrong answers drawn from `graph`. Both hold directed rows."""

    @abstractmethod
    def loss(self, *batch: Tensor) -> Tensor: ...

    def tensor(self, values: Array | list[int]) -> Tensor:
        return torch.as_tensor(values, device=self.entities.table.weight.device)
