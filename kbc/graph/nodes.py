"""Between keys and nodes. All that differs in an adopted graph is here."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from kbc.cypher import nodes as cypher
from kbc.errors import KbcError
from kbc.graph.connection import Run
from kbc.records import Label
from kbc.runtime.wording import some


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


def adopted_labels(run: Run) -> list[Label]:
    """In order of adoption. A label that was adopted again has its later properties."""
    stored = (Label(**label) for (settings,) in run(cypher.ADOPTIONS) for label in json.loads(settings)["labels"])
    return list({label.label: label for label in stored}.values())


class Directory:
    """Ids hold for the transaction of `run` only."""

    def __init__(self, run: Run, adopted: Sequence[Label] | None = None) -> None:
        self.run = run
        self.adopted = list(adopted_labels(run) if adopted is None else adopted)
        self.labels = self.adopted + [cypher.ENTITY] * all(label.label != "Entity" for label in self.adopted)

    def everyone(self) -> Nodes:
        return self._find(cypher.ALL)

    def ids_of(self, keys: Collection[str]) -> dict[str, int]:
        """Keys that no node has are left out."""
        if not self.adopted:
            return dict(zip(*self.run(cypher.ENTITY_IDS, keys=list(keys))[0], strict=True))
        prefixes = [f"{label.label}:" for label in self.labels]
        found = self._with_values({*keys, *(key.removeprefix(prefix) for key in keys for prefix in prefixes)})
        rows = zip(found.values, found.kinds, found.ids, strict=True)
        ids = {f"{label}:{value}": id_ for value, kind, id_ in rows for label in found.labels[kind]}
        ids |= {found.qualified(row): id_ for row, id_ in enumerate(found.ids)}
        ids |= zip(found.keys, found.ids, strict=True)
        for value in set(found.values).intersection(keys).difference(ids):
            options = sorted(key for key, own in zip(found.keys, found.values, strict=True) if own == value)
            raise KbcError(f"Nodes of several labels have the key {value}. Write {' or '.join(options)}.")
        return {key: ids[key] for key in keys if key in ids}

    def taken(self, words: Collection[str]) -> dict[str, int]:
        """The words that are keys of adopted nodes, each with one such node."""
        found = self._with_values(words) if self.adopted else Nodes()
        rows = zip(found.values, found.ids, found.kinds, strict=True)
        return {word: id_ for word, id_, kind in rows if found.found_by[kind] is not cypher.ENTITY}

    def described(self, ids: Collection[int]) -> dict[int, tuple[str, str]]:
        """Each node's key and name."""
        found = self._find(cypher.WITH_IDS, ids=list(ids))
        if self.adopted:
            found = self._with_values(found.values)  # a key depends on who else has the value
        return dict(zip(found.ids, zip(found.keys, found.names, strict=True), strict=True))

    def _with_values(self, texts: Collection[str]) -> Nodes:
        numbers = (int(text) for text in texts if len(text) <= 20 and text.removeprefix("-").isdecimal())
        return self._find(cypher.WITH_KEYS, values=[*texts, *(n for n in numbers if -(2**63) <= n < 2**63)])

    def _find(self, condition: str, **parameters: object) -> Nodes:
        found = Nodes()
        for place, label in enumerate(self.labels):
            first = len(found.ids)
            for labels, ids, keys, names in self.run(cypher.find(label, self.labels[:place], condition), **parameters):
                if not set(map(type, keys)) <= {str, int}:
                    raise self._missing(label, ids, keys)
                values = list(map(str, keys))
                found.ids += ids
                found.values += values
                found.names += [name or value for name, value in zip(names, values, strict=True)]
                found.kinds += [len(found.labels)] * len(ids)
                found.labels.append(sorted(labels))
                found.found_by.append(label)
            if repeated := _repeated(found.values[first:]):
                raise KbcError(
                    f"Several {label.label} nodes have the same {label.key}: {some(sorted(repeated))}. Merge them, or "
                    f"choose a property that is unique with `kbc adopt --label {label.label} --key PROPERTY`."
                )
        found.keys = found.values
        if self.adopted and (shared := _repeated(found.values)):
            found.keys = [found.qualified(row) if value in shared else value for row, value in enumerate(found.values)]
            if repeated := _repeated(found.keys):
                raise KbcError(f"Several nodes would have the key {some(sorted(repeated))}. Rename one of each.")
        return found

    def _missing(self, label: Label, ids: list[int], keys: list[object]) -> KbcError:
        lacking = [id_ for id_, key in zip(ids, keys, strict=True) if type(key) not in (str, int)]
        rows = self.run(cypher.PROPERTIES, ids=lacking[:3])
        examples = "; ".join(json.dumps(row, ensure_ascii=False, default=str)[:120] for (row,) in rows)
        return KbcError(
            f"{len(lacking):,} {label.label} nodes have no text or whole number as their {label.key}, such as "
            f"{examples}. Give them one, or choose another with `kbc adopt --label {label.label} --key PROPERTY`."
        )


def _repeated(texts: list[str]) -> set[str]:
    return {text for text, n in Counter(texts).items() if n > 1} if len(set(texts)) < len(texts) else set()
