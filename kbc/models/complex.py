"""ComplEx with N3 and reciprocal relations (Lacroix et al., 2018) and relation prediction (Chen et al., 2021)."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kbc.data.facts import Array
from kbc.models.devices import in_bfloat16
from kbc.models.layers import EntityVectors, Table
from kbc.models.scorer import Batch, Scorer

BATCH = 1024
SAMPLED = 768

INITIAL_SCALE = 1e-3
DROPOUT = 0.3
DROPOUT_PATTERNS = 4096


class ComplEx(Scorer):
    """A vector holds its real parts, then its imaginary parts."""

    rate = 0.2
    n3 = 0.007

    def __init__(self, entities: EntityVectors, relations: int) -> None:
        super().__init__()
        self.entities = entities
        self.relations = Table(torch.randn(relations, entities.table.weight.shape[1]) * INITIAL_SCALE)
        # Naming the relation between two entities only teaches something when there are many.
        self.relation_weight = min(relations / 200, 2.0)

    def score(self, subjects: Tensor, relation: Tensor, answers: Tensor) -> Tensor:
        return (self.query(subjects, self.relations(relation), relation)[:, None] @ answers.mT)[:, 0]

    def query(self, subjects: Tensor, relation_vectors: Tensor, relations: Tensor) -> Tensor:
        return _product(subjects, relation_vectors)

    def training_query(self, subjects: Tensor, relation_vectors: Tensor, relations: Tensor) -> Tensor:
        return self.query(subjects, relation_vectors, relations)

    def batches(self, edges: Array, graph: Array, rng: np.random.Generator) -> Iterator[Batch]:
        """The softmax runs over a batch's own answers and a random sample, corrected for being sampled."""
        size = int(np.clip(len(graph) // 64, 128, BATCH))
        frequency = np.bincount(graph[:, 2]) / len(graph)
        entities = np.flatnonzero(frequency)
        missed = (1 - frequency) ** size * (1 - 1 / len(entities)) ** SAMPLED
        correction = -np.log(1 - missed).astype(np.float32)
        for rows in np.array_split(edges[rng.permutation(len(edges))], -(-len(edges) // size)):
            drawn = np.concatenate([rows[:, 2], rng.choice(entities, SAMPLED)])
            # Padding to a few sizes lets the matrix library reuse its compiled kernels.
            candidates, position = np.unique(drawn, return_inverse=True)
            padding = -len(candidates) % 64
            offsets = np.pad(correction[candidates], (0, padding), constant_values=-1e4)
            candidates = np.pad(candidates, (0, padding), mode="edge")
            yield rows[:, 0], rows[:, 1].astype(np.int64), position[: len(rows)], candidates, offsets

    def loss(self, *batch: Tensor) -> Tensor:
        subjects, relations, position, candidates, correction = batch
        subject, candidate = self.entities(torch.cat([subjects, candidates])).split([len(subjects), len(candidates)])
        every_relation = self.relations(torch.arange(len(self.relations.weight), device=subjects.device))
        relation = every_relation.index_select(0, relations)
        answer = candidate.index_select(0, position)
        with in_bfloat16(subjects.device):
            answer_scores = functional.linear(self.training_query(subject, relation, relations), candidate, correction)
            relation_scores = _product(subject, answer, conjugate=True) @ every_relation.T
        loss = functional.cross_entropy(answer_scores, position).float()
        loss = loss + self.relation_weight * functional.cross_entropy(relation_scores, relations).float()
        return loss + self.n3 * sum(_CubedModuli.apply(x) for x in (subject, relation, answer)) / len(subjects)


class OffsetComplEx(ComplEx):
    """Adds a vector for each relation's usual answers, and dropout.

    It generalises better and memorises worse than ComplEx, which suits an ensemble whose rules do the remembering.
    """

    n3 = 0.03

    def __init__(self, entities: EntityVectors, relations: int) -> None:
        super().__init__(entities, relations)
        self.offsets = Table(torch.zeros_like(self.relations.weight))
        self.relation_weight = 0.2
        # Choosing among fixed patterns costs a fraction of drawing new ones.
        kept = torch.rand(DROPOUT_PATTERNS, self.relations.weight.shape[1]) > DROPOUT
        self.patterns = nn.Buffer(kept / (1 - DROPOUT), persistent=False)
        self.rng = np.random.default_rng(torch.initial_seed())

    def query(self, subjects: Tensor, relation_vectors: Tensor, relations: Tensor) -> Tensor:
        return _product(subjects, relation_vectors) + self.offsets(relations)

    def training_query(self, subjects: Tensor, relation_vectors: Tensor, relations: Tensor) -> Tensor:
        patterns = self.patterns.index_select(0, self.tensor(self.rng.integers(DROPOUT_PATTERNS, size=len(subjects))))
        return self.query(subjects, relation_vectors, relations) * patterns


class _CubedModuli(torch.autograd.Function):
    """Σ|z|³. Its gradient, 3|z|z, takes one pass where autograd's takes six."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, vectors: Tensor) -> Tensor:
        real, imaginary = vectors.chunk(2, dim=1)
        squares = torch.addcmul(real * real, imaginary, imaginary)
        moduli = squares.sqrt()
        context.save_for_backward(vectors, moduli)
        return squares.flatten() @ moduli.flatten()

    @staticmethod
    def backward(context: torch.autograd.function.BackwardCFunction, *gradients: Tensor) -> Tensor:
        vectors, moduli = context.saved_tensors  # type: ignore[misc]
        return (vectors.view(len(vectors), 2, -1) * (3 * gradients[0] * moduli)[:, None]).flatten(1)


def _product(left: Tensor, right: Tensor, conjugate: bool = False) -> Tensor:
    (a, b), (c, d) = left.chunk(2, dim=-1), right.chunk(2, dim=-1)
    sign = -1 if conjugate else 1
    return torch.cat([torch.addcmul(a * c, b, d, value=-sign), torch.addcmul(a * d, b, c, value=sign)], dim=-1)
