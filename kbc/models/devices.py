"""Where torch runs. A GPU that nobody asked for by name is used only while it works."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import torch

from kbc.errors import KbcError
from kbc.settings import Settings


@cache
def choose_device(name: str | None) -> torch.device:
    # Under torchrun, the processes of one machine take its cards in turn.
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    wanted = name or (f"cuda:{int(os.environ.get('LOCAL_RANK', 0)) % cards}" if cards else "cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # which `reproducibly` needs
    try:
        # A card that torch was not built for holds tensors, and fails at its first kernel.
        (torch.ones(2, 2, device=wanted) @ torch.ones(2, device=wanted)).sum().item()
    except (RuntimeError, AssertionError, ImportError) as error:
        if name:
            raise KbcError(f"The device {name!r} cannot be used on this machine. Try --device cpu.") from error
        return torch.device("cpu")
    return torch.device(wanted)


def falling_back[R](work: Callable[[Settings], R], settings: Settings) -> R:
    """Start again on the CPU if the GPU runs out of memory."""
    try:
        return work(settings)
    except torch.OutOfMemoryError as error:
        if settings.device:
            raise KbcError(f"The device {settings.device!r} ran out of memory. Try --device cpu.") from error
    return work(replace(settings, device="cpu"))


@contextmanager
def reproducibly(device: torch.device) -> Iterator[None]:
    """On a GPU, `index_add` sums in a changing order unless it is told not to, and a seed would settle nothing."""
    switched = device.type != "cpu" and not torch.are_deterministic_algorithms_enabled()
    if switched:
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        if switched:
            torch.use_deterministic_algorithms(False)


def in_bfloat16(device: torch.device) -> torch.autocast:
    """Four times faster than float32 where the hardware has it, and far slower where it would be emulated."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
