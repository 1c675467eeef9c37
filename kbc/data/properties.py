"""Nodes' properties as columns of arrays."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Property:
    """One row for each node that has it, or for each item where it is a list."""

    name: str
    kind: str  # "category", "number", "date", "identifier" or "vector". Prose goes into `Facts.texts`.
    entities: Array
    codes: Array  # each row's place in `values` and `numbers`
    values: list[str]  # distinct, as text; none for a vector
    many: bool = False  # its values are lists
    # For each value: the number, the date in days since 1970, or NaN if it is neither. For a vector, [rows, d].
    numbers: Array = field(default_factory=lambda: np.empty(0))

    @property
    def is_measured(self) -> bool:
        return self.kind in ("number", "date")

    def of(self, entity: int) -> list[str]:
        return [self.values[code] for code in self.codes[self.entities == entity].tolist() if self.values]

    def compacted(self) -> Property:
        """Without the values that no row has."""
        used, codes = np.unique(self.codes, return_inverse=True)
        values = [self.values[code] for code in used.tolist()] if self.values else []
        numbers = self.numbers[used] if len(self.numbers) else self.numbers
        return replace(self, codes=codes, values=values, numbers=numbers)

    def renumbered(self, entity: Array) -> Property:
        """`entity` gives each old id's new one, or -1 for an entity that goes."""
        rows = np.flatnonzero(entity[self.entities] >= 0)
        rows = rows[np.argsort(entity[self.entities[rows]], kind="stable")]
        return replace(self, entities=entity[self.entities[rows]], codes=self.codes[rows])
