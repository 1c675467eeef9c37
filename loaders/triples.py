"""Files of any format to triples, with an account of what was cleaned, split and skipped."""

import hashlib
import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from kbc.errors import KbcError
from kbc.facts import Triple
from kbc.loaders.cells import clean_relation, without_links
from kbc.loaders.formats import read_parts
from kbc.loaders.headers import NAMES_HEADER, role_columns
from kbc.loaders.lists import lists_among
from kbc.loaders.source import Part, Source, Statement
from kbc.loaders.tables import LONGEST_CELL, delimited

LONGEST_KEY = 1000  # characters; an index entry holds about 8 kB
LONGEST_RELATION = 1000
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


@dataclass
class Reading:
    encoding: str | None = None
    format: str | None = None
    columns: Sequence[str] = ()
    split_lists: bool = False
    open_end: str | None = None  # stands in for a missing head or tail, in a file of questions
    names: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sample: list[Triple] = field(default_factory=list)
    rows: int = 0
    skipped: int = 0

    def triples(self, path: Path) -> Iterator[Triple]:
        parts = read_parts(Source(path, self.encoding, self.columns, self.open_end), self.format)
        if not any(part.as_typed or part.exact or part.names for part in parts):
            raise KbcError(f"{path} has no rows with all of head, relation, tail. Check that it is the right file.")
        for part in parts:
            self.notes.append(f"{part.place}: {part.how}")
            for key, name in part.names.items():
                self.names.setdefault(key_for(key), name)
            for line, head, relation, tail in heapq.merge(
                self._split(part, self._cleaned(part)), part.exact, key=itemgetter(0)
            ):
                _check(part, line, head, relation, tail)
                self.rows += 1
                if len(self.sample) < 5:
                    self.sample.append((head, relation, tail))
                yield self._key(head), relation, self._key(tail)
            self.skipped += len(part.skipped)
            self._note(part, "skipped {} with a cell missing or too many", part.skipped)

    def read_names(self, path: Path) -> None:
        rows = list(delimited(Source(path, self.encoding), 2).rows())
        header = next(((n, columns) for n, cells in rows[:5] if (columns := role_columns(cells, NAMES_HEADER))), None)
        first = next(((n, cells) for n, cells in rows if sum(map(bool, cells)) > 1), (1, [""]))
        margin = next((i for i, cell in enumerate(first[1]) if cell), 0)
        after, (key, name) = header or (first[0] - 1, [margin, margin + 1])
        part, named = Part(str(path), ""), 0
        for line, cells in (row for row in rows if row[0] > after):
            if (
                len(cells) <= max(key, name)
                or not (cells[key] and cells[name])
                or (len(cells) > name + 1 and not header)
            ):
                part.skipped.append(line)
            elif (earlier := self.names.setdefault(cells[key], cells[name])) != cells[name]:
                raise KbcError(f"{path}, line {line}: {cells[key]} is already named {earlier}. Keep one name an id.")
            else:
                named += 1
        if not named or len(part.skipped) > max(named, 10):
            raise KbcError(f"{path} should have 2 columns, id and name, in every row. Check that it is the right file.")
        self.skipped += len(part.skipped)
        self._note(part, "skipped {} with a cell missing or too many", part.skipped)

    def _cleaned(self, part: Part) -> list[Statement]:
        cleaned = [(n, without_links(h), clean_relation(r), without_links(t)) for n, h, r, t in part.as_typed]
        changed = [new[0] for new, old in zip(cleaned, part.as_typed, strict=True) if new != old]
        self._note(part, "removed link tags, or a relation's colon or padding, in {}", changed)
        return cleaned

    def _split(self, part: Part, statements: list[Statement]) -> list[Statement]:
        marked = {relation for _, _, relation, tail in statements if "、" in tail and self.split_lists}
        if not marked:
            return statements
        values, lines = defaultdict(set), defaultdict(list)
        for _, _, relation, tail in statements:
            if relation in marked:
                values[relation].add(tail)
        lists, split = {relation: lists_among(own) for relation, own in values.items()}, []
        for line, head, relation, tail in statements:
            items = lists[relation].get(tail) if relation in lists else None
            split += [(line, head, relation, item) for item in items or [tail]]
            if "、" in tail:
                lines[bool(items)].append((line, relation))
        for is_list, found in sorted(lines.items(), reverse=True):
            relations = (
                _some(list(dict.fromkeys(relation for _, relation in found))).replace("{", "{{").replace("}", "}}")
            )
            what = (
                "split lists of {} at 、 (--no-split keeps them whole)"
                if is_list
                else "kept values of {} whole, as not lists,"
            )
            self._note(part, what.format(relations) + " in {}", [line for line, _ in found])
        return split

    def _note(self, part: Part, what: str, lines: list[int]) -> None:
        if lines := sorted(set(lines)):
            count = f"{len(lines):,} row{'s' * (len(lines) > 1)}"
            self.notes.append(f"{part.place}: {what.format(count)}: {part.unit} {_some(lines)}")

    def _key(self, text: str) -> str:
        key = key_for(text)
        if key is not text:
            self.names.setdefault(key, text)
        return key


def key_for(text: str) -> str:
    """A text too long to be indexed is kept as the name, under a shorter key."""
    if len(text) <= LONGEST_KEY:
        return text
    return f"{text[:60]}…{hashlib.sha256(text.encode()).hexdigest()[:32]}"


def _check(part: Part, line: int, head: str, relation: str, tail: str) -> None:
    if len(relation) > LONGEST_RELATION:
        fault = f"a relation may have {LONGEST_RELATION:,} characters, not {len(relation):,}. Check the columns' order"
    elif len(head) > LONGEST_CELL or len(tail) > LONGEST_CELL:
        fault = f"a value may have {LONGEST_CELL:,} characters. Shorten it"
    elif _UNSTORABLE.search(head + relation + tail):
        fault = "the text has a null or half of a character. Remove it"
    else:
        return
    raise KbcError(f"{part.place}, {part.unit} {line}: {fault}.")


def _some(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:10])) + (" ..." if len(items) > 10 else "")
