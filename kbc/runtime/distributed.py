"""Under torchrun, processes share the work.

All run the same code on the same data. Where they meet a list of tasks, each does its share and receives the others'
results. A process without a team is a team of one, and so is a thread inside a task.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, TypeVar

from kbc.errors import KbcError

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = timedelta(hours=12)  # for a slow member; a dead one is noticed at once
ALONE = (0, 1)
_place = ContextVar("team", default=ALONE)


def launched_rank() -> int | None:
    """This process's number, if torchrun started it beside others."""
    launched = "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1
    return int(os.environ["RANK"]) if launched else None


def place() -> tuple[int, int]:
    """This member's rank, and the team's size."""
    return _place.get()


def leading() -> bool:
    return place()[0] == 0


@contextmanager
def joined() -> Iterator[None]:
    if launched_rank() is None:
        yield
        return
    from torch import distributed as torch_distributed

    if not torch_distributed.is_initialized():
        torch_distributed.init_process_group("gloo", timeout=PATIENCE)
    with _placed((torch_distributed.get_rank(), torch_distributed.get_world_size())):
        yield


def gathered(own: T) -> list[T]:
    """What each member passed, by rank."""
    if place() == ALONE:
        return [own]
    from torch import distributed as torch_distributed

    everyones: list[Any] = [None] * place()[1]
    with _losing_a_member():
        torch_distributed.all_gather_object(everyones, own)
    return everyones


def shared(work: Callable[[Sequence[T]], Iterable[R]], tasks: Sequence[T]) -> list[R]:
    """`work` maps this member's tasks to their results. Returns every task's, in order."""
    rank, size = place()
    with _placed(ALONE):
        own = list(work(tasks[rank::size]))
    shares = gathered(own)
    return [shares[i % size][i // size] for i in range(len(tasks))]


def once(work: Callable[[], R]) -> R:
    """The leader's result, for all."""
    if place() == ALONE:
        return work()
    from torch import distributed as torch_distributed

    result: list[Any] = [None]
    if leading():
        with _placed(ALONE):
            result[0] = work()
    with _losing_a_member():
        torch_distributed.broadcast_object_list(result)
    return result[0]


@contextmanager
def _placed(place: tuple[int, int]) -> Iterator[None]:
    token = _place.set(place)
    try:
        yield
    finally:
        _place.reset(token)


@contextmanager
def _losing_a_member() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise KbcError("Another process of this job has stopped. Nothing was written. Start the job again.") from error
