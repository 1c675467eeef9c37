"""A graph as integer arrays and names: what all numeric code takes."""

import hashlib
import json
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kbc.data.properties import Property
from kbc.data.sources import NODE, RANGE, RANGE_KEY, VALUE, VALUE_KEY, Source
from kbc.errors import unknown_relation
from kbc.records import Triple

Array = NDArray[Any]
ROW_FIELDS = ("triples", "reviewed", "bulk", "rejected", "elsewhere")
UNKNOWN_KIND = -1
LONGEST_TEXT = 2000  # characters that are read of a description
NEW_VALUES = 6  # ids past the last entity's stand for a question's answers that are no nodes


class Numbering(dict[str, int]):
    """Gives each new text the next number."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return len(self) - 1


def no_triples() -> Array:
    return np.empty((0, 3), np.int32)


def split_by_relation(rows: Array) -> list[Array]:
    """One group for each relation in the second column. Rows keep their order within it."""
    rows = rows[np.argsort(rows[:, 1], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(rows[:, 1])) + 1) if len(rows) else []


def positions(values: Array) -> Callable[[Array], Array]:
    """A function that gives the first place of each integer among `values`, or -1."""
    order = np.argsort(values, kind="stable")
    ordered = np.append(values[order], np.iinfo(np.int64).max)
    order = np.append(order, -1)

    def find(wanted: Array) -> Array:
        found = np.searchsorted(ordered, wanted)
        return np.where(ordered[found] == wanted, order[found], -1)

    return find


@dataclass(frozen=True, eq=False)
class Facts:
    """Rows are (head, relation, tail), which index `keys` and `relations`."""

    keys: list[str]
    names: list[str]
    relations: list[str]
    triples: Array  # what witnesses may see
    reviewed: Array = field(default_factory=no_triples)  # of those, accepted one by one: never a label
    bulk: Array = field(default_factory=no_triples)  # accepted in bulk: fills a slot, reaches no witness
    rejected: Array = field(default_factory=no_triples)
    elsewhere: Array = field(default_factory=no_triples)  # slots that an ignored node fills; the tail is the head
    labels: list[list[str]] = field(default_factory=list)  # of each kind of node; empty if all are alike
    kinds: Array = field(default_factory=lambda: np.empty(0, np.int32))  # for each entity, if there are labels
    foreign: Array = field(default_factory=lambda: np.empty(0, np.int64))  # in a part: entities that others own
    texts: list[str] = field(default_factory=list)  # each entity's description, or ""; empty if none has one
    rejected_values: list[list[str]] = field(default_factory=list)  # (head's key, relation, a value that is no node)
    properties: list[Property] = field(default_factory=list)  # of adopted nodes
    accepted_properties: list[list[str]] = field(default_factory=list)  # (key, property, "bulk" or "review")
    stand_for: list[Source] = field(default_factory=list)  # see `sources`; empty if each relation is an edge type

    @classmethod
    def from_triples(cls, triples: Iterable[Triple], names: Mapping[str, str] | None = None) -> Facts:
        entities = Numbering()
        relations = Numbering()
        flat = array("i")
        names = names or {}
        for head, relation, tail in triples:
            flat.extend((entities[head], relations[relation], entities[tail]))
        rows = np.array(flat).reshape(-1, 3)
        return cls(list(entities), [names.get(key, key) for key in entities], list(relations), rows).in_order()

    def in_order(self, also: Array | bool = False) -> Facts:
        """Ids follow sorted keys, so the order and repetition of the input change nothing.

        Relations and entities without a fact are dropped, but for the entities that `also` marks.
        """
        used = np.zeros(len(self.keys), bool) | also
        stated = np.zeros(len(self.relations), bool)
        for rows in (self.triples, self.bulk):
            used[rows[:, 0]] = used[rows[:, 2]] = stated[rows[:, 1]] = True
        entities = np.array(sorted(np.flatnonzero(used).tolist(), key=self.keys.__getitem__), np.int64)
        return self.only(entities, relations=sorted(compress(self.relations, stated)))

    def only(self, entities: Array, relations: list[str] | None = None, rows: bool = True) -> Facts:
        """These entities, in this order, with the rows between them or with none. Likewise `relations`."""
        chosen = entities.tolist()
        keys = [self.keys[i] for i in chosen]
        names = [self.names[i] for i in chosen]
        kinds = self.kinds[entities] if self.labels else self.kinds
        kept = Facts(
            keys,
            names,
            self.relations if relations is None else relations,
            no_triples(),
            labels=self.labels,
            kinds=kinds,
            texts=[self.texts[i] for i in chosen] if self.texts else [],
            rejected_values=self.rejected_values,
            accepted_properties=self.accepted_properties,
            stand_for=self.stand_for if relations is None else [],
        )
        if not rows:
            return kept
        entity = np.full(len(self.keys), -1, np.int32)
        entity[entities] = np.arange(len(entities))
        relation = np.array([kept.relation_ids.get(name, -1) for name in self.relations], np.int32)
        arrays: dict[str, Any] = {
            name: kept.distinct(_renumbered(getattr(self, name), entity, relation)) for name in ROW_FIELDS
        }
        return replace(kept, properties=[column.renumbered(entity) for column in self.properties], **arrays)

    @cached_property
    def entity_ids(self) -> dict[str, int]:
        return {key: i for i, key in enumerate(self.keys)}

    @cached_property
    def relation_ids(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.relations)}

    @cached_property
    def sources(self) -> list[Source]:
        """What each relation stands for."""
        return self.stand_for or [Source(name) for name in self.relations]

    @cached_property
    def sorts(self) -> Array:
        """Whether each entity is a NODE, or a property's VALUE or RANGE."""
        if not self.stand_for:
            return np.full(len(self.keys), NODE, np.int8)
        marks = {VALUE_KEY: VALUE, RANGE_KEY: RANGE}
        return np.array([marks.get(key[: len(VALUE_KEY)], NODE) for key in self.keys], np.int8)

    def relation_id(self, name: str) -> int:
        if name not in self.relation_ids:
            raise unknown_relation(name, self.relations)
        return self.relation_ids[name]

    def translate(self, rows: Array, keys: Sequence[str], relations: Sequence[str]) -> Array:
        """Renumber rows that index other lists, dropping those with a name that is unknown here."""
        entity = np.array([self.entity_ids.get(key, -1) for key in keys], np.int32)
        return _renumbered(rows, entity, np.array([self.relation_ids.get(name, -1) for name in relations], np.int32))

    def encode(self, triples: Iterable[Triple]) -> Array:
        """Rows for the triples whose three names are known, in their order."""
        entity, relation = self.entity_ids.get, self.relation_ids.get
        rows = np.array([(entity(h, -1), relation(r, -1), entity(t, -1)) for h, r, t in triples], np.int32)
        rows = rows.reshape(-1, 3)
        return rows[(rows >= 0).all(axis=1)]

    def decode(self, rows: Array) -> list[Triple]:
        return [(self.keys[h], self.relations[r], self.keys[t]) for h, r, t in rows.tolist()]

    @property
    def width(self) -> int:
        """How many ids an answer can have."""
        return len(self.keys) + NEW_VALUES

    def codes(self, rows: Array) -> Array:
        """One integer a row, in the rows' sort order. Relations may be directed (see `both_ways`)."""
        return (rows[:, 0].astype(np.int64) * (2 * len(self.relations)) + rows[:, 1]) * self.width + rows[:, 2]

    def distinct(self, rows: Array) -> Array:
        """Sorted. Sorting codes is many times faster than sorting rows."""
        codes = np.sort(self.codes(rows))
        codes = codes[np.diff(codes, prepend=-1) > 0]
        found = np.empty((len(codes), 3), np.int32)
        slots, found[:, 2] = np.divmod(codes, self.width)
        found[:, 0], found[:, 1] = np.divmod(slots, 2 * len(self.relations))
        return found

    def among(self, rows: Array, others: Array) -> Array:
        if not (len(rows) and len(others)):
            return np.zeros(len(rows), bool)
        return positions(self.codes(others))(self.codes(rows)) >= 0

    def both_ways(self, rows: Array) -> Array:
        """Rows of (subject, directed relation, answer). Of R relations, r + R is r read backwards."""
        backwards = rows[:, ::-1] + np.array([0, len(self.relations), 0], rows.dtype)
        return np.concatenate([rows, backwards])

    @cached_property
    def digest(self) -> str:
        """Of all that it holds."""

        def plain(part: Any) -> object:
            if isinstance(part, np.ndarray):
                return hashlib.sha256(part.astype(np.float64).tobytes()).hexdigest()
            return [getattr(part, own.name) for own in fields(part)]

        return hashlib.sha256(json.dumps(self, default=plain).encode()).hexdigest()

    def same_as(self, other: Facts) -> bool:
        return self.digest == other.digest

    def with_entities(self, keys: Iterable[str]) -> Facts:
        """Append entities that have no facts yet. Existing ids stay."""
        new = sorted(set(keys) - self.entity_ids.keys())
        kinds = np.pad(self.kinds, (0, len(new) if self.labels else 0), constant_values=UNKNOWN_KIND)
        texts = self.texts + [""] * len(new) if self.texts else []
        names = self.names + [key.removeprefix(VALUE_KEY) for key in new]
        return replace(self, keys=self.keys + new, names=names, kinds=kinds, texts=texts) if new else self

    def with_texts(self, texts: Mapping[str, str]) -> Facts:
        """In place of these entities' own. Keys that fit none are ignored."""
        own = zip(self.keys, self.texts or [""] * len(self.keys), strict=True)
        merged = [texts.get(key, text)[:LONGEST_TEXT] for key, text in own]
        return replace(self, texts=merged if any(merged) else [])


def _renumbered(rows: Array, entity: Array, relation: Array) -> Array:
    rows = np.column_stack([entity[rows[:, 0]], relation[rows[:, 1]], entity[rows[:, 2]]])
    return rows[(rows[:, 0] >= 0) & (rows[:, 1] >= 0) & (rows[:, 2] >= 0)]
