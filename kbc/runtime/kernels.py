"""Helpers for the compiled loops. They release the GIL, so batches run on all cores."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Adjacency = tuple[Array, Array, Array]  # starts by subject, then each edge's relation and answer
Rows = tuple[Array, Array]  # a sparse matrix's indptr and indices


def kernel[F: Callable[..., Any]](function: F) -> F:
    compiled = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        return cast(F, compiled(cache=True))
    except RuntimeError:  # no folder is writable, so each process compiles for itself
        return cast(F, compiled())


@kernel
def quick_log2(value: np.float32) -> np.float32:
    """A positive float's bits, read as an integer, give its log₂ to within 0.09, at a twentieth of the cost."""
    return np.float32(np.int32(np.float32(value).view(np.int32) - 0x3F800000)) * np.float32(2.0**-23)


@kernel
def _first_at_least(values: Array, low: int, high: int, target: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if values[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def span(graph: Adjacency, subject: int, relation: int) -> tuple[int, int]:
    """Where the subject's edges of this relation start and stop."""
    starts, relations, _ = graph
    low = _first_at_least(relations, starts[subject], starts[subject + 1], relation)
    return low, _first_at_least(relations, low, starts[subject + 1], relation + 1)


@kernel
def sample(low: int, high: int, limit: int) -> range:
    """At most `limit` evenly spaced positions: hubs are sampled, not walked."""
    return range(low, high, max(1, (high - low + limit - 1) // limit))


@kernel
def strongest(values: Array, count: int) -> Array:
    """Positions of the largest values, in no order. Compiles far faster than numba's argsort."""
    if len(values) <= count:
        return np.arange(len(values))
    low, high = 0.0, 0.0
    for value in values:
        low, high = min(low, value), max(high, value)
    for _ in range(24):
        cut, above = (low + high) / 2, 0
        for value in values:
            above += value > cut
        if above > count:
            low = cut
        else:
            high = cut
        if above == count:
            break
    chosen, n = np.empty(count, np.int64), 0
    for i in range(len(values)):
        if values[i] > high:
            chosen[n] = i
            n += 1
    for i in range(len(values)):
        if n < count and low <= values[i] <= high:
            chosen[n] = i
            n += 1
    return chosen[:n]


@kernel
def tally(entities: int, features: int) -> tuple[Array, Array, Array]:
    """Scratch for one question: each entity's slot, each slot's entity, and each slot's features.

    Slot 0 is never given out: `slot_of[e] == 0` means unseen, and `entity_at[0]` counts the slots in use.
    """
    return (
        np.zeros(entities, np.int32),
        np.zeros(entities + 1, np.int32),
        np.zeros((entities + 1, features), np.float32),
    )


@kernel
def slot(slot_of: Array, entity_at: Array, entity: int) -> int:
    if slot_of[entity] == 0:
        entity_at[0] += 1
        slot_of[entity] = entity_at[0]
        entity_at[entity_at[0]] = entity
    return slot_of[entity]


@kernel
def keep_two_best(row: Array, confidence: float) -> None:
    row[1] = max(row[1], min(row[0], confidence))
    row[0] = max(row[0], confidence)


@kernel
def settle(
    scratch: tuple[Array, Array, Array], graph: Adjacency, subject: int, relation: int, ids: Array, values: Array
) -> None:
    """Move the strongest new answers from the scratch to one question's output, and clear the scratch."""
    slot_of, entity_at, features = scratch
    used = entity_at[0]
    strength = np.empty(used, np.float32)
    for i in range(used):
        strength[i] = features[i + 1, 0] + 0.1 * features[i + 1, 1]
    low, high = span(graph, subject, relation)
    for edge in range(low, high):
        if slot_of[graph[2][edge]]:
            strength[slot_of[graph[2][edge]] - 1] = -1
    for n, i in enumerate(strongest(strength, len(ids))):
        if strength[i] >= 0:
            ids[n] = entity_at[i + 1]
            for feature in range(values.shape[1]):
                values[n, feature] = features[i + 1, feature]
    for i in range(1, used + 1):
        slot_of[entity_at[i]] = 0
        for feature in range(features.shape[1]):
            features[i, feature] = 0
    entity_at[0] = 0
