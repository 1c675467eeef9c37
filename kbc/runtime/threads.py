"""The one way to run numeric work on every core: in threads, as compiled loops and torch release the GIL."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch

from kbc.runtime import progress
from kbc.runtime.pools import pooled


def in_threads[T, R](description: str, work: Callable[[T], R], items: Sequence[T], most: int | None = None) -> list[R]:
    """Results in order, from at most `most` threads. They divide torch's cores, so a single item gets them all."""
    cores = torch.get_num_threads()
    threads = min(cores, len(items), most or cores)
    if threads < 2:
        return [work(item) for item in progress.track(description, items)]

    def task(item: T) -> R:
        torch.get_num_threads()  # a thread's first call resets the number
        torch.set_num_threads(cores // threads)
        return work(item)

    try:
        return pooled(description, task, items, threads)
    finally:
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
