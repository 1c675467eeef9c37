"""Find the chains of relations that often join a relation's subjects to their answers."""

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.runtime.kernels import Adjacency, kernel, sample

LONGEST = 5
WIDTH = 1500  # partial paths kept at each step


def longest_rule(index: Index) -> int:
    """Three steps, or up to five where walks fan out slowly."""
    branching = np.exp(np.log1p(index.degree[index.edges[:, 0]]).mean())
    fits_in_code = int(62 / np.log2(index.relations + 1))
    return min(int(np.clip(np.log(50_000) / np.log(branching), 3, LONGEST)), fits_in_code)


def frequent_paths(index: Index, relation: int, examples: Array, longest: int, limit: int) -> Array:
    """Bodies [n, LONGEST], padded with -1 and sorted, so that neighbours share prefixes."""
    subjects, answers = (np.ascontiguousarray(column[examples]) for column in index.pairs(relation))
    base = index.relations + 1
    found = [
        np.unique(_paths_between(index.adjacency, subject, answer, longest, base))
        for subject, answer in zip(subjects.tolist(), answers.tolist(), strict=True)
    ]
    codes, support = np.unique(np.concatenate([np.empty(0, np.int64), *found]), return_counts=True)
    keep = (codes != relation + 1) & (support >= min(2, len(examples)))
    codes, support = codes[keep], support[keep]
    bodies = np.full((len(codes), LONGEST), -1, np.int32)
    for step in range(longest):
        codes, digit = np.divmod(codes, base)
        bodies[:, step] = digit - 1
    # Long paths join many pairs by chance, so short ones go first at like support.
    bodies = bodies[np.argsort(-support / 3.0 ** (bodies >= 0).sum(axis=1), kind="stable")[:limit]]
    return bodies[np.lexsort(bodies.T[::-1])]


@kernel
def _spread(graph: Adjacency, start: int, goal: int, steps: int, base: int, backwards: np.bool_) -> tuple[Array, Array]:
    """Rows of (entity, code) for each depth. A code's lowest digit is the step nearest the subject."""
    starts, relations, answers = graph
    paths = np.empty((steps + 1, 2 * WIDTH, 2), np.int64)
    sizes = np.zeros(steps + 1, np.int64)
    paths[0, 0, 0], paths[0, 0, 1], sizes[0] = start, 0, 1
    for depth in range(steps):
        n = 0
        for i in range(sizes[depth]):
            entity, code = paths[depth, i, 0], paths[depth, i, 1]
            if depth and entity == goal:
                continue
            for edge in sample(starts[entity], starts[entity + 1], max(1, WIDTH // sizes[depth])):
                if answers[edge] == start or n == 2 * WIDTH:
                    continue
                paths[depth + 1, n, 0] = answers[edge]
                if backwards:
                    paths[depth + 1, n, 1] = code * base + (relations[edge] + base // 2) % (base - 1) + 1
                else:
                    paths[depth + 1, n, 1] = code + (relations[edge] + 1) * base**depth
                n += 1
        sizes[depth + 1] = n
    return paths, sizes


@kernel
def _paths_between(graph: Adjacency, subject: int, answer: int, longest: int, base: int) -> Array:
    """Walk from both ends and meet in the middle."""
    ahead, ahead_sizes = _spread(graph, subject, answer, (longest + 1) // 2, base, np.bool_(False))
    behind, behind_sizes = _spread(graph, answer, subject, longest // 2, base, np.bool_(True))
    codes, n = np.empty(4 * WIDTH, np.int64), 0
    for length in range(1, longest + 1):
        near, far = (length + 1) // 2, length // 2
        latest = np.full(4096, -1, np.int32)
        earlier = np.empty(behind_sizes[far], np.int32)
        for j in range(behind_sizes[far]):
            bucket = behind[far, j, 0] % 4096
            earlier[j], latest[bucket] = latest[bucket], j
        for i in range(ahead_sizes[near]):
            middle = ahead[near, i, 0]
            j = latest[middle % 4096] if far == 0 or middle != answer else -1
            while j >= 0 and n < len(codes):
                if behind[far, j, 0] == middle:
                    codes[n] = ahead[near, i, 1] + behind[far, j, 1] * base**near
                    n += 1
                j = earlier[j]
    return codes[:n]
