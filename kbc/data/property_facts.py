"""Properties as facts whose tails are values, which all properties share.

Every witness then reads them, and a path rule finds a copy from either end: an order's shipCountry is its customer's
country, and an order whose shipName is a customer's companyName is that customer's.
"""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from kbc.data.copies import COPIED, copied, hashes_of, is_quoted
from kbc.data.facts import UNKNOWN_KIND, Array, Facts, Numbering, no_triples
from kbc.data.properties import Property
from kbc.data.sources import RANGE_KEY, VALUE_KEY, Source, unused

RANGES = (4, 12)  # of one property, at least and at most
MOST_SPELLINGS = 4  # of one value
NAME, RESEMBLES = "name", "resembles"


@dataclass(frozen=True)
class _Ranges:
    """Quantiles of a number or date. The last is for any other value, and says only that there is one."""

    lowest: Array
    names: list[str]

    @classmethod
    def of(cls, column: Property) -> _Ranges:
        if not column.is_measured:
            return cls(np.empty(0), ["set"])
        codes = column.codes[np.isfinite(column.numbers[column.codes])]
        codes = codes[np.argsort(column.numbers[codes], kind="stable")]
        numbers, count = column.numbers[codes], int(np.clip(len(codes) ** 0.5 / 3, *RANGES))
        lowest = np.unique(numbers)
        if len(lowest) > RANGES[1]:
            lowest = np.unique(numbers[np.arange(count) * len(codes) // count])
        starts = np.append(numbers.searchsorted(lowest), len(codes))
        ends = [
            (column.values[a], column.values[b]) for a, b in zip(codes[starts[:-1]], codes[starts[1:] - 1], strict=True)
        ]
        return cls(lowest, [low if low == high else f"between {low} and {high}" for low, high in ends] + ["set"])

    def of_rows(self, column: Property) -> Array:
        if not len(self.lowest):
            return np.zeros(len(column.codes), int)
        numbers = column.numbers[column.codes]
        return np.where(np.isfinite(numbers), self.lowest.searchsorted(numbers, "right") - 1, len(self.lowest))


class PropertyFacts:
    """Chosen on the whole graph, so that all shards have the same relations."""

    def __init__(self, facts: Facts) -> None:
        columns = [column for column in facts.properties if len(column.entities)]
        valued = [column for column in columns if column.kind != "vector"]
        valued += _names_as_values(facts, valued)
        self.facts = replace(facts, properties=valued + [column for column in columns if column.kind == "vector"])
        self.relations, self.sources = list(facts.relations), list(facts.sources)
        self._parts: list[tuple[int, int, _Ranges | None]] = []  # a column's place, a relation, and its ranges
        copies = copied(facts, valued) if valued else set()
        for place, column in enumerate(valued):
            # Values that are found nowhere else can be neither evidence nor answers, and would be most of the entities.
            exact = place in copies or _is_shared(column) or is_quoted(facts, column)
            if exact:
                self._parts.append((place, self._relation(column.name, column.name, column.kind), None))
            if not exact or (column.is_measured and len(column.values) > RANGES[1]):
                name = f"{column.name} range" if exact else column.name
                self._parts.append((place, self._relation(name, column.name, "range"), _Ranges.of(column)))
        # Near-equal values matter where equal ones do.
        self._copies = [place for place in sorted(copies) if not valued[place].is_measured]
        self._resembles = self._relation(RESEMBLES, RESEMBLES, "alias") if self._spellings(valued) else None

    def sizes(self) -> Array:
        """How many facts each node's properties come to."""
        total = np.zeros(len(self.facts.keys), np.int64)
        for place, _, _ in self._parts:
            total += np.bincount(self.facts.properties[place].entities, minlength=len(total))
        return total

    def applied(self, shard: Facts) -> Facts:
        """`shard` is `self.facts` or a part of it. Its numbers and vectors also stay as they are."""
        if not shard.properties:
            return shard
        columns = [column.compacted() for column in shard.properties]
        ids, names, rows = Numbering(shard.entity_ids), dict[str, str](), [no_triples()]
        for place, relation, ranges in self._parts:
            column = columns[place]
            if ranges:
                keys = [f"{RANGE_KEY}{column.name} {i}" for i in range(len(ranges.names))]
                names.update(zip(keys, ranges.names, strict=True))
            else:
                keys = [VALUE_KEY + value for value in column.values]
            tails = np.array([ids[key] for key in keys], np.int32)[ranges.of_rows(column) if ranges else column.codes]
            rows.append(np.column_stack([column.entities, np.full(len(tails), relation), tails]))
        added = list(ids)[len(shard.keys) :]
        grown = replace(
            shard,
            keys=list(ids),
            names=shard.names + [names.get(key) or key.removeprefix(VALUE_KEY) for key in added],
            relations=self.relations,
            stand_for=self.sources,
            kinds=np.pad(shard.kinds, (0, len(added) if shard.labels else 0), constant_values=UNKNOWN_KIND),
            texts=shard.texts + [""] * len(added) if shard.texts else [],
            properties=[
                replace(column, values=[]) for column in columns if column.is_measured or column.kind == "vector"
            ],
        )
        return self._with_rejections(_with_rows(grown, np.concatenate([*rows, self._resemblances(grown, columns)])))

    def _relation(self, name: str, origin: str, form: str) -> int:
        self.relations.append(unused(name, self.relations))
        self.sources.append(Source(origin, form))
        return len(self.relations) - 1

    def _spellings(self, columns: list[Property]) -> list[list[str]]:
        """Groups of values that have the same letters."""
        groups = defaultdict(list)
        for value in {value for place in self._copies for value in columns[place].values}:
            groups[letters_of(value)].append(value)
        return [group for letters, group in groups.items() if letters and 1 < len(group) <= MOST_SPELLINGS]

    def _resemblances(self, facts: Facts, columns: list[Property]) -> Array:
        if self._resembles is None:
            return no_triples()
        pairs = (pair for group in self._spellings(columns) for pair in permutations(group, 2))
        return facts.encode(
            (VALUE_KEY + one, self.relations[self._resembles], VALUE_KEY + other) for one, other in pairs
        )

    def _with_rejections(self, facts: Facts) -> Facts:
        pairs = zip(self.sources, self.relations, strict=True)
        relation = {source.name: name for source, name in pairs if source.is_property and source.is_target}
        values = [[key, relation[name], value] for key, name, value in facts.rejected_values if name in relation]
        rows = facts.encode((key, name, VALUE_KEY + value) for key, name, value in values)
        rows = rows[~facts.among(rows, facts.triples) & ~facts.among(rows, facts.bulk)]
        rows = facts.distinct(np.concatenate([facts.rejected, rows[~np.isin(rows[:, 0], facts.foreign)]]))
        renamed = [row for row in values if row[1] not in relation]
        return replace(facts, rejected=rows, rejected_values=facts.rejected_values + renamed)


def letters_of(value: str) -> str:
    """Without case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", value).casefold())


def _with_rows(facts: Facts, rows: Array) -> Facts:
    """An accepted property counts as an accepted edge does."""
    relations = defaultdict[str, list[int]](list)
    for relation, source in enumerate(facts.sources):
        relations[source.name] += [relation] if source.is_property else []

    def accepted(way: str) -> Array:
        slots = [
            (facts.entity_ids[key], relation, 0)
            for key, name, own in facts.accepted_properties
            if own == way and key in facts.entity_ids
            for relation in relations[name]
        ]
        return facts.among(rows * [1, 1, 0], np.array(slots))

    bulk = accepted("bulk")
    return replace(
        facts,
        triples=facts.distinct(np.concatenate([facts.triples, rows[~bulk]])),
        reviewed=facts.distinct(np.concatenate([facts.reviewed, rows[accepted("review")]])),
        bulk=facts.distinct(np.concatenate([facts.bulk, rows[bulk]])),
    )


def _is_shared(column: Property) -> bool:
    if column.kind == "identifier":
        return bool((np.bincount(column.codes)[column.codes] > 1).mean() >= COPIED)
    return not column.is_measured


def _names_as_values(facts: Facts, columns: list[Property]) -> list[Property]:
    """The names that are some other node's value, as a customer's is its orders' shipName."""
    names = hashes_of(facts.names if columns else [])
    wanted, own = np.zeros((2, len(names)), bool)
    for column in columns:
        if not column.is_measured:
            values = hashes_of(column.values)[column.codes]
            wanted |= np.isin(names, values)
            own[column.entities[names[column.entities] == values]] = True
    nodes, codes = np.flatnonzero(wanted & ~own), Numbering()
    rows = np.array([codes[facts.names[node]] for node in nodes.tolist()], np.int32)
    return [Property(NAME, "alias", nodes, rows, list(codes))] if len(nodes) else []
