"""Sparse matrices as lists of links, whose values can carry gradients."""

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from kbc.data.facts import Array


def incidence(links: Array, shape: tuple[int, int], values: Array | None = None) -> csr_array:
    values = np.ones(len(links), np.float32) if values is None else values
    return csr_array((values, (links[:, 0], links[:, 1])), shape=shape)


def links_of(matrix: csr_array) -> Array:
    return np.column_stack(matrix.nonzero()).astype(np.int64)


def codes(links: Array) -> Array:
    return (links[:, 0].astype(np.int64) << 32) + links[:, 1]


def distinct(links: Array) -> tuple[Array, Array]:
    """The different links, sorted, and each link's position among them."""
    found, position = np.unique(codes(links), return_inverse=True)
    return np.column_stack([found >> 32, found & 0xFFFFFFFF]), position


def row_classes(matrix: csr_array) -> tuple[Array, Array]:
    """The first of each group of rows with the same columns, and each row's group. Compares 64-bit random sums."""
    sums = np.random.default_rng(0).integers(2**64, size=matrix.shape[1], dtype=np.uint64)[matrix.indices].cumsum()
    hashes = np.diff(np.concatenate([np.zeros(1, np.uint64), sums])[matrix.indptr])
    return np.unique(hashes, return_index=True, return_inverse=True)[1:]


def join(left: Array, right: Array) -> tuple[Array, Array]:
    """The positions of every pair of equal keys."""
    order = np.argsort(right, kind="stable")
    low, high = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    matches = high - low
    of_left = np.repeat(np.arange(len(left)), matches)
    return of_left, order[np.arange(len(of_left)) + (low - matches.cumsum() + matches)[of_left]]


def closure(links: Array, size: int) -> tuple[csr_array, int]:
    """Ones from each node of an acyclic graph to itself and its ancestors; and the length of the longest path."""
    step = incidence(links, (size, size))
    reached = paths = eye_array(size, dtype=np.float32, format="csr")
    for depth in range(size + 1):
        paths = (paths @ step).sign()
        if not paths.nnz:
            return reached.sign(), depth
        reached = reached + paths
    raise ValueError("The hierarchy has a cycle.")


def on_no_cycle(links: Array) -> Array:
    size = int(links.max(initial=0)) + 1
    component = connected_components(incidence(links, (size, size)), connection="strong")[1]
    return component[links[:, 0]] != component[links[:, 1]]


class Product:
    """A matrix product whose terms are listed once, for values that change. Its `links` are sorted."""

    def __init__(self, left: Array, right: Array) -> None:
        of_left, of_right = join(left[:, 1], right[:, 0])
        self.links, position = distinct(np.column_stack([left[of_left, 0], right[of_right, 1]]))
        self._left, self._right, self._position = map(torch.as_tensor, (of_left, of_right, position))

    def __call__(self, left: Tensor, right: Tensor) -> Tensor:
        terms = left.index_select(0, self._left) * right.index_select(0, self._right)
        return terms.new_zeros(len(self.links)).index_add(0, self._position, terms)
