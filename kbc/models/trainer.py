"""The one training loop."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import torch
from torch import Tensor, nn

from kbc.models.devices import reproducibly
from kbc.models.layers import Table
from kbc.models.scorer import Batch

LBFGS_BATCHES = 64  # curvature is only meaningful over thousands of facts
LBFGS_ITERATIONS = 5

Loss = Callable[..., Tensor]


def train_epoch(model: nn.Module, loss: Loss, batches: Iterable[Batch], rate: float, optimiser: str) -> None:
    tables = [module for module in model.modules() if isinstance(module, Table)]
    device = tables[0].weight.device
    tensors = ([torch.as_tensor(part, device=device) for part in batch] for batch in batches)
    if optimiser == "lbfgs":
        while group := list(islice(tensors, LBFGS_BATCHES)):
            _lbfgs(model, loss, group)
        return
    with reproducibly(device):
        for batch in tensors:
            loss(*batch).backward()
            for table in tables:
                if gradient := table.take_gradient():
                    table.step(rate, *gradient)


def _lbfgs(model: nn.Module, loss: Loss, group: Sequence[list[Tensor]]) -> None:
    """A few iterations on one fixed minibatch, from a fresh history, as in the paper."""
    optimiser = torch.optim.LBFGS(model.parameters(), max_iter=LBFGS_ITERATIONS, line_search_fn="strong_wolfe")

    def total_loss() -> float:
        for parameter in model.parameters():
            parameter.grad = torch.zeros_like(parameter)
        total = 0.0
        for batch in group:
            value = loss(*batch)
            value.backward()
            total += value.item()
        return total

    optimiser.step(total_loss)
    model.zero_grad()
