"""Nodes' numbers and dates as one table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbc.data.facts import Array, Facts
from kbc.data.index import Index
from kbc.data.properties import Property

MOST_COLUMNS = 128


def measured(facts: Facts) -> list[Property]:
    """The commonest numbers and dates."""
    columns = [column for column in facts.properties if column.is_measured and len(column.entities)]
    return sorted(columns, key=lambda column: -len(column.entities))[:MOST_COLUMNS]


@dataclass(frozen=True)
class Measurements:
    values: Array  # [entities + 1, columns], or NaN. The last row is for padding.
    names: list[str]
    is_date: Array

    @cached_property
    def ranks(self) -> Array:
        """In place of the values, so that an outlier is only the largest."""
        ranks = [np.sort(column).searchsorted(column) for column in self.values.T]
        return np.where(np.isnan(self.values), np.nan, np.transpose(ranks)).astype(np.float32)

    @classmethod
    def of(cls, index: Index) -> Measurements:
        """Without the values whose facts the index hides. A list gives its last item."""
        columns = measured(index.facts)
        values = np.full((index.entities + 1, len(columns)), np.nan)
        relations = {source.name: r for r, source in enumerate(index.facts.sources) if source.is_property}
        for place, column in enumerate(columns):
            visible = index.counts(relations[column.name])[column.entities] > 0
            values[column.entities[visible], place] = column.numbers[column.codes[visible]]
        return cls(values, [column.name for column in columns], np.array([c.kind == "date" for c in columns], bool))
