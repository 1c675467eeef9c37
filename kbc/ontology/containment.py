"""Which concept lies under which, from who belongs to them.

A hierarchy and its flat form can be equally likely; the hierarchy is better because one edge between concepts saves
an edge for every shared member. So a concept goes under the narrowest that holds its members, unless by chance.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc

from kbc.data.facts import Array
from kbc.ontology.sparse import distinct, incidence, on_no_cycle

MOST = 0.5
NESTED, MIXED = 0.6, 0.45  # share of a concept in another; share of the nouns in two that are not nested
NOISE = 8  # times the usual share of members that their best parent lacks, which any parent may lack
# Where concepts may be independent: how far beyond chance the members must agree, and how unlikely that must be.
AGREEMENT, COINCIDENCE = 0.65, 0.01
SECOND_PARENT = 1e-6
DEPENDENT = 0.15  # share of exceptions, up to which one relation's value settles another's
FINER = 2  # values' worth of one-way containment
TESTED = 0.2  # of a concept's members, at least


@dataclass(frozen=True)
class Extents:
    members: csr_array  # [rows, concepts], ones
    sizes: Array  # nouns in each row
    relations: Array  # for each concept, the column of `known`
    known: csr_array  # [rows, relations]: ones where a noun that is not listed as a member is really not one
    names: Sequence[str]


def containments(extents: Extents) -> tuple[Array, Array]:
    """Acyclic rows of (concept, parent), and the share of each concept that is in the parent."""
    overlaps = _Overlaps(extents)
    candidates: dict[int, list[int]] = {concept: [] for concept in range(len(extents.names))}
    for pair in overlaps.oriented().tolist():
        candidates[int(overlaps.child[pair])].append(pair)
    order = TopologicalSorter({child: overlaps.parent[pairs].tolist() for child, pairs in candidates.items()})
    ancestors: dict[int, set[int]] = {}
    nearest: dict[int, int] = {}
    chosen = []
    for child in order.static_order():
        ancestors[child] = set()
        above = {int(overlaps.parent[pair]): pair for pair in candidates[child]}
        further = set[int]().union(*(ancestors[parent] for parent in above))
        # A candidate that lies above another comes after it.
        depth = {parent: len(ancestors[parent]) if parent in further else np.inf for parent in above}
        for parent in sorted(above, key=lambda parent: (-depth[parent], overlaps.rank[parent])):
            if parent not in ancestors[child] and overlaps.contains(
                above[parent], nearest.get(parent), nearest.get(child)
            ):
                nearest.setdefault(child, parent)
                ancestors[child] |= ancestors[parent] | {parent}
                chosen.append(above[parent])
    return np.column_stack([overlaps.child[chosen], overlaps.parent[chosen]]), overlaps.share[chosen]


class _Overlaps:
    """Arrays over the ordered pairs of concepts that share a member."""

    def __init__(self, extents: Extents) -> None:
        self.extents, members, relations = extents, extents.members, extents.relations
        weighted = members.multiply(extents.sizes[:, None]).T.tocsr()
        self.table = weighted @ members
        self.tested = (weighted @ extents.known).toarray()
        self.size, pairs = self.table.diagonal(), self.table.tocoo()
        self.child, self.parent, self.both = (x[pairs.row != pairs.col] for x in (pairs.row, pairs.col, pairs.data))
        self.cases = self.tested[self.child, relations[self.parent]]
        self.share, self.reverse = self.both / self.cases, self.both / self.tested[self.parent, relations[self.child]]
        self.overall = self.size / (extents.sizes @ extents.known)[relations]
        self.across = relations[self.child] != relations[self.parent]
        self.kind = distinct(np.column_stack([relations[self.child], relations[self.parent]]))[1]
        self.rank = self._ranks()
        self.upwards = self._upwards()
        self.best, self.noise = self._best_and_noise()
        links = np.column_stack([self.child, self.parent])
        self.inside = incidence(links[self.upwards & (self.share >= MOST)][:, ::-1], self.table.shape)
        self.crossing = incidence(links[np.maximum(self.share, self.reverse) < NESTED], self.table.shape)
        self.by_concept, self.mixes = members.T.tocsr(), cache(self._mixes)

    def _ranks(self) -> Array:
        """From the narrowest concept to the broadest.

        A noun with a lone tag has its narrowest one, so only members that a broader concept confirms count for size.
        Among equals, a name that contains another's is narrower, and else the shorter: things are filed under their
        everyday word, with technical classes above it.
        """
        broader = (self.size[self.parent] > 1.5 * self.size[self.child]) & (self.share >= MOST)
        confirmed = 0 * self.size
        np.maximum.at(confirmed, self.child[broader], self.both[broader])
        stems = [re.sub(r"[\W\d_]", "", name).lower() for name in self.extents.names]
        contained = 0 * self.size
        for child, parent in np.column_stack([self.child, self.parent])[np.minimum(self.share, self.reverse) > 0.7]:
            if stems[parent] in stems[child]:
                contained[[child, parent]] += -1, 1
        lengths = [len(name) for name in self.extents.names]
        return np.argsort(np.lexsort((lengths, contained, -self.size, np.where(confirmed, confirmed, self.size))))

    def _upwards(self) -> Array:
        """Between two relations, all their values tell which is the finer, even where one pair says otherwise."""
        lead = self.share - self.reverse
        narrower = self.rank[self.child] < self.rank[self.parent]
        finer = np.bincount(self.kind, lead * (np.maximum(self.share, self.reverse) > 0.9))[self.kind]
        by_pair = np.where(np.abs(lead) > 0.1, lead > 0, np.where(np.abs(finer) > 1e-3, finer > 0, narrower))
        return np.where(self.across, np.where(np.abs(finer) > FINER, finer > 0, by_pair), narrower)

    def _best_and_noise(self) -> tuple[Array, Array]:
        """The child's highest share in the parent's relation; and what that usually lacks between the two relations."""
        group = distinct(np.column_stack([self.child, self.kind]))[1]
        best = np.zeros(len(group))
        np.maximum.at(best, group, self.share * self.upwards)
        best = best[group]
        weight = self.upwards / np.bincount(group, self.upwards).clip(min=1)[group]
        weight *= np.where(self.across, self.cases - 1, 1)
        return best, ((np.bincount(self.kind, weight * (1 - best)) + 1e-9) / (np.bincount(self.kind, weight) + 1e-9))[
            self.kind
        ]

    def oriented(self) -> Array:
        """The pairs that could be edges."""
        least = self.best * (1 - np.minimum(MOST, NOISE * self.noise)) - 1e-6
        tested = self.cases >= TESTED * self.size[self.child]
        pairs = np.flatnonzero(self.upwards & tested & (self.share >= np.maximum(least, MOST)))
        links = np.column_stack([self.child[pairs], self.parent[pairs]])
        return pairs[on_no_cycle(links) | (self.rank[links[:, 0]] < self.rank[links[:, 1]])]

    def contains(self, pair: int, grandparent: int | None, first_parent: int | None) -> bool:
        """Where concepts mix freely, as a film's genres do, a small one lies in a large one by chance.

        The first member is no evidence against chance, as it chose the parent.
        """
        parent = int(self.parent[pair])
        contexts = [c for c in (grandparent, first_parent) if c is not None]
        relation = self.extents.relations[parent]
        rates = [self.table[context, parent] / max(self.tested[context, relation], 1) for context in contexts]
        rate = min(1, max([self.overall[parent], *rates]))
        agreeing = self.both[pair] - 1
        cases = self.cases[pair] - 1
        chance = betainc(agreeing, cases - agreeing + 1, rate) if agreeing > 0 else 1
        if first_parent is not None:
            return bool(self.share[pair] > 0.95 and chance < SECOND_PARENT)
        beyond_chance = self.share[pair] >= AGREEMENT + (1 - AGREEMENT) * min(rate, self.overall[parent]) - 1e-6
        if self.across[pair]:
            return bool(beyond_chance and (self.noise[pair] < DEPENDENT or chance < COINCIDENCE))
        return bool(rate > 0.999 or not self.mixes(grandparent, relation) or (beyond_chance and chance < COINCIDENCE))

    def _mixes(self, context: int | None, relation: int) -> bool:
        """Whether most nouns under a concept have two of a relation's values, neither within the other."""
        concepts = np.arange(len(self.size)) if context is None else self.inside[[context]].indices
        concepts = concepts[self.extents.relations[concepts] == relation]
        members = self.by_concept[concepts]
        mixed = (self.crossing[concepts][:, concepts] @ members).multiply(members)
        in_two, in_any = (self.extents.sizes[np.unique(matrix.nonzero()[1])].sum() for matrix in (mixed, members))
        return bool(in_two > MIXED * (in_any + 8))
