"""Parameter tables with sparse gradients, and entity vectors as means of their rows (equations 3 to 5)."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

Gradient = tuple[Tensor, Tensor] | None  # the rows that a step touched, and their gradients


class Table(nn.Module):
    """A step touches few rows, so its cost does not grow with the graph."""

    squares: Tensor

    def __init__(self, initial: Tensor) -> None:
        super().__init__()
        self.weight = nn.Parameter(initial)
        self.register_buffer("squares", torch.zeros(len(initial)))

    def forward(self, rows: Tensor) -> Tensor:
        return functional.embedding(rows, self.weight, sparse=True)

    def take_gradient(self) -> Gradient:
        gradient, self.weight.grad = self.weight.grad, None
        return None if gradient is None else (gradient._indices()[0], gradient._values())

    @torch.no_grad()
    def step(self, rate: float, rows: Tensor, gradient: Tensor) -> None:
        """Adagrad with one accumulator a row. torch's own sorts every sparse gradient, which is slower."""
        self.squares.index_add_(0, rows, torch.linalg.vector_norm(gradient, dim=1) ** 2 / gradient.shape[1])
        self.weight.index_add_(0, rows, gradient.mul_((-rate * (self.squares[rows] + 1e-20).rsqrt())[:, None]))


def bags(tokens: Iterable[Sequence[str]], vocabulary: Sequence[str]) -> csr_array:
    """[entities, vocabulary]. Unknown tokens are left out, so unseen names keep what is known of them."""
    ids = {token: i for i, token in enumerate(vocabulary)}
    rows = [[ids[token] for token in name if token in ids] for name in tokens]
    starts = np.cumsum([0, *map(len, rows)])
    flat = np.array([i for row in rows for i in row], np.int64)
    return csr_array((np.ones(len(flat), np.float32), flat, starts), shape=(len(rows), len(vocabulary)))


class EntityVectors(nn.Module):
    starts: Tensor
    tokens: Tensor

    def __init__(self, bags: csr_array, initial: Tensor) -> None:
        super().__init__()
        self.table = Table(initial)
        self.one_each = bool(np.diff(bags.indptr).max() <= 1)
        self.register_buffer("starts", torch.as_tensor(bags.indptr).long(), persistent=False)
        self.register_buffer("tokens", torch.as_tensor(bags.indices).long(), persistent=False)

    def forward(self, entities: Tensor) -> Tensor:
        """[n] -> [n, d]; zero for an entity with no known token."""
        first = self.starts[entities]
        lengths = self.starts[entities + 1] - first
        if self.one_each and lengths.all():
            return self.table(self.tokens[first])
        owner = torch.repeat_interleave(lengths)
        position = (first - lengths.cumsum(0) + lengths)[owner] + torch.arange(len(owner), device=owner.device)
        distinct, local = self.tokens[position].unique(return_inverse=True)
        rows = self.table(distinct).index_select(0, local)
        # Faster backwards than embedding_bag, which sorts.
        return rows.new_zeros(len(entities), rows.shape[1]).index_add_(0, owner, rows) / lengths.clamp(min=1)[:, None]
