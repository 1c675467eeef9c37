"""Between keys and nodes. All that differs in an adopted graph is here."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kbc.cypher import nodes as cypher
from kbc.cypher import proposed_values
from kbc.errors import KbcError
from kbc.graph.connection import Run
from kbc.graph.sensitive import without_secrets
from kbc.records import Label
from kbc.runtime.wording import some


class Reference(NamedTuple):
    """Finds a node again in a later run, whatever has been adopted since."""

    label: str | None  # None for kbc's own nodes: an Entity by its key, a ProposedValue by its value
    key: str | None  # the property
    value: str
    name: str | None = None  # without a key property, the value begins with these
    last_name: str | None = None

    @classmethod
    def to(cls, label: Label, value: str) -> Reference:
        names = () if label.key else (label.name, label.last_name)
        return cls(None if label is cypher.ENTITY else label.label, label.key, value, *names)


class Node(NamedTuple):
    id: int
    key: str
    name: str
    label: Label  # that gives its key and name
    labels: list[str]
    value: str  # of the key property


@dataclass
class Nodes:
    """Columns, with a row for each node."""

    ids: list[int] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)  # Label:value, where another label has the same value
    values: list[str] = field(default_factory=list)  # of the key property
    names: list[str] = field(default_factory=list)
    kinds: list[int] = field(default_factory=list)  # these index `labels` and `found_by`
    labels: list[list[str]] = field(default_factory=list)
    found_by: list[Label] = field(default_factory=list)

    def qualified(self, row: int) -> str:
        return f"{self.found_by[self.kinds[row]].label}:{self.values[row]}"

    def spellings(self, row: int) -> list[str]:
        """Its key's value; and without a key property, then also its name."""
        label, value = self.found_by[self.kinds[row]], self.values[row]
        return [value, _stem(value)] if label.name and not label.key else [value]

    def node(self, row: int) -> Node:
        kind = self.kinds[row]
        return Node(
            self.ids[row], self.keys[row], self.names[row], self.found_by[kind], self.labels[kind], self.values[row]
        )


def adopted_labels(run: Run) -> list[Label]:
    """In order of adoption. A label that was adopted again has its later properties."""
    stored = (Label(**label) for (settings,) in run(cypher.ADOPTIONS) for label in json.loads(settings)["labels"])
    return list({label.label: label for label in stored}.values())


def adopted_names(run: Run, setting: str) -> list[str]:
    """All the "sources", or all that is "ignored"."""
    return sorted({name for (settings,) in run(cypher.ADOPTIONS) for name in json.loads(settings).get(setting, ())})


def value_ids(run: Run, values: Collection[str]) -> dict[str, int]:
    """Of the ProposedValue nodes that there are."""
    return {row[0]: row[1] for row in run(proposed_values.IDS, values=list(values))} if values else {}


def located(run: Run, references: Collection[Reference]) -> dict[Reference, int]:
    """Those that no node answers to, or several, are left out."""
    values = defaultdict(list)
    for reference in references:
        values[reference._replace(value="")].append(reference.value)
    found = defaultdict(list)
    for value, id_ in value_ids(run, values.pop(Reference(None, "value", ""), [])).items():
        found[Reference(None, "value", value)].append(id_)
    for kind, own in values.items():
        label = Label(kind.label, kind.key, kind.name, kind.last_name) if kind.label else cypher.ENTITY
        for _, ids, keys, _ in run(cypher.find(label, [], cypher.WITH_KEYS), values=_sought(own, [label])):
            for id_, value in zip(ids, keys, strict=True):
                found[kind._replace(value=str(value))].append(id_)
    return {reference: ids[0] for reference, ids in found.items() if len(ids) == 1}


class Directory:
    """Ids hold for the transaction of `run` only."""

    def __init__(self, run: Run, adopted: Sequence[Label] | None = None) -> None:
        self.run = run
        self.adopted = list(adopted_labels(run) if adopted is None else adopted)
        self.makes_entities = all(label.label != "Entity" for label in self.adopted)  # else the label is the user's
        self.labels = self.adopted + [cypher.ENTITY] * self.makes_entities

    def everyone(self) -> Nodes:
        return self._find(cypher.ALL)

    def ids_of(self, keys: Collection[str]) -> dict[str, int]:
        """Keys that no node has are left out."""
        if not self.adopted:
            return dict(zip(*self.run(cypher.ENTITY_IDS, keys=list(keys))[0], strict=True))
        ids = {}
        for key, nodes in self.with_keys(keys).items():
            fitting = [node for node in nodes if node.key == key] or nodes
            if len(fitting) > 1:
                options = " or ".join(sorted(node.key for node in fitting))
                raise KbcError(f"Several nodes go by {key}. Write {options}.")
            ids[key] = fitting[0].id
        return ids

    def with_keys(self, texts: Collection[str]) -> dict[str, list[Node]]:
        """The nodes that each text could mean, as a key's value or as Label:value."""
        prefixes = [f"{label.label}:" for label in self.labels] if self.adopted else []
        found = self._with_values({*texts, *(text.removeprefix(prefix) for text in texts for prefix in prefixes)})
        by_text = defaultdict(list)
        for row in range(len(found.ids)):
            node = found.node(row)
            for value in found.spellings(row):
                for text in (value, *(f"{label}:{value}" for label in node.labels if self.adopted)):
                    by_text[text].append(node)
        return {text: by_text[text] for text in texts if text in by_text}

    def one_each(self, keys: Collection[str]) -> dict[str, Node]:
        """A key that several nodes share means none."""
        found = self.with_keys(keys).items()
        return {key: node for key, own in found for node in own if node.key == key or len(own) == 1}

    def meant_by(self, texts: Collection[str]) -> dict[str, list[Node]]:
        """As `with_keys`, and by name for a text that is no node's key."""
        by_text = defaultdict(list, self.with_keys(texts))
        if names := [text for text in texts if text not in by_text]:
            ids = self._find(cypher.WITH_NAMES, names=names).ids
            for node in self.nodes(ids).values():
                by_text[node.name].append(node)
        return dict(by_text)

    def adopted_with(self, values: Collection[str]) -> dict[str, list[Node]]:
        """The adopted nodes whose key property has each value."""
        found, by_value = self._with_values(values) if self.adopted else Nodes(), defaultdict(list)
        wanted = set(values)
        for row in range(len(found.ids)):
            if (node := found.node(row)).label is not cypher.ENTITY:
                for value in wanted.intersection(found.spellings(row)):
                    by_value[value].append(node)
        return dict(by_value)

    def references(self, ids: Collection[int]) -> dict[int, Reference]:
        found = self._find(cypher.WITH_IDS, ids=list(ids))
        rows = zip(found.ids, found.kinds, found.values, strict=True)
        references = {id_: Reference.to(found.found_by[kind], value) for id_, kind, value in rows}
        others = [id_ for id_ in ids if id_ not in references]
        values = self.run(proposed_values.WITH_IDS, ids=others) if others else []
        return references | {id_: Reference(None, "value", value) for id_, value in values}

    def nodes(self, ids: Collection[int]) -> dict[int, Node]:
        """Those that kbc does not work on are left out."""
        found, wanted = self._find(cypher.WITH_IDS, ids=list(ids)), set(ids)
        if self.adopted:
            found = self._with_values(found.values)  # a key depends on who else has the value
        return {id_: found.node(row) for row, id_ in enumerate(found.ids) if id_ in wanted}

    def _with_values(self, texts: Collection[str]) -> Nodes:
        return self._find(cypher.WITH_KEYS, values=_sought(texts, self.adopted))

    def _find(self, condition: str, **parameters: object) -> Nodes:
        found = Nodes()
        for place, label in enumerate(self.labels):
            first = len(found.ids)
            for labels, ids, keys, names in self.run(cypher.find(label, self.labels[:place], condition), **parameters):
                if not set(map(type, keys)) <= {str, int}:
                    raise self._missing(label, ids, keys)
                values, names = list(map(str, keys)), self._whole(label, ids, names)
                found.ids += ids
                found.values += values
                found.names += [name or value for name, value in zip(names, values, strict=True)]
                found.kinds += [len(found.labels)] * len(ids)
                found.labels.append(sorted(labels))
                found.found_by.append(label)
            if repeated := _repeated(found.values[first:]):
                raise KbcError(
                    f"Several {label.label} nodes have the same {label.key}: {some(sorted(repeated))}. Merge them, or "
                    f"let kbc choose another key with `kbc adopt --label {label.label}`."
                )
        found.keys = found.values
        if self.adopted and (shared := _repeated(found.values)):
            found.keys = _distinct_keys(found, shared)
            if repeated := _repeated(found.keys):
                raise KbcError(f"Several nodes would have the key {some(sorted(repeated))}. Rename one of each.")
        if not all(label.key for label in self.adopted):
            shortest = [found.spellings(row)[-1] for row in range(len(found.ids))]
            taken = _repeated(shortest)
            rows = zip(found.keys, found.values, shortest, strict=True)
            found.keys = [key if short == value or short in taken else short for key, value, short in rows]
        return found

    def _whole(self, label: Label, ids: list[int], names: list[Any]) -> list[Any]:
        if True not in names:
            return names
        long = [id_ for id_, name in zip(ids, names, strict=True) if name is True]
        whole = {row[0]: row[1] for row in self.run(cypher.long_names(label), ids=long)}
        return list(map(whole.get, ids, names, strict=True))

    def _missing(self, label: Label, ids: list[int], keys: list[object]) -> KbcError:
        lacking = [id_ for id_, key in zip(ids, keys, strict=True) if type(key) not in (str, int)]
        rows = self.run(cypher.PROPERTIES, ids=lacking[:3])
        examples = "; ".join(json.dumps(without_secrets(row), ensure_ascii=False, default=str)[:120] for (row,) in rows)
        return KbcError(
            f"{len(lacking):,} {label.label} nodes have no text or whole number as their {label.key}, such as "
            f"{examples}. Give them one, or let kbc choose another key with `kbc adopt --label {label.label}`."
        )


def _stem(key: str) -> str:
    return key.rpartition("#")[0]


def _sought(texts: Collection[str], labels: Sequence[Label]) -> list[str | int]:
    """A key may be stored as a number, and one that is made of a name and an id is looked up by the name."""
    stems = [] if all(label.key for label in labels) else list(filter(None, map(_stem, texts)))
    numbers = (int(text) for text in texts if len(text) <= 20 and text.removeprefix("-").isdecimal())
    return [*texts, *stems, *(n for n in numbers if -(2**63) <= n < 2**63)]


def _distinct_keys(nodes: Nodes, shared: set[str]) -> list[str]:
    """An Entity gives way, so that importing an age of 42 leaves person 42 its key."""
    own = [nodes.found_by[kind] is cypher.ENTITY for kind in nodes.kinds]
    among_adopted = _repeated([value for value, is_own in zip(nodes.values, own, strict=True) if not is_own])
    return [
        nodes.qualified(row) if value in (shared if own[row] else among_adopted) else value
        for row, value in enumerate(nodes.values)
    ]


def _repeated(texts: list[str]) -> set[str]:
    return {text for text, n in Counter(texts).items() if n > 1} if len(set(texts)) < len(texts) else set()
