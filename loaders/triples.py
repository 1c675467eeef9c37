"""Files of any format to facts, with an account of what was cleaned, split and skipped."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from kbc.data.facts import Array, Facts, Numbering, no_triples
from kbc.errors import KbcError
from kbc.loaders import plausibility
from kbc.loaders.cells import clean_relation, key_for, without_links
from kbc.loaders.descriptions import read_descriptions
from kbc.loaders.formats import read_parts
from kbc.loaders.headers import DETAILS, NUMBER
from kbc.loaders.inputs import Inputs, without_relation
from kbc.loaders.names import read_names
from kbc.loaders.property_graph import means_a_node
from kbc.loaders.source import Part, Source
from kbc.loaders.splitting import split, suggestion
from kbc.loaders.statements import HEAD, LINE, RELATION, TAIL, Statements
from kbc.loaders.tables import LONGEST_CELL, LONGEST_DETAIL
from kbc.records import Triple
from kbc.runtime.wording import counted, some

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
    _id_titles: dict[int, str] = field(default_factory=dict)  # for each entity whose id is a number
    _of_nodes: list[tuple[str, Array, list[int]]] = field(default_factory=list)  # a place, its rows, its edge types
    _inputs: Inputs = field(default_factory=Inputs)

    @cached_property
    def details(self) -> dict[str, dict[str, str]]:
        """For each of DETAILS, its values by key."""
        return {detail: {} for detail in DETAILS} | {"name": self.names}

    def add_file(self, path: Path) -> Facts:
        """The path may be RELATION=FILE, for edges that name no relation."""
        relation, path = without_relation(path)
        source = Source(
            path,
            self.encoding,
            self.columns,
            separator=self.separator,
            sheets=self.sheets,
            relation=relation,
            header=self._inputs.header,
        )
        parts = read_parts(source, self.format)
        for part in parts:
            plausibility.check(part)
        self._inputs.add(source, parts)
        return self.add_parts(path, parts)

    def add_parts(self, path: Path, parts: list[Part]) -> Facts:
        """Returns the file's facts in its order, with repeats."""
        if not any(part.as_typed or part.exact or part.names or part.nodes or part.header for part in parts):
            raise KbcError(f"{path} has no rows with all of head, relation, tail. Check that it is the right file.")
        return self._facts(np.concatenate([self.add(part) for part in parts]))

    def add_names(self, path: Path) -> None:
        part = read_names(source := Source(path, self.encoding))
        self._inputs.add(source, [])
        self._inputs.names.append(part)
        self.add(part)

    def add_texts(self, path: Path) -> None:
        parts = read_descriptions(source := Source(path, self.encoding))
        if not any(part.texts for part in parts):
            raise KbcError(f"{path} has no row with both a key and a text. Check that it is the right file.")
        self._inputs.add(source, [])
        for part in parts:
            self.add(part)

    def add(self, part: Part) -> Array:
        self.notes.append(f"{part.place}: {part.how}")
        for detail, values in part.details.items():
            if _UNSTORABLE.search("".join(values.values())):
                raise KbcError(f"{part.place}, in a {detail}: {_BROKEN_TEXT}.")
            for key, value in values.items():
                if len(value) > LONGEST_DETAIL:
                    raise KbcError(
                        f"{part.place}: the {detail} of {key[:60]} has over {LONGEST_DETAIL:,} characters. Shorten it."
                    )
                self.details[detail].setdefault(key_for(key), value)
        typed = self._cleaned(part)
        if part.subject:
            self._note(part, f"took a repeated {part.subject} for the same entity in", _repeated_subjects(typed))
        typed, exact = self._split(part, typed, part.exact.rows)
        rows = np.concatenate([self._numbered(part, part.as_typed, typed), self._numbered(part, part.exact, exact)])
        self._rows.append(rows[np.argsort(rows[:, LINE], kind="stable"), HEAD:])
        self.skipped += len(part.skipped)
        if part.nodes:
            self._keep_numbers_apart(part)
        for what, lines in part.remarks.items():
            self._note(part, what, np.array(lines))
        self._note(part, "skipped", np.array(part.skipped), " with a cell missing or too many")
        return self._rows[-1]

    def triples(self, path: Path) -> list[Triple]:
        facts = self.add_file(path)
        return facts.decode(facts.triples)

    def facts(self) -> Facts:
        """All that was added, in its order, with repeats. Checks what only all the inputs together can show."""
        self.notes += [note for note in self._inputs.check(self._entities, self.encoding) if note not in self.notes]
        return self._facts(np.concatenate(self._rows))

    def _facts(self, rows: Array) -> Facts:
        keys = list(self._entities)
        return Facts(keys, [self.names.get(key, key) for key in keys], list(self._relations), rows)

    def _cleaned(self, part: Part) -> Array:
        typed, numbers = part.as_typed, part.as_typed.numbers
        old, rows = typed.rows, typed.rows
        if "</" in "".join(numbers):
            rows[:, _ENDS] = typed.mapped(old[:, _ENDS], lambda text: numbers[without_links(text)])
        rows[:, RELATION] = typed.mapped(old[:, RELATION], lambda text: numbers[clean_relation(text)])
        self._note(part, "removed link tags, or a relation's colon or padding, in", rows[(rows != old).any(1), LINE])
        return rows

    def _split(self, part: Part, typed: Array, exact: Array) -> tuple[Array, Array]:
        if self.split_lists:
            typed = split(part, part.as_typed, typed)
        if self.split_at:
            before = len(typed) + len(exact)
            typed, exact = (
                split(part, part.as_typed, typed, self.split_at),
                split(part, part.exact, exact, self.split_at),
            )
            if len(typed) + len(exact) == before > 0:
                self.notes.append(f"{part.place}: --split-at found no list to split")
        elif self.split_lists and (hint := suggestion(part.as_typed, typed)):
            self.notes.append(f"{part.place}: {hint}")
        return typed, exact

    def _numbered(self, part: Part, statements: Statements, rows: Array) -> Array:
        """With the numbers that all inputs share, in place of the statements' own."""

        def refuse(columns: list[int], is_faulty: Callable[[str], bool], fault: str) -> None:
            if (faulty := statements.mapped(rows[:, columns], is_faulty).any(axis=1)).any():
                raise KbcError(f"{part.place}, {part.unit} {rows[faulty.argmax(), LINE]}: {fault}.")

        if max(map(len, statements.numbers), default=0) > LONGEST_RELATION:
            refuse(_ENDS, lambda text: len(text) > LONGEST_CELL, _LONG_VALUE)
            refuse([RELATION], lambda text: len(text) > LONGEST_RELATION, _LONG_RELATION)
        if _UNSTORABLE.search("".join(statements.numbers)):
            refuse([HEAD, RELATION, TAIL], lambda text: bool(_UNSTORABLE.search(text)), _BROKEN_TEXT)
        rows[:, _ENDS] = statements.mapped(rows[:, _ENDS], self._entity)
        rows[:, RELATION] = statements.mapped(rows[:, RELATION], self._relations.__getitem__)
        return rows

    def _entity(self, text: str) -> int:
        key = key_for(text)
        if key is not text:
            self.names.setdefault(key, text)
        return self._entities[key]

    def _keep_numbers_apart(self, part: Part) -> None:
        """An age of 42 is not the node whose id is 42, in this file or another, so it gets the key age=42."""
        self._id_titles |= {self._entities[key]: part.subject or "" for key in part.nodes if NUMBER.fullmatch(key)}
        self._of_nodes.append((part.place, self._rows[-1], [self._relations[name] for name in part.edge_types]))
        keys, relations = list(self._entities), list(self._relations)
        for place, rows, edge_types in self._of_nodes:
            parted = {}
            for i in np.flatnonzero(np.isin(rows[:, 2], list(self._id_titles)) & ~np.isin(rows[:, 1], edge_types)):
                relation, number = relations[rows[i, 1]], rows[i, 2]
                if not means_a_node(relation, self._id_titles[number]):
                    parted[relation] = key = f"{relation}={keys[number]}"
                    rows[i, 2], self.names[key] = self._entities[key], keys[number]
            if parted:
                self.notes.append(
                    f"{place}: took the numbers of {some(list(parted))} as values, not as ids of entities"
                )

    def _note(self, part: Part, what: str, lines: Array, why: str = "") -> None:
        if len(lines) and len(lines := np.unique(lines)):
            count = counted(len(lines), "row")
            self.notes.append(f"{part.place}: {what} {count}{why}: {part.unit} {some(lines[:11].tolist())}")


def _repeated_subjects(rows: Array) -> Array:
    """The lines whose head an earlier line has too."""
    firsts = rows[np.diff(rows[:, LINE], prepend=-1) != 0]
    return np.delete(firsts[:, LINE], np.unique(firsts[:, HEAD], return_index=True)[1])
