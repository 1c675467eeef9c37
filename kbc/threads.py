"""Run work that releases the GIL on every core."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from kbc import progress

T = TypeVar("T")
R = TypeVar("R")


def in_threads(description: str, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Results in order. Each thread runs torch on one core, or they would fight over them."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        with progress.stage(description, len(items)) as advance:
            for result in pool.map(work, items):
                advance(1)
                yield result
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


@contextmanager
def on_one_core() -> Iterator[None]:
    """For many small torch steps: threads gain nothing on them, and crawl when the machine is busy."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(cores)
