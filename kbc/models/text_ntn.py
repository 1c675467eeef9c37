"""NTN over a frozen text encoder, trained with a softmax over sampled entities."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn import functional

from kbc.data.facts import Array
from kbc.models.devices import in_bfloat16
from kbc.models.layers import EntityVectors, Table
from kbc.models.margin import relation_batches
from kbc.models.ntn import Activation, NeuralTensorNetwork
from kbc.models.scorer import Batch

SLICES = 2
SAMPLED = (64, 512)  # entities: as many as a batch has facts, within these bounds
SHARPNESS = 24.0  # the output weights start at this in sum: the inverse of the softmax's temperature
PARAMETERS = 12_000_000  # in all relations' tensors, which sets their rank
RANKS = (8, 128)
TENSOR_SCALE, LINEAR_SCALE, NAME_SCALE = 0.1, 0.1, 0.5  # these weights move slower than Adagrad's one rate


class TextVectors(EntityVectors):
    """The encoder's vector where there is a text, and otherwise the mean of the name's units, as in the paper."""

    def __init__(self, bags: csr_array, initial: Tensor, encoded: Array, rows: Array) -> None:
        """`rows` gives each entity's row of `encoded`, or -1."""
        super().__init__(bags, initial)
        self.encoded = nn.Buffer(functional.pad(torch.tensor(encoded).float(), (0, 0, 1, 0)), persistent=False)
        self.rows = nn.Buffer(torch.as_tensor(rows + 1), persistent=False)

    def forward(self, entities: Tensor) -> Tensor:
        vectors = self.encoded.index_select(0, self.rows[entities])
        return functional.normalize(vectors + NAME_SCALE * super().forward(entities)) if len(self.tokens) else vectors


class TextNTN(NeuralTensorNetwork):
    """Equation 1, with each slice of T the identity plus a matrix of low rank.

    Untrained, it ranks by the encoder's own similarity. Full slices would need d² numbers each, too many to learn.
    """

    cost = SLICES

    def __init__(self, entities: TextVectors, relations: int, activation: Activation) -> None:
        nn.Module.__init__(self)
        self.entities, self.activation = entities, activation
        d = entities.table.weight.shape[1]
        rank = int(np.clip(PARAMETERS // (relations * d * (1 + SLICES)), *RANKS))
        self.down = Table(torch.randn(relations, d * rank) / rank**0.5 / TENSOR_SCALE / 2)
        self.up = Table(torch.randn(relations, rank * SLICES * d) / d**0.5)
        self.linear = Table(torch.zeros(relations, 2 * SLICES * d))
        self.bias = Table(torch.linspace(-0.5, 0, SLICES).repeat(relations, 1))
        self.output = Table(torch.full((relations, SLICES), SHARPNESS / SLICES))

    def prepare(self, subjects: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        down, up, linear, bias, _ = weights
        d = subjects.shape[1]
        of_subject, of_answer = (LINEAR_SCALE * linear).view(2, SLICES, d)
        moved = torch.addmm(
            of_answer.flatten(), subjects @ down.view(d, -1), up.view(-1, SLICES * d), alpha=TENSOR_SCALE**2
        )
        return moved.view(-1, SLICES, d) + subjects[:, None], torch.addmm(bias, subjects, of_subject.T)

    def batches(self, edges: Array, graph: Array, rng: np.random.Generator) -> Iterator[Batch]:
        """The wrong answers are the batch's other answers and a random sample."""
        entities = np.flatnonzero(np.bincount(graph[:, [0, 2]].ravel()))
        for subjects, relation, answers in relation_batches(edges, rng):
            drawn = np.concatenate([answers, rng.choice(entities, np.clip(len(answers), *SAMPLED))])
            candidates, position = np.unique(drawn, return_inverse=True)
            yield subjects, relation, position[: len(answers)], candidates

    def loss(self, *batch: Tensor) -> Tensor:
        subjects, relation, position, candidates = batch
        subject, candidate = self.entities(torch.cat([subjects, candidates])).split([len(subjects), len(candidates)])
        weights = self.weights(relation)
        with in_bfloat16(subjects.device):
            prepared = self.prepare(subject, weights)
            scores = self.compare(prepared, candidate, weights).float()
        # A subject is the nearest entity to itself, and would be every question's hardest wrong answer for nothing.
        itself = (subjects[:, None] == candidates) & (subjects != candidates[position])[:, None]
        return functional.cross_entropy(scores.masked_fill(itself, -1e4), position, reduction="sum") / 512
