"""Run work that releases the GIL on every core, and on every process of a team."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

import torch

from kbc import progress, team

T = TypeVar("T")
R = TypeVar("R")


def in_threads(description: str, work: Callable[[T], R], items: Sequence[T], most: int | None = None) -> list[R]:
    """Results in order, from at most `most` threads. A single item gets all the cores, and the whole team."""
    if len(items) < 2:
        return [work(item) for item in items]
    return team.shared(lambda own: _mapped(description, work, own, most), items)


@contextmanager
def on_one_core() -> Iterator[None]:
    """For many small torch steps: threads gain nothing on them, and crawl when the machine is busy."""
    cores = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(cores)


def _mapped(description: str, work: Callable[[T], R], items: Sequence[T], most: int | None) -> list[R]:
    """The threads divide torch's cores, or they would fight over them."""
    cores, abandoned, results = torch.get_num_threads(), threading.Event(), []
    threads = min(cores, len(items), most or cores)
    if threads < 2:
        return [work(item) for item in progress.track(description, items)]

    def stop_if_abandoned(_: int) -> None:
        if abandoned.is_set():
            raise CancelledError

    def listener(_: str, __: int | None) -> AbstractContextManager[progress.Advance]:
        return nullcontext(stop_if_abandoned)

    def task(item: T) -> R:
        torch.get_num_threads()  # a thread's first call resets the number
        torch.set_num_threads(cores // threads)
        # Ctrl-C reaches the main thread only, so the others look whenever they report progress.
        with progress.reporting_to(listener):
            return work(item)

    pool = ThreadPoolExecutor(threads)
    try:
        with progress.stage(description, len(items)) as advance:
            for result in pool.map(task, items):
                results.append(result)
                advance(1)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)
    return results
