"""A graph as integer arrays and names: what all numeric code takes."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbc.errors import unknown_relation

Array = NDArray[Any]
Triple = tuple[str, str, str]


def no_triples() -> Array:
    return np.empty((0, 3), np.int32)


def split_by_relation(rows: Array) -> list[Array]:
    """One group for each relation in the second column. Rows keep their order within it."""
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(rows[:, 1])) + 1)


@dataclass(frozen=True, eq=False)
class Facts:
    """Every array holds rows of (head, relation, tail), which index `keys` and `relations`."""

    keys: list[str]
    names: list[str]
    relations: list[str]
    triples: Array  # what witnesses may see
    reviewed: Array = field(default_factory=no_triples)  # of those, accepted one by one: never a label
    bulk: Array = field(default_factory=no_triples)  # accepted in bulk: fills a slot, reaches no witness
    rejected: Array = field(default_factory=no_triples)

    @classmethod
    def from_triples(cls, triples: Iterable[Triple], names: Mapping[str, str] | None = None) -> "Facts":
        """Ids follow sorted keys, so the order and repetition of the input change nothing."""
        entities: dict[str, int] = {}
        relations: dict[str, int] = {}
        flat = array("i")
        for head, relation, tail in triples:
            flat.append(entities.setdefault(head, len(entities)))
            flat.append(relations.setdefault(relation, len(relations)))
            flat.append(entities.setdefault(tail, len(entities)))
        keys, names = sorted(entities), names or {}
        empty = cls(keys, [names.get(key, key) for key in keys], sorted(relations), no_triples())
        rows = empty.translate(np.array(flat).reshape(-1, 3), list(entities), list(relations))
        return replace(empty, triples=rows[np.unique(empty.codes(rows), return_index=True)[1]])

    @cached_property
    def entity_ids(self) -> dict[str, int]:
        return {key: i for i, key in enumerate(self.keys)}

    @cached_property
    def relation_ids(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.relations)}

    def relation_id(self, name: str) -> int:
        if name not in self.relation_ids:
            raise unknown_relation(name, self.relations)
        return self.relation_ids[name]

    def translate(self, rows: Array, keys: Sequence[str], relations: Sequence[str]) -> Array:
        """Renumber rows that index other lists, dropping those with a name that is unknown here."""
        entity = np.array([self.entity_ids.get(key, -1) for key in keys], np.int32)
        relation = np.array([self.relation_ids.get(name, -1) for name in relations], np.int32)
        rows = np.column_stack([entity[rows[:, 0]], relation[rows[:, 1]], entity[rows[:, 2]]])
        return rows[(rows >= 0).all(axis=1)]

    def encode(self, triples: Iterable[Triple]) -> Array:
        """Rows for the triples whose three names are known, in their order."""
        entity, relation = self.entity_ids.get, self.relation_ids.get
        rows = np.array([(entity(h, -1), relation(r, -1), entity(t, -1)) for h, r, t in triples], np.int32)
        rows = rows.reshape(-1, 3)
        return rows[(rows >= 0).all(axis=1)]

    def decode(self, rows: Array) -> list[Triple]:
        return [(self.keys[h], self.relations[r], self.keys[t]) for h, r, t in rows.tolist()]

    def codes(self, rows: Array) -> Array:
        """One integer a row, in the rows' sort order. Relations may be directed (see `both_ways`)."""
        heads, relations, tails = rows.astype(np.int64).T
        return (heads * 2 * len(self.relations) + relations) * len(self.keys) + tails

    def among(self, rows: Array, others: Array) -> Array:
        return np.isin(self.codes(rows), self.codes(others))

    def both_ways(self, rows: Array) -> Array:
        """Rows of (subject, directed relation, answer). Of R relations, r + R is r read backwards."""
        backwards = rows[:, ::-1] + np.array([0, len(self.relations), 0], rows.dtype)
        return np.concatenate([rows, backwards])

    def same_as(self, other: "Facts") -> bool:
        pairs = ((getattr(self, part.name), getattr(other, part.name)) for part in fields(self))
        return all(mine == theirs if isinstance(mine, list) else np.array_equal(mine, theirs) for mine, theirs in pairs)

    def with_entities(self, keys: Iterable[str]) -> "Facts":
        """Append entities that have no facts yet. Existing ids stay."""
        new = sorted(set(keys) - self.entity_ids.keys())
        return replace(self, keys=self.keys + new, names=self.names + new) if new else self
