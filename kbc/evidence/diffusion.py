"""Closeness beyond the reach of rules: random vectors, smoothed along edges, grow alike within a region."""

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.runtime.kernels import kernel

STEPS = (4, 16, 48)
DIMENSION = 128


def diffused(index: Index, seed: int) -> Array:
    """Unit vectors [entities, len(STEPS), dimension]."""
    starts, _, answers = index.adjacency
    scale = 1 / np.sqrt(index.degree.clip(min=1), dtype=np.float32)
    edges = csr_array((scale[index.edges[:, 0]] * scale[answers], answers, starts), shape=(index.entities,) * 2)
    dimension = DIMENSION // (8 if index.large else 1)
    vectors = np.random.default_rng(seed).standard_normal((index.entities, dimension), np.float32)
    vectors[index.degree == 0] = 0
    found = np.empty((index.entities, len(STEPS), dimension), np.float32)
    for step in range(1, STEPS[-1] + 1):
        vectors = 0.2 * vectors + 0.8 * (edges @ vectors)
        if step in STEPS:
            found[:, STEPS.index(step)] = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
    return found


@kernel
def cosines(vectors: Array, subjects: Array, candidates: Array) -> Array:
    found = np.zeros((*candidates.shape, vectors.shape[1]), np.float32)
    for i, subject in enumerate(subjects):
        for j, candidate in enumerate(candidates[i]):
            for k in range(vectors.shape[1] if candidate >= 0 else 0):
                found[i, j, k] = np.dot(vectors[subject, k], vectors[candidate, k])
    return found
