"""The nodes' properties, read one at a time and in batches of bounded size."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np

from kbc.cypher import columns as cypher
from kbc.cypher.facts import RELATION_TYPES
from kbc.cypher.nodes import ENTITY
from kbc.cypher.texts import OWN
from kbc.data.facts import LONGEST_TEXT, Array, Numbering
from kbc.data.properties import Property
from kbc.graph import property_kinds as kinds
from kbc.graph.connection import Run
from kbc.graph.nodes import Directory
from kbc.graph.sensitive import is_secret_name, is_secret_value
from kbc.loaders.cells import LONGEST_KEY
from kbc.records import Label, PropertyUse
from kbc.runtime import progress

SAMPLE = 300  # values, from which a property's form is judged
BATCH_BYTES = 20_000_000
MOST_ITEMS = 8192  # of a list
VECTOR_NUMBERS = 2**27  # of one property; beyond that its vectors are shortened
DISTINCT_SUFFIX = ".property"  # after the name of a property that an edge type has too
# What kbc calls the properties of its own nodes and edges.
_KBCS_OWN = frozenset(
    "key name text id command started state settings summary format relies_on current relation confidence threshold "  # noqa: SIM905
    "reason model single_valued kind quote accepted value size patterns weight role range".split()
)


@dataclass
class Contents:
    """Nodes are numbered by their rows."""

    properties: list[Property] = field(default_factory=list)
    prose: dict[int, str] = field(default_factory=dict)
    uses: list[PropertyUse] = field(default_factory=list)


@dataclass(frozen=True)
class _Column:
    """One property of one label."""

    run: Run
    name: str
    label: Label
    ids: Array

    def sample(self) -> list[Any]:
        return self._read(self.ids[:: -(-len(self.ids) // SAMPLE)])[1]

    def batches(self, sample: list[Any]) -> Iterator[tuple[Array, list[Any]]]:
        """Of ids and values."""
        size = max(BATCH_BYTES // (200 + 2 * max((len(str(value)) for value in sample), default=0)), 1)
        return (self._read(self.ids[start : start + size]) for start in range(0, len(self.ids), size))

    def _read(self, ids: Array) -> tuple[Array, list[Any]]:
        limits = {"longest": LONGEST_TEXT, "most_items": MOST_ITEMS}
        ((found, values),) = self.run(cypher.VALUES, ids=ids.tolist(), name=self.name, **limits)
        if not set(map(type, values)) <= {str, int, float, bool, list}:  # Neo4j's own vectors, or bytes
            values = [
                [] if isinstance(v, bytes | bytearray) else getattr(v, "to_native", lambda v=v: v)() for v in values
            ]
        return np.array(found, np.int64), values


type _Sampled = list[tuple[_Column, list[Any]]]
type Rows = Callable[[Array], Array]  # from node ids


def relation_for(name: str, edge_types: Collection[str]) -> str:
    return name + DISTINCT_SUFFIX if name in edge_types else name


def read_contents(directory: Directory, row_of: Rows, ignored: Collection[str]) -> Contents:
    contents, by_name = Contents(), _columns(directory)
    if not by_name:
        return contents
    edge_types = {name for (name,) in directory.run(RELATION_TYPES)}
    for name in progress.track("Reading the properties", sorted(by_name)):
        forms = _by_form(by_name[name], name in ignored)
        for form, own in sorted(forms.items()):
            kind = form
            if form == kinds.TEXT:
                _add_prose(contents.prose, own, row_of)
            elif form in (kinds.PLAIN, kinds.VECTOR):
                if form == kinds.VECTOR and kinds.PLAIN in forms:  # a name stands for one column
                    continue
                found = (_plain if form == kinds.PLAIN else _vectors)(relation_for(name, edge_types), own, row_of)
                contents.properties += [found] * bool(len(found.entities))
                kind = found.kind + " list" * found.many
            labels = [column.label.label for column, _ in own]
            contents.uses.append(PropertyUse(name, kind, labels, sum(len(column.ids) for column, _ in own)))
    contents.properties.sort(key=lambda found: found.name)
    return contents


def _columns(directory: Directory) -> dict[str, list[_Column]]:
    run, by_name = directory.run, defaultdict(list)
    if not any(_may_have_more(run, label) for label in directory.labels):
        return {}
    for place, label in enumerate(directory.labels):
        holders = defaultdict(list)
        for names, ids in run(cypher.holders(label, directory.labels[:place])):
            own = np.array(ids, np.int64)
            for name in names:
                holders[name].append(own)
        for name, groups in holders.items():
            if not (name.startswith("kbc_") or name == OWN or (label is ENTITY and name in (label.key, label.name))):
                by_name[name].append(_Column(run, name, label, np.sort(np.concatenate(groups))))
    return _without_bare_keys(by_name)


def _may_have_more(run: Run, label: Label) -> bool:
    """Than a key, a name and a text. Spares a graph that has no more a second pass over its nodes."""
    names = {name for (name,) in run(cypher.NAMES)} - _KBCS_OWN
    if all(name.startswith("kbc_") for name in names - _naming(label)):
        names = {name for (name,) in run(cypher.of_some(label.label))}
    return any(not name.startswith("kbc_") for name in names - {*_naming(label), OWN})


def _naming(label: Label) -> set[str | None]:
    return {label.key, label.name, label.last_name}


def _without_bare_keys(by_name: dict[str, list[_Column]]) -> dict[str, list[_Column]]:
    """Keys and names are evidence only if there are other properties, which may repeat them.

    An id counts only if another label refers to it by its name.
    """
    if all(column.name in _naming(column.label) for own in by_name.values() for column in own):
        return {}
    return {
        name: own
        for name, own in by_name.items()
        if not kinds.is_identifying(name) or any(column.label.key != name for column in own)
    }


def _by_form(columns: list[_Column], ignored: bool) -> dict[str, _Sampled]:
    name = columns[0].name
    if ignored or is_secret_name(name):
        return {kinds.IGNORED if ignored else kinds.SECRET: [(column, []) for column in columns]}
    forms: dict[str, _Sampled] = defaultdict(list)
    for column in columns:
        sample = column.sample()
        forms[kinds.form_of(name, sample, name not in _naming(column.label))].append((column, sample))
    return forms


def _batches(columns: _Sampled) -> Iterator[tuple[Array, list[Any]]]:
    return chain.from_iterable(column.batches(sample) for column, sample in columns)


def _add_prose(prose: dict[int, str], columns: _Sampled, row_of: Rows) -> None:
    for ids, values in _batches(columns):
        for row, value in zip(row_of(ids).tolist(), values, strict=True):
            pieces = [item for item in kinds.items_of(value) if isinstance(item, str) and not is_secret_value(item)]
            # LightRAG joins a node's descriptions with <SEP>.
            if text := "\n".join(filter(None, [prose.get(row), *pieces])).replace("<SEP>", "\n"):
                prose[row] = text[:LONGEST_TEXT]


def _plain(name: str, columns: _Sampled, row_of: Rows) -> Property:
    numbering, lists, nodes = Numbering(), 0, 0
    all_rows, all_codes = [], []
    for ids, values in _batches(columns):
        rows, types = row_of(ids), set(map(type, values))
        nodes += len(values)
        if list in types:
            lists += sum(isinstance(value, list) for value in values)
            items = [list(dict.fromkeys(item for item in kinds.items_of(v) if item is not None)) for v in values]
            rows, values = np.repeat(rows, list(map(len, items))), list(chain.from_iterable(items))
        texts = map(kinds.as_text if types & {bool, list} else str, values)
        all_rows.append(rows.astype(np.int32))
        all_codes.append(np.fromiter(map(numbering.__getitem__, texts), np.int32, len(values)))
    kept = sorted(text for text in numbering if len(text) <= LONGEST_KEY and not is_secret_value(text))
    code = np.full(len(numbering), -1, np.int32)
    code[[numbering[text] for text in kept]] = np.arange(len(kept))
    rows, codes = np.concatenate(all_rows), code[np.concatenate(all_codes)]
    rows, codes = rows[usable := (rows >= 0) & (codes >= 0)], codes[usable]
    kind, numbers = kinds.kind_of(columns[0][0].name, kept, np.bincount(codes, minlength=len(kept)))
    return Property(name, kind, rows, codes, kept, 2 * lists > nodes, numbers)


def _vectors(name: str, columns: _Sampled, row_of: Rows) -> Property:
    """Too many numbers for memory are shortened by a random projection, which keeps the vectors' nearness."""
    size, most = kinds.dimension_of(columns[0][1]), sum(len(column.ids) for column, _ in columns)
    width = min(size, max(VECTOR_NUMBERS // most, 32))
    projection = np.random.default_rng(0).normal(0, width**-0.5, (size, width)) if width < size else None
    rows, numbers, filled = np.empty(most, np.int32), np.empty((most, width), np.float32), 0
    for ids, values in _batches(columns):
        fitting = [i for i, v in enumerate(values) if isinstance(v, list) and len(v) == size and type(v[0]) is float]
        vectors, own = np.array([values[i] for i in fitting], float).reshape(-1, size), row_of(ids[fitting])
        usable = (np.abs(vectors) < np.finfo(np.float32).max / size).all(axis=1) & (own >= 0)
        place = slice(filled, filled := filled + int(usable.sum()))
        rows[place], numbers[place] = (
            own[usable],
            vectors[usable] if projection is None else vectors[usable] @ projection,
        )
    return Property(name, kinds.VECTOR, rows[:filled], np.arange(filled), [], numbers=numbers[:filled])
