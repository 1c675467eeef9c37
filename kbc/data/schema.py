"""What the graph shows about its relations: which take one value, and which settle another's."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from kbc.data.facts import Array
lazy from kbc.data.aliases import Aliases
lazy from kbc.data.index import Index

SINGLE = 0.9  # share of a relation's subjects that have one value
SETTLED = 0.7  # share of agreement among the subjects of one value
REFLEXIVE = 0.2  # share of a relation's facts that lead from an entity to itself
FEWEST_COMPARISONS = 5


@dataclass(frozen=True)
class Dependency:
    """One relation's value settles another's, as a 科 settles the 目."""

    seen: dict[int, set[int]]  # value -> the other relation's values that it has been seen with
    finer: bool  # it also has many more values

    def forbids(self, value: int, other: int) -> bool:
        return value in self.seen and other not in self.seen[value]


class Schema:
    def __init__(self, index: Index) -> None:
        self.index, self.aliases = index, Aliases(index)
        self.dependency = cache(self._dependency)

    @cached_property
    def single_valued(self) -> Array:
        roles, relations = self.index.roles, self.index.relations
        subjects = np.bincount(roles.indices, minlength=relations)
        return np.bincount(roles.indices, roles.data == 1, relations) >= SINGLE * subjects

    def is_reflexive(self, relation: int) -> bool:
        """Whether its value is often the subject itself, as a 中文名 is."""
        subjects, values = self.index.pairs(relation)
        return bool(np.count_nonzero(subjects == values) >= REFLEXIVE * len(subjects))

    def contradicts(self, relation: int, value: int, others: Mapping[int, int]) -> bool:
        """Whether one of a subject's single-valued `others` rules this value out."""
        for other, its_value in others.items():
            forwards = self.dependency(relation, other)
            backwards = self.dependency(other, relation)
            if (forwards and forwards.forbids(value, its_value)) or (backwards and backwards.forbids(its_value, value)):
                return True
        return False

    def values(self, relation: int) -> tuple[Array, Array]:
        subjects, values = self.index.pairs(relation)
        return subjects, self.aliases.canonical(np.full(len(values), relation), values)

    def _dependency(self, relation: int, other: int) -> Dependency | None:
        if relation == other or not (self.single_valued[relation] and self.single_valued[other]):
            return None
        (subjects, values), (other_subjects, other_values) = self.values(relation), self.values(other)
        _, mine, theirs = np.intersect1d(subjects, other_subjects, return_indices=True)
        if len(mine) <= FEWEST_COMPARISONS:
            return None
        codes, counts = np.unique((values[mine].astype(np.int64) << 32) + other_values[theirs], return_counts=True)
        left, right = codes >> 32, codes & 0xFFFFFFFF
        starts = np.flatnonzero(np.diff(left, prepend=-1))
        # Each value's first subject is what the others are compared with.
        comparisons = len(mine) - len(starts)
        agreeing = np.maximum.reduceat(counts, starts).sum() - len(starts)
        by_chance = np.bincount(other_values[theirs]).max() / len(mine)
        if comparisons < FEWEST_COMPARISONS or agreeing / comparisons < max(SETTLED, (1 + by_chance) / 2):
            return None
        seen: dict[int, set[int]] = {}
        # A value may state it itself, as in (蔷薇科 目 蔷薇目).
        stated = np.isin(other_subjects, values)
        for value, its_value in zip(
            np.append(left, other_subjects[stated]), np.append(right, other_values[stated]), strict=True
        ):
            seen.setdefault(int(value), set()).add(int(its_value))
        return Dependency(seen, len(starts) >= 1.25 * len(np.unique(right)))
