"""Statements as they were read. Each distinct text is stored, cleaned and checked once, however often it occurs."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, Self

import numpy as np

from kbc.data.facts import Array, Numbering

Statement = tuple[int, str, str, str]  # the line, row or record that it comes from; then head, relation, tail
LINE, HEAD, RELATION, TAIL = range(4)
BLOCK = 20_000  # cells


class Statements:
    def __init__(self) -> None:
        self._numbers, self._blocks = Numbering(), [np.empty((0, 4), np.int32)]
        self._waiting: list[Any] = []  # to be numbered in bulk, which is several times faster
        self._count = 0

    def __len__(self) -> int:
        return self._count + len(self._waiting) // 4

    def append(self, statement: Statement) -> None:
        self._waiting += statement
        if len(self._waiting) > BLOCK:
            self._number()

    def __iadd__(self, statements: Iterable[Statement]) -> Self:
        self._waiting += chain.from_iterable(statements)
        if len(self._waiting) > BLOCK:
            self._number()
        return self

    @property
    def numbers(self) -> Numbering:
        if self._waiting:
            self._number()
        return self._numbers

    @property
    def rows(self) -> Array:
        """A copy, with texts as their numbers."""
        self._number()
        return np.concatenate(self._blocks)

    def mapped(self, cells: Array, number_of: Callable[[str], int]) -> Array:
        """Replace each text's number, with one call for each distinct text."""
        texts = list(self.numbers)
        used = np.zeros(len(self.numbers), bool)
        used[cells] = True
        new = np.zeros(len(texts), np.int32)
        new[used] = [number_of(texts[i]) for i in np.flatnonzero(used).tolist()]
        return new[cells]

    def _number(self) -> None:
        cells, self._waiting = self._waiting, []
        block = np.empty((len(cells) // 4, 4), np.int32)
        block[:, LINE] = cells[LINE::4]
        del cells[LINE::4]
        block[:, HEAD:] = np.fromiter(map(self._numbers.__getitem__, cells), np.int32, len(cells)).reshape(-1, 3)
        self._blocks.append(block)
        self._count += len(block)
