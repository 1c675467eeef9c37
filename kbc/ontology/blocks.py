"""Blocks of nouns and patterns that occur together more than expected: the candidates for new concepts."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array

SEEDS = 600  # from rows, and as many from columns
COMPANIONS = 4
REFINEMENTS = 2
FEWEST = 2  # nouns in a block, and of those, nouns with each of its patterns


@dataclass(frozen=True)
class Block:
    rows: Array
    columns: Array
    lifts: Array  # log(observed / expected) for each column


def poisson_gain(observed: Array, expected: Array) -> tuple[Array, Array]:
    """The log lift that a new rule would get, and the log-likelihood that it would gain."""
    lift = np.log((observed + 0.5) / (expected + 0.5)).clip(min=0)
    return lift, observed * lift - expected * np.expm1(lift)


def find_blocks(seen: csr_array, expected: Array, sizes: Array, cost: float, most: int) -> list[Block]:
    """`seen` is sparse and `expected` dense, for one of each row's `sizes` nouns. Each rule must gain `cost`.

    Small groups of look-alikes are grown by choosing columns and rows in turn. The best are taken one at a time,
    each against what the earlier ones leave unexplained.
    """
    table = _Table(seen, expected.astype(np.float32), sizes.astype(np.float32), cost)
    members = table.seeds()
    for _ in range(REFINEMENTS):
        members, _, gains = table.refined(members)
    blocks, tried = list[Block](), set()
    for seed in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]:
        if len(blocks) == most or (key := members[seed].tobytes()) in tried:
            continue
        tried.add(key)
        (rows,), (lifts,), (gain,) = table.refined(members[seed : seed + 1])
        # What has lost most of its gain mostly repeats a block that was taken.
        if gain > 0.3 * gains[seed]:
            columns = np.flatnonzero(lifts)
            blocks.append(Block(np.flatnonzero(rows), columns, lifts[columns]))
            table.explain(blocks[-1])
    return blocks


class _Table:
    def __init__(self, seen: csr_array, expected: Array, sizes: Array, cost: float) -> None:
        self.seen, self.expected, self.sizes, self.cost = seen, expected, sizes, cost

    def seeds(self) -> Array:
        """[seeds, rows]: heavy rows with their nearest rows, and the rows that have a heavy column."""
        cells = self.seen.tocoo()
        surprise = -np.log(self.expected[cells.row, cells.col].clip(1e-6, 1))
        profiles = csr_array((surprise, (cells.row, cells.col)), shape=self.seen.shape)
        lengths = np.sqrt((profiles * profiles).sum(axis=1)) + 1e-9
        rows = np.argsort(-lengths * np.sqrt(self.sizes), kind="stable")[:SEEDS]
        cosines = (profiles[rows] @ profiles.T).toarray() / lengths
        least = np.partition(cosines, -min(COMPANIONS, len(lengths)), axis=1)[:, -min(COMPANIONS, len(lengths)), None]
        columns = np.argsort(-(self.sizes @ profiles), kind="stable")[:SEEDS]
        return np.vstack([(cosines >= least) & (cosines > 0), self.seen[:, columns].T.toarray() > 0])

    def refined(self, members: Array) -> tuple[Array, Array, Array]:
        """For each group of rows: the rows that fit its columns, their lifts, and the gain less the rules' cost."""
        used = np.flatnonzero(members.any(axis=0))
        weights = members[:, used] * self.sizes[used]
        observed = weights @ self.seen[used]
        lifts, gains = poisson_gain(observed, weights @ self.expected[used])
        lifts = np.where((gains > self.cost) & (observed >= FEWEST), lifts, 0).astype(np.float32)
        used = np.flatnonzero(lifts.any(axis=0))
        gains = lifts @ self.seen.T - np.expm1(lifts[:, used]) @ self.expected[:, used].T - self.cost
        total = gains.clip(min=0) @ self.sizes - self.cost * np.count_nonzero(lifts, axis=1)
        return gains > 0, lifts, np.where((gains > 0) @ self.sizes >= FEWEST, total, 0)

    def explain(self, block: Block) -> None:
        columns = self.expected[:, block.columns]
        totals = self.sizes @ columns
        columns[block.rows] *= np.exp(block.lifts)
        self.expected[:, block.columns] = columns * (totals / (self.sizes @ columns + 1e-12))
