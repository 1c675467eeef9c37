"""The one way to share work among processes, under torchrun.

The first process runs the command. The others wait for lists of whole tasks, such as masks or shards, do their share
and send the results back.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any

from kbc.errors import KbcError

PATIENCE = timedelta(hours=12)  # for a slow process; a dead one is noticed at once
_has_workers = ContextVar("has_workers", default=False)


def launched_rank() -> int | None:
    """This process's number, if torchrun started it beside others."""
    launched = "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1
    return int(os.environ["RANK"]) if launched else None


def job[R](work: Callable[[], R]) -> R:
    """The first process does `work`, with the others' help wherever it calls `in_processes`. All get its result."""
    if (rank := launched_rank()) is None:
        return work()
    from torch import distributed

    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=PATIENCE)
    if rank:
        while (message := _broadcast(None))[0] == "share":
            _gather(message[1](rank))
        return message[1]
    with _workers(True):
        result = work()
    return _broadcast(("result", result))[1]


def in_processes[T, R](
    description: str, work: Callable[[T], R], items: Sequence[T], most: int | None = None
) -> list[R]:
    """As `in_threads`, and also on the job's other processes. `work`, the items and the results must pickle."""
    size = int(os.environ["WORLD_SIZE"]) if _has_workers.get() and len(items) > 1 else 1
    share = partial(_share, description, work, items, most, size)
    if size == 1:
        return share(0)
    _broadcast(("share", share))
    with _workers(False):
        shares = _gather(share(0))
    return [shares[i % size][i // size] for i in range(len(items))]


def _share[T, R](
    description: str, work: Callable[[T], R], items: Sequence[T], most: int | None, size: int, rank: int
) -> list[R]:
    from kbc.runtime.threads import in_threads

    return in_threads(description, work, items[rank::size], most)


def _broadcast(message: object) -> Any:
    from torch import distributed

    box = [message]
    with _losing_a_process():
        distributed.broadcast_object_list(box)
    return box[0]


def _gather(own: object) -> list[Any]:
    """In the first process, what each one passed."""
    from torch import distributed

    shares: list[Any] = [None] * distributed.get_world_size()
    with _losing_a_process():
        distributed.gather_object(own, None if distributed.get_rank() else shares)
    return shares


@contextmanager
def _workers(present: bool) -> Iterator[None]:
    token = _has_workers.set(present)
    try:
        yield
    finally:
        _has_workers.reset(token)


@contextmanager
def _losing_a_process() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise KbcError("Another process of this job has stopped. Nothing was written. Start the job again.") from error
