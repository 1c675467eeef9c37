"""The Neural Tensor Network and the two models that its paper compares it with."""

from collections.abc import Callable

import torch
from torch import Tensor

from kbc.models.layers import EntityVectors, Table
from kbc.models.margin import MarginScorer

Activation = Callable[[Tensor], Tensor]
DIMENSION = 50
SLICES = 3
HIDDEN = 200


class NeuralTensorNetwork(MarginScorer):
    """Equation 1: u · f(e1ᵀ T e2 + W [e1; e2] + b).

    Multiplying e1 into T first leaves a k x d matrix, so each further answer costs kd, not kd².
    """

    cost = SLICES

    def __init__(self, entities: EntityVectors, relations: int, activation: Activation) -> None:
        super().__init__()
        self.entities, self.activation = entities, activation
        d = entities.table.weight.shape[1]
        self.bilinear = Table(torch.randn(relations, d * SLICES * d) / d)
        self.linear = Table(torch.randn(relations, 2 * SLICES * d) / d)
        self.bias = Table(torch.zeros(relations, SLICES))
        self.output = Table(torch.ones(relations, SLICES))

    def prepare(self, subjects: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        bilinear, linear, bias, _ = weights
        d = subjects.shape[1]
        of_subject, of_answer = linear.view(2, SLICES, d)
        matrix = torch.addmm(of_answer.flatten(), subjects, bilinear.view(d, SLICES * d))
        return matrix.view(-1, SLICES, d), torch.addmm(bias, subjects, of_subject.T)

    def compare(self, prepared: tuple[Tensor, ...], answers: Tensor, weights: list[Tensor]) -> Tensor:
        matrix, offset = prepared
        if answers.dim() == 2:  # one product for the whole batch
            hidden = torch.addmm(offset.view(-1, 1), matrix.flatten(0, 1), answers.T).unflatten(0, offset.shape)
        else:
            hidden = (matrix[:, :, None] * answers[:, None]).sum(-1) + offset[..., None]
        return (weights[-1][:, None] * self.activation(hidden)).sum(1)  # from [B, k, C]


class SingleLayer(MarginScorer):
    """Equation 1 without the tensor."""

    rate = 0.05
    corruptions = 10  # each costs a whole hidden layer
    cost = HIDDEN

    def __init__(self, entities: EntityVectors, relations: int, activation: Activation) -> None:
        super().__init__()
        self.entities, self.activation = entities, activation
        d = entities.table.weight.shape[1]
        self.linear = Table(torch.randn(relations, 2 * HIDDEN * d) / d**0.5)
        self.bias = Table(torch.zeros(relations, HIDDEN))
        self.output = Table(torch.randn(relations, HIDDEN) / HIDDEN**0.5)

    def prepare(self, subjects: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        of_subject, of_answer = weights[0].view(2, -1, HIDDEN)
        return torch.addmm(weights[1], subjects, of_subject), of_answer

    def compare(self, prepared: tuple[Tensor, ...], answers: Tensor, weights: list[Tensor]) -> Tensor:
        offset, of_answer = prepared
        return self.activation(offset[:, None] + answers @ of_answer) @ weights[-1]


class Rescal(MarginScorer):
    """Tensor factorisation (Nickel et al., 2011): e1ᵀ R e2."""

    def __init__(self, entities: EntityVectors, relations: int) -> None:
        super().__init__()
        self.entities = entities
        d = entities.table.weight.shape[1]
        self.bilinear = Table(torch.randn(relations, d * d) / d)

    def prepare(self, subjects: Tensor, weights: list[Tensor]) -> tuple[Tensor, ...]:
        return (subjects @ weights[0].view(subjects.shape[1], -1),)

    def compare(self, prepared: tuple[Tensor, ...], answers: Tensor, weights: list[Tensor]) -> Tensor:
        return (prepared[0][:, None] @ answers.mT)[:, 0]
