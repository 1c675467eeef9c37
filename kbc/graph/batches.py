"""Writing in transactions of bounded size, so that a server which allows them 250 MiB in all takes any run."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from kbc.data.facts import Array
from kbc.errors import KbcError
from kbc.graph.connection import Connection, Run
from kbc.runtime import progress
from kbc.runtime.pools import pooled

R = TypeVar("R")
Items = TypeVar("Items", bound=Any)  # a list or an array

# Costs are in elements: one is a small node or edge.
CHARACTERS = 200  # of text, for each element
TYPE = 50  # the first edge of a type in a batch
BATCH = 10_000
PAGE = 200_000  # ids that are read at once


def cost_of(*texts: str) -> int:
    return 1 + sum(map(len, texts)) // CHARACTERS


def costs_by_type(types: Sequence[str] | Array) -> Array:
    """Of edges that are sorted by type."""
    numbers = np.asarray(types, object if isinstance(types, list) else None)
    costs = np.full(len(numbers), TYPE)
    costs[1:][numbers[1:] == numbers[:-1]] = 1
    return costs


def split(items: Items, budget: int, costs: Iterable[float] | None = None) -> list[Items]:
    """In order. A batch passes the budget by less than its last item's cost."""
    own = np.ones(len(items)) if costs is None else np.fromiter(costs, float, len(items))
    starts = np.flatnonzero(np.diff((np.cumsum(own) - own) // budget, prepend=-1)).tolist()
    return [items[start:end] for start, end in pairwise([*starts, len(items)])]


def write(
    graph: Connection, description: str, work: Callable[[Items, Run], R], batches: Sequence[Items], writers: int = 1
) -> list[R]:
    """A transaction for each batch, and its result."""
    written = partial(_written, graph, work)
    if writers > 1:
        results = pooled(description, written, batches, writers)
    else:
        results = list(map(written, progress.track(description, batches) if len(batches) > 1 else batches))
    return [result for own in results for result in own]


def drain(graph: Connection, description: str, find: str, change: str, /, **parameters: object) -> None:
    """Apply `change` to the $ids of all that `find` finds, until it finds nothing.

    `find` returns lists of ids, each with lists of their costs, $page in all. An id may pass to another element between
    two transactions, so `change` tests each again.
    """
    while groups := [group for group in graph.read(find, page=PAGE, **parameters) if group[0]]:
        ids, costs = ([item for group in groups for item in group[column]] for column in (0, 1))
        write(graph, description, lambda batch, run: run(change, ids=batch, **parameters), split(ids, BATCH, costs))
        if len(ids) < PAGE:
            break


def _written(graph: Connection, work: Callable[[Items, Run], R], batch: Items) -> list[R]:
    """Costs cannot foresee what users have added to an element, so a batch that is too large is halved."""
    try:
        return [graph.writing(partial(work, batch))]
    except KbcError as error:
        if len(batch) < 2 or "Memory" not in (getattr(error.__cause__, "code", None) or ""):
            raise
    middle = len(batch) // 2
    return _written(graph, work, batch[:middle]) + _written(graph, work, batch[middle:])
