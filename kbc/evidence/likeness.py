"""How much a candidate is like the subject's other answers, and the subject like the candidate's other subjects."""

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.runtime.kernels import Adjacency, kernel, sample, span

LIKENESS = ("+like the answers", "+above usual answers", "+like the subjects", "+above usual subjects", "+alike")
TO_MEAN, ABOVE_CENTRE, TO_OWNER = range(3)  # of each side
AVERAGED = 200  # members of one group


def likeness(index: Index, directions: Array, relation: int, subjects: Array, candidates: Array) -> Array:
    """From unit vectors [entities, d] and candidates [B, C] to features [B, C, F]."""
    inverse = index.inverse(relation)
    found = np.zeros((*candidates.shape, len(LIKENESS)), np.float32)
    real = candidates >= 0
    asked = subjects[np.nonzero(real)[0]]
    answers = candidates[real]

    def compared(edges: int, owners: Array, others: Array) -> Array:
        usual = index.holders(index.inverse(edges))
        centre = directions[usual[:: 1 + len(usual) // 1000]].sum(axis=0)
        centre /= np.float32(max(1, len(usual[:: 1 + len(usual) // 1000])))
        return _to_groups(index.adjacency, edges, directions, centre, owners, others, np.argsort(owners))

    found[real] = np.hstack([compared(relation, asked, answers)[:, :TO_OWNER], compared(inverse, answers, asked)])
    return found


@kernel
def _to_groups(
    graph: Adjacency, relation: int, directions: Array, centre: Array, owners: Array, others: Array, order: Array
) -> Array:
    """Of each other entity: its cosine to the mean of the owner's answers, its lead over the centre, its cosine to
    the owner."""
    found = np.zeros((len(owners), 3), np.float32)
    mean = np.zeros_like(centre)
    owner = -1
    length = 0.0
    for i in order:
        if owners[i] != owner:
            owner, mean[:] = owners[i], 0
            low, high = span(graph, owner, relation)
            edges = sample(low, high, AVERAGED)
            for edge in edges:
                for k in range(len(mean)):
                    mean[k] += directions[graph[2][edge], k]
            mean /= max(1, len(edges))
            length = np.sqrt(np.dot(mean, mean))
        other = directions[others[i]]
        if length:
            closeness = np.dot(mean, other)
            found[i, TO_MEAN] = closeness / length
            found[i, ABOVE_CENTRE] = closeness - np.dot(centre, other)
        found[i, TO_OWNER] = np.dot(directions[owner], other)
    return found
