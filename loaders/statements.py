"""Statements as they were read. Each distinct text is stored, cleaned and checked once, however often it occurs."""

from array import array
from collections.abc import Callable, Iterable
from typing import Self

import numpy as np

from kbc.data.facts import Array, Numbering

Statement = tuple[int, str, str, str]  # the line, row or record that it comes from; then head, relation, tail
LINE, HEAD, RELATION, TAIL = range(4)


class Statements:
    def __init__(self) -> None:
        self.numbers, self._cells = Numbering(), array("i")

    def __len__(self) -> int:
        return len(self._cells) // 4

    def append(self, statement: Statement) -> None:
        numbers, (line, head, relation, tail) = self.numbers, statement
        self._cells.extend((line, numbers[head], numbers[relation], numbers[tail]))

    def __iadd__(self, statements: Iterable[Statement]) -> Self:
        for statement in statements:
            self.append(statement)
        return self

    @property
    def rows(self) -> Array:
        """A copy, with texts as their numbers."""
        return np.array(self._cells).reshape(-1, 4)

    def mapped(self, cells: Array, number_of: Callable[[str], int]) -> Array:
        """Replace each text's number, with one call for each distinct text."""
        texts = list(self.numbers)
        used = np.zeros(len(self.numbers), bool)
        used[cells] = True
        new = np.zeros(len(texts), np.int32)
        new[used] = [number_of(texts[i]) for i in np.flatnonzero(used).tolist()]
        return new[cells]
