"""Writing in transactions of bounded size, so that a server which allows them 250 MiB in all takes any run."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np

from kbc.cypher.facts import RELATION_TYPES
from kbc.data.facts import Array
from kbc.errors import KbcError
from kbc.graph.connection import Connection, Run
from kbc.runtime import progress
from kbc.runtime.pools import pooled

# Costs are in elements: one is a small node or edge.
CHARACTERS = 200  # of text, for each element
TYPE = 50  # the first edge of a type in a batch
BATCH = 10_000
PAGE = 200_000  # ids that are read at once


def cost_of(*texts: str) -> int:
    return 1 + sum(map(len, texts)) // CHARACTERS


def type_ranks(graph: Connection) -> dict[str, int]:
    """The edge types that are in use, in the order in which the database got them.

    A busy node keeps a chain of its types in that order, and a transaction loads the chain up to each type that it
    changes. So edges of thousands of types are deleted first type first, and created last type first.
    """
    return {name: rank for rank, (name,) in enumerate(graph.read(RELATION_TYPES))}


def costs_by_type(types: Array) -> Array:
    """Of edges that are sorted by the numbers of their types."""
    return np.where(np.diff(types, prepend=-1) == 0, 1, TYPE)


def split[Items: Any](items: Items, budget: int, costs: Iterable[float] | None = None) -> list[Items]:
    """In order. A batch passes the budget by less than its last item's cost."""
    own = np.ones(len(items)) if costs is None else np.fromiter(costs, float, len(items))
    starts = np.flatnonzero(np.diff((np.cumsum(own) - own) // budget, prepend=-1)).tolist()
    return [items[start:end] for start, end in pairwise([*starts, len(items)])]


def write[Items: Any, R](
    graph: Connection, description: str, work: Callable[[Items, Run], R], batches: Sequence[Items], writers: int = 1
) -> list[R]:
    """A transaction for each batch, and its result."""
    written = _Writer(graph, work, writers == 1).write
    if writers > 1:
        results = pooled(description, written, batches, writers)
    else:
        results = list(map(written, progress.track(description, batches) if len(batches) > 1 else batches))
    return [result for own in results for result in own]


def drain(
    graph: Connection,
    description: str,
    find: str,
    change: str | Callable[[list[int], Run], object],
    /,
    **parameters: object,
) -> None:
    """Apply `change` to the $ids of all that `find` finds, until it finds nothing.

    `find` returns lists of ids, each with lists of their costs, $page in all; the first edge of a type costs
    $type_cost. An id may pass to another element between two transactions, so `change` tests each again.
    """
    work = (lambda batch, run: run(change, ids=batch, **parameters)) if isinstance(change, str) else change
    while groups := [group for group in graph.read(find, page=PAGE, type_cost=TYPE, **parameters) if group[0]]:
        ids, costs = ([item for group in groups for item in group[column]] for column in (0, 1))
        write(graph, description, work, split(ids, BATCH, costs))
        if len(ids) < PAGE:
            break


class _TooLargeError(Exception):
    pass


@dataclass
class _Writer[Items: Any, R]:
    """Costs cannot foresee what users have added to an element, so a batch that fails is halved."""

    graph: Connection
    work: Callable[[Items, Run], R]
    alone: bool  # then no failure is a deadlock, and later batches are halved too
    most: float = math.inf

    def write(self, batch: Items) -> list[R]:
        if len(batch) <= self.most:
            try:
                return [self._attempt(batch)]
            except _TooLargeError:
                self.most = len(batch) - 1 if self.alone else self.most
        middle = len(batch) // 2
        return self.write(batch[:middle]) + self.write(batch[middle:])

    def _attempt(self, batch: Items) -> R:
        attempts = count()

        def work(run: Run) -> R:
            if next(attempts) and len(batch) > 1:
                raise _TooLargeError  # the driver would go on repeating it whole
            return self.work(batch, run)

        try:
            return self.graph.writing(work)
        except KbcError as error:
            if len(batch) > 1 and "Memory" in (getattr(error.__cause__, "code", None) or ""):
                raise _TooLargeError from error
            raise
