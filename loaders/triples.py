"""Files of any format to facts, with an account of what was cleaned, split and skipped."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from kbc.data.facts import Array, Facts, Numbering, no_triples, split_by_relation
from kbc.errors import KbcError
from kbc.loaders.cells import clean_relation, without_links
from kbc.loaders.formats import read_parts
from kbc.loaders.headers import DETAILS
from kbc.loaders.lists import lists_among
from kbc.loaders.names import read_names
from kbc.loaders.source import Part, Source
from kbc.loaders.statements import HEAD, LINE, RELATION, TAIL, Statements
from kbc.loaders.tables import LONGEST_CELL
from kbc.records import Triple
from kbc.runtime.wording import counted, some

LONGEST_KEY = 1000  # characters; an index entry holds about 8 kB
LONGEST_RELATION = 1000
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")
_ENDS = [HEAD, TAIL]
_LONG_VALUE = f"a value may have {LONGEST_CELL:,} characters. Shorten it"
_LONG_RELATION = f"a relation may have {LONGEST_RELATION:,} characters. Check the columns' order"
_BROKEN_TEXT = "the text has a null or half of a character. Remove it"


@dataclass
class Reading:
    """Gathers the statements of one input after another."""

    encoding: str | None = None
    format: str | None = None
    columns: Sequence[str] = ()
    split_lists: bool = False
    separator: str | None = None
    split_at: str | None = None
    sheets: Sequence[str] = ()
    names: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    skipped: int = 0
    _entities: Numbering = field(default_factory=Numbering)
    _relations: Numbering = field(default_factory=Numbering)
    _rows: list[Array] = field(default_factory=lambda: [no_triples()])

    @cached_property
    def details(self) -> dict[str, dict[str, str]]:
        """For each of DETAILS, its values by key."""
        return {detail: {} for detail in DETAILS} | {"name": self.names}

    def add_file(self, path: Path) -> Facts:
        return self.add_parts(path, read_parts(Source(path, self.encoding, self.columns), self.format))

    def add_parts(self, path: Path, parts: list[Part]) -> Facts:
        """Returns the file's facts in its order, with repeats."""
        if not any(part.as_typed or part.exact or part.names for part in parts):
            raise KbcError(f"{path} has no rows with all of head, relation, tail. Check that it is the right file.")
        return self._facts(np.concatenate([self.add(part) for part in parts]))

    def add_names(self, path: Path) -> None:
        self.add(read_names(Source(path, self.encoding)))

    def add(self, part: Part) -> Array:
        self.notes.append(f"{part.place}: {part.how}")
        for detail, values in part.details.items():
            if _UNSTORABLE.search("".join(values.values())):
                raise KbcError(f"{part.place}, in a {detail}: {_BROKEN_TEXT}.")
            for key, value in values.items():
                self.details[detail].setdefault(key_for(key), value)
        typed = self._split(part, self._cleaned(part))
        rows = np.concatenate(
            [self._numbered(part, part.as_typed, typed), self._numbered(part, part.exact, part.exact.rows)]
        )
        self._rows.append(rows[np.argsort(rows[:, LINE], kind="stable"), HEAD:])
        self.skipped += len(part.skipped)
        self._note(part, "skipped", np.array(part.skipped), " with a cell missing or too many")
        return self._rows[-1]

    def triples(self, path: Path) -> list[Triple]:
        facts = self.add_file(path)
        return facts.decode(facts.triples)

    def facts(self) -> Facts:
        """All that was added, in its order, with repeats."""
        return self._facts(np.concatenate(self._rows))

    def _facts(self, rows: Array) -> Facts:
        keys = list(self._entities)
        return Facts(keys, [self.names.get(key, key) for key in keys], list(self._relations), rows)

    def _cleaned(self, part: Part) -> Array:
        typed, numbers = part.as_typed, part.as_typed.numbers
        old, rows = typed.rows, typed.rows
        rows[:, _ENDS] = typed.mapped(old[:, _ENDS], lambda text: numbers[without_links(text)])
        rows[:, RELATION] = typed.mapped(old[:, RELATION], lambda text: numbers[clean_relation(text)])
        self._note(part, "removed link tags, or a relation's colon or padding, in", rows[(rows != old).any(1), LINE])
        return rows

    def _split(self, part: Part, rows: Array) -> Array:
        typed, texts = part.as_typed, list(part.as_typed.numbers)
        marked = typed.mapped(rows[:, TAIL], lambda text: "、" in text and self.split_lists) > 0
        if not marked.any():
            return rows
        groups = split_by_relation(rows[np.isin(rows[:, RELATION], rows[marked, RELATION]), HEAD:])
        lists = {own[0, 1]: lists_among({texts[value] for value in own[:, 2].tolist()}) for own in groups}
        items = [lists[relation].get(texts[tail]) or [texts[tail]] for relation, tail in rows[marked, RELATION:]]
        counts = np.ones(len(rows), np.int64)
        counts[marked] = list(map(len, items))
        for chosen, what in (
            (counts > 1, "split lists of {} at 、 (--no-split keeps them whole) in"),
            (marked & (counts == 1), "kept values of {} whole, as not lists, in"),
        ):
            relations = [texts[relation] for relation in dict.fromkeys(rows[chosen, RELATION].tolist())]
            self._note(part, what.format(some(relations)), rows[chosen, LINE])
        rows = np.repeat(rows, counts, axis=0)
        rows[np.repeat(marked, counts), TAIL] = [typed.numbers[item] for own in items for item in own]
        return rows

    def _numbered(self, part: Part, statements: Statements, rows: Array) -> Array:
        """With the numbers that all inputs share, in place of the statements' own."""

        def refuse(columns: list[int], is_faulty: Callable[[str], bool], fault: str) -> None:
            if (faulty := statements.mapped(rows[:, columns], is_faulty).any(axis=1)).any():
                raise KbcError(f"{part.place}, {part.unit} {rows[faulty.argmax(), LINE]}: {fault}.")

        refuse(_ENDS, lambda text: len(text) > LONGEST_CELL, _LONG_VALUE)
        refuse([RELATION], lambda text: len(text) > LONGEST_RELATION, _LONG_RELATION)
        refuse([HEAD, RELATION, TAIL], lambda text: bool(_UNSTORABLE.search(text)), _BROKEN_TEXT)
        rows[:, _ENDS] = statements.mapped(rows[:, _ENDS], self._entity)
        rows[:, RELATION] = statements.mapped(rows[:, RELATION], self._relations.__getitem__)
        return rows

    def _entity(self, text: str) -> int:
        key = key_for(text)
        if key is not text:
            self.names.setdefault(key, text)
        return self._entities[key]

    def _note(self, part: Part, what: str, lines: Array, why: str = "") -> None:
        if len(lines := np.unique(lines)):
            count = counted(len(lines), "row")
            self.notes.append(f"{part.place}: {what} {count}{why}: {part.unit} {some(lines[:11].tolist())}")


def key_for(text: str) -> str:
    """A text too long to be indexed is kept as the name, under a shorter key."""
    if len(text) <= LONGEST_KEY:
        return text
    return f"{text[:60]}…{hashlib.sha256(text.encode()).hexdigest()[:32]}"
