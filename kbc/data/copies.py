"""Which properties' exact values can be found elsewhere: on a linked node, or in the node's text."""

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array, Facts, positions
from kbc.data.properties import Property
from kbc.data.traits import sampled_rows

SAMPLED = 500  # rows of each property
NEIGHBOURS = 50  # of each sampled node
COPIED, QUOTED = 0.1, 0.01  # least shares of the sample


def copied(facts: Facts, columns: list[Property]) -> set[int]:
    """The places of the columns whose values a linked node has, or the same node under another name.

    Small numbers are equal by chance too, so matches count only beyond those of shuffled values.
    """
    rng = np.random.default_rng(0)
    count = len(facts.keys)
    ends = np.concatenate(
        [facts.triples[:, [0, 2]], facts.triples[:, [2, 0]], np.arange(count).repeat(2).reshape(-1, 2)]
    )
    links = csr_array((np.ones(len(ends), np.float32), tuple(ends.T)), shape=(count, count))
    hashes = [hashes_of(column.values) for column in columns]
    wanted, asked_by = [], []
    for place, column in enumerate(columns):
        rows = _sample(column)
        question, nodes = sampled_rows(links[column.entities[rows]], NEIGHBOURS).nonzero()
        own_and_shuffled = np.stack([rows, rng.permutation(rows)])[:, question]
        wanted.append(hashes[place][column.codes[own_and_shuffled]] + nodes)
        asked_by.append(np.column_stack([0 * nodes + place, question, nodes == column.entities[rows[question]]]))
    everything, (asker, question, own) = np.hstack(wanted), np.concatenate(asked_by).T
    needed = COPIED * np.array([len(_sample(column)) for column in columns])
    found = set[int]()
    for place, column in enumerate(columns):
        held = positions(hashes[place][column.codes] + column.entities)(everything) >= 0
        held &= (asker != place) | (own == 0)
        matches, by_chance = (
            np.bincount(np.unique(asker[rows] * SAMPLED + question[rows]) // SAMPLED, minlength=len(columns))
            for rows in held
        )
        if often := np.flatnonzero(matches - by_chance >= needed + 2 * by_chance**0.5 + 1).tolist():
            found.update([place, *often])
    return found


def is_quoted(facts: Facts, column: Property) -> bool:
    """Texts write dates in many ways, but all have the year."""
    if not facts.texts:
        return False
    rows, length = _sample(column), 4 if column.kind == "date" else None
    pairs = zip(column.entities[rows].tolist(), column.codes[rows].tolist(), strict=True)
    return sum(column.values[code][:length] in facts.texts[node] for node, code in pairs) >= max(2, QUOTED * len(rows))


def hashes_of(texts: list[str]) -> Array:
    """Valid in this process only. They leave room for an id to be added."""
    return np.fromiter(map(hash, texts), np.int64, len(texts)) >> 1


def _sample(column: Property) -> Array:
    return np.arange(0, len(column.codes), 1 + len(column.codes) // SAMPLED)
