"""Q questions, each with a run of candidate rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from kbc.data.facts import Array
from kbc.runtime.kernels import kernel

FAR_BEHIND, UNLIKELY = 8, -4  # log-odds


@dataclass(frozen=True, eq=False)
class Candidates:
    subjects: Array  # [Q]
    relations: Array  # [Q], directed
    known: Array  # [Q], how many answers the subject has already
    degree: Array  # [Q]
    sizes: Array  # [Q], how many rows each question has
    candidates: Array  # [N]
    quoted: Array  # [N], the chance that the subject's text states it

    _BY_ROW = ("candidates", "quoted", "features", "required", "scores")

    @cached_property
    def question(self) -> Array:
        """Each row's question."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def edges(self) -> Array:
        return np.column_stack([self.subjects[self.question], self.relations[self.question], self.candidates])

    def total(self, values: Array) -> Array:
        return np.bincount(self.question, values, len(self.sizes))

    def highest(self, values: Array) -> Array:
        return _highest(values.astype(np.float64, copy=False), self.sizes)

    def places(self, values: Array) -> Array:
        """0 for each question's best row, 1 for the next, and so on."""
        return _places(values.astype(np.float64, copy=False), self.sizes)

    def rows(self, keep: Array) -> Self:
        """Keep the rows of a mask, and every question."""
        kept = {name: value[keep] for name, value in self._arrays() if name in self._BY_ROW}
        return replace(self, sizes=self.total(keep).astype(np.int64), **kept)

    def questions(self, keep: Array) -> Self:
        return self.taking(keep, keep[self.question])

    def reordered(self, order: Array) -> Self:
        """Question i of the result is question order[i]."""
        return self.taking(order, np.argsort(np.argsort(order)[self.question], kind="stable"))

    def taking(self, questions: Array | slice, rows: Array | slice) -> Self:
        """`rows` must be those of `questions`."""
        return replace(self, **{name: x[rows if name in self._BY_ROW else questions] for name, x in self._arrays()})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(**{f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)})

    def _arrays(self) -> list[tuple[str, Array]]:
        return [(field.name, getattr(self, field.name)) for field in fields(self)]


@dataclass(frozen=True, eq=False)
class Scored(Candidates):
    scores: Array  # [N]; log-odds against "none of these"

    def plausible(self) -> Scored:
        """Without the many rows that are too unlikely to matter, in themselves or as rivals."""
        return self.rows(self.scores > np.minimum(self.highest(self.scores) - FAR_BEHIND, UNLIKELY)[self.question])


@dataclass(frozen=True, eq=False)
class CandidateFeatures(Candidates):
    features: Array  # [N, F]
    required: Array  # [N], asked for by name
    top_two: Array  # [Q, 2, F], each feature's highest values among all of the question's candidates
    context: Array  # [Q, K], about the question alone; see `Ensemble._context`

    def scored(self, scores: Array) -> Scored:
        return Scored(*(getattr(self, field.name) for field in fields(Candidates)), scores)  # type: ignore[call-arg]


@kernel
def _highest(values: Array, sizes: Array) -> Array:
    best, start = np.full(len(sizes), -np.inf), 0
    for question, size in enumerate(sizes):
        for i in range(start, start + size):
            best[question] = max(best[question], values[i])
        start += size
    return best


@kernel
def _places(values: Array, sizes: Array) -> Array:
    """Runs are short, so counting the better rows beats sorting."""
    places, start = np.empty(len(values), np.int64), 0
    for size in sizes:
        own = values[start : start + size]
        for i in range(size):
            value, better = own[i], 0
            for j in range(size):
                better += (own[j] > value) | ((own[j] == value) & (j < i))
            places[start + i] = better
        start += size
    return places
