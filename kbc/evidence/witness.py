"""The interface that all witnesses share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.texts import Quote
from kbc.runtime.kernels import kernel
from kbc.settings import Settings

State = dict[str, Any]  # arrays and JSON values: what the model file keeps of a witness
KEPT_ANSWERS = 256  # answers for which a counting witness keeps features, for each question


@dataclass(frozen=True)
class Retrieval:
    """About B questions. Matrices of entities are padded with -1."""

    retrieved: Array  # [B, K]
    describe: Callable[[Array], Array]  # candidates [B, C] -> features [B, C, F]


@dataclass(frozen=True)
class Citation:
    """Something that a person can check."""

    text: str
    strength: float  # from 0 to 1, to choose among citations
    facts: tuple[tuple[int, int, int], ...] = ()
    right: int | None = None
    total: int | None = None
    quote: Quote | None = None


class Witness(ABC):
    name: ClassVar[str]
    # The first runs from 0 to 1 and is the witness's own verdict. A leading + marks one that can only help.
    features: ClassVar[tuple[str, ...]]
    # A witness that is slow to cite is asked for a reason only while no other is this strong.
    cites_below: ClassVar[float] = math.inf
    costly: ClassVar[bool] = False  # to fit, so that fewer masks are affordable
    finds_new_values: ClassVar[bool] = False  # whether it retrieves and describes answers that are not in the graph

    def __init__(self, index: Index, settings: Settings, state: State) -> None:
        self.index, self.settings, self.state = index, settings, state

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        """Whether it can learn anything from this graph that is worth its cost."""
        return True

    def prepare(self) -> None:  # noqa: B027
        """Derive what all masks share, while every core is free."""

    def fit(self, fresh: Array | None) -> None:  # noqa: B027
        """Fill the state; or, given the triples that are new since it was filled, bring it up to date."""

    @abstractmethod
    def retrieve(self, relation: int, subjects: Array) -> Retrieval: ...

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        return []


def blank_votes(questions: int, features: int) -> tuple[Array, Array]:
    return np.full((questions, KEPT_ANSWERS), -1, np.int32), np.zeros((questions, KEPT_ANSWERS, features), np.float32)


def from_votes(ids: Array, values: Array, entities: int, retrieved: int) -> Retrieval:
    """Retrieval from features [B, M, F] for some answers [B, M]. All others have zeros."""
    strength = np.where(ids >= 0, values[..., 0] + 0.1 * values[..., 1], -1)
    best = np.take_along_axis(ids, np.argpartition(-strength, retrieved, axis=1)[:, :retrieved], axis=1)
    return Retrieval(best, lambda candidates: _look_up(ids, values, candidates, entities))


@kernel
def _look_up(ids: Array, values: Array, candidates: Array, entities: int) -> Array:
    found = np.zeros((*candidates.shape, values.shape[2]), np.float32)
    position = np.zeros(entities + 1, np.int32)  # the last entry takes the padding
    for i in range(len(ids)):
        for j in range(ids.shape[1]):
            position[ids[i, j]] = j + 1
        position[-1] = 0
        for j in range(candidates.shape[1]):
            if position[candidates[i, j]]:
                for feature in range(values.shape[2]):
                    found[i, j, feature] = values[i, position[candidates[i, j]] - 1, feature]
        for j in range(ids.shape[1]):
            position[ids[i, j]] = 0
    return found
