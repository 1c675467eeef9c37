"""The one training loop."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

import torch
from torch import Tensor, nn

from kbc.errors import KbcError
from kbc.models.layers import Gradient, Table
from kbc.models.scorer import Batch
from kbc.runtime import distributed

LBFGS_BATCHES = 64  # curvature is only meaningful over thousands of facts
LBFGS_ITERATIONS = 5

Loss = Callable[..., Tensor]


def choose_device(name: str | None) -> torch.device:
    try:
        # Under torchrun, the processes of one machine take its cards in turn.
        cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
        device = torch.device(name or (f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % cards}" if cards else "cpu"))
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise KbcError(f"The device {name!r} cannot be used on this machine. Try --device cpu.") from error
    return device


def train_epoch(model: nn.Module, loss: Loss, batches: Iterable[Batch], rate: float, optimiser: str) -> None:
    tables = [module for module in model.modules() if isinstance(module, Table)]
    device = tables[0].weight.device
    tensors = ([torch.as_tensor(part, device=device) for part in batch] for batch in batches)
    if optimiser == "lbfgs":
        while group := list(islice(tensors, LBFGS_BATCHES)):
            _lbfgs(model, loss, group)
        return
    # In a team each member takes one batch, and all apply every gradient, so their weights stay the same.
    rank, size = distributed.place()
    while group := list(islice(tensors, size)):
        if rank < len(group):
            loss(*group[rank]).backward()
        for gradients in _everyones([table.take_gradient() for table in tables], device):
            for table, gradient in zip(tables, gradients, strict=True):
                if gradient:
                    table.step(rate, *gradient)


def _everyones(own: list[Gradient], device: torch.device) -> list[list[Gradient]]:
    if distributed.place() == distributed.ALONE:
        return [own]
    shares = distributed.gathered([pair and [part.cpu().numpy() for part in pair] for pair in own])
    moved = partial(torch.as_tensor, device=device)
    return [[(moved(pair[0]), moved(pair[1])) if pair else None for pair in share] for share in shares]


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
