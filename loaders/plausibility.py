"""Whether a layout that kbc inferred gives facts that look like a graph's. The one check, for every format.

Each test needs enough rows to tell, so a few facts typed by hand pass.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import prod

import numpy as np

from kbc.data.facts import Array
from kbc.errors import KbcError
from kbc.loaders import headers
from kbc.loaders.advice import columns_option
from kbc.loaders.headers import NUMBER, Cells, column
from kbc.loaders.source import Part
from kbc.loaders.statements import HEAD, LINE, RELATION, TAIL
from kbc.runtime.wording import some

FEW, SOME, MANY = 8, 30, 50  # rows or subjects that a test needs
NEARLY_ALL = 0.9
UNLIKELY = 0.002
SAMPLED = 200
LONGEST_ID = 40
_SELF_NESTED = re.compile(r"(?<![^.])(\w+)\.\1\.")
_FIGURES = re.compile(r"\d\W?\d")  # a title has one digit at most, as entity1 does


def check(part: Part) -> None:
    if not part.advice or not (statements := part.as_typed or part.exact):
        return
    rows = statements.rows
    if part.edge_types:
        rows = rows[statements.mapped(rows[:, RELATION], part.edge_types.__contains__) > 0]
    counts = _Counts(rows, list(statements.numbers))
    if part.subject and (other := _better_subject(counts)):
        raise KbcError(
            f"{part.place}: some rows have the same {part.subject}, but not the same {other}. If each row is "
            f"a thing of its own, give {columns_option(other)}. If rows with the same {part.subject} describe one "
            f"thing, give {part.advice}"
        )
    by_subject = _OF_TRIPLES if part.subject is None else _OF_ROWS if part.subject else _OF_OBJECTS
    tests = _OF_EDGES if part.edge_types else by_subject
    if doubt := next(filter(None, (test(counts) for test in tests)), None):
        raise KbcError(
            f"{part.place} is probably not {part.how}: {doubt}. The first fact would be "
            f"{' | '.join(counts.sample[0])[:100]}. {'To read it so, give ' * bool(part.subject)}{part.advice}"
        )


def stands_out(first: Cells, below: Sequence[Cells]) -> bool:
    """Whether a row of data would hardly be new in every column, and be written so unlike the rest."""
    if not headers.is_new(first, below):
        return False
    columns = [Counter(column(below, i)) for i in range(len(first))]
    chance = prod((sum(n == 1 for n in values.values()) + 1) / (values.total() + 1) for values in columns)
    if len(below) >= FEW and not any(map(NUMBER.fullmatch, first)):
        for cell, values in zip(first, columns, strict=True):
            if not any(_spelling(value) == _spelling(cell) for value in values):
                chance /= values.total() + 1
    return chance < UNLIKELY


def _spelling(cell: str) -> tuple[bool, bool]:
    return cell.isascii(), any(map(str.isdigit, cell))


class _Counts:
    def __init__(self, rows: Array, texts: list[str]) -> None:
        self.rows, self.texts = rows, texts
        # For each role, how often each text has it.
        self.uses = {role: np.bincount(rows[:, role], minlength=len(texts)) for role in (HEAD, RELATION, TAIL)}
        self.heads, self.relations, self.tails = (int(np.count_nonzero(uses)) for uses in self.uses.values())

    @cached_property
    def sample(self) -> list[list[str]]:
        return [[self.texts[i] for i in row] for row in self.rows[:SAMPLED, HEAD:].tolist()]

    def some_of(self, role: int) -> list[str]:
        return [self.texts[i] for i in np.flatnonzero(self.uses[role])[:SAMPLED]]

    def shared(self, role: int, other: int) -> float:
        """The share of the texts in one role that also have the other."""
        return float((self.uses[other][self.uses[role] > 0] > 0).mean())


def _better_subject(counts: _Counts) -> str | None:
    """A column that tells the rows apart where the subject does not."""
    rows = counts.rows
    subjects = rows[np.diff(rows[:, LINE], prepend=-1) != 0, HEAD]
    if counts.heads == len(subjects) or counts.relations < 2:
        return None
    # Rows of one subject that stand together are how people write several values.
    scattered = (
        len(subjects) >= FEW
        and 2 * counts.heads <= len(subjects)
        and np.count_nonzero(np.diff(subjects)) >= counts.heads
    )
    filled = np.flatnonzero(counts.uses[RELATION] >= NEARLY_ALL * len(subjects)).tolist()
    for relation in sorted(filled, key=lambda i: not headers.is_id(counts.texts[i])):
        if scattered or headers.is_id(counts.texts[relation]):
            values = set(rows[rows[:, RELATION] == relation, TAIL].tolist())
            is_key = counts.heads < len(values) <= len(subjects) and len(values) >= NEARLY_ALL * len(subjects)
            if is_key and all(len(counts.texts[i]) <= LONGEST_ID for i in values):
                return counts.texts[relation]
    return None


def _bracketed(counts: _Counts) -> str | None:
    code = sum(head[0] in "{[(<" and head[-1] not in "}])>" and tail[-1] in "}])>,;" for head, _, tail in counts.sample)
    return "the cells are pieces of code, whose brackets must go first" if 2 * code > len(counts.sample) >= 3 else None


def _tree(counts: _Counts) -> str | None:
    found = next(filter(_SELF_NESTED.search, counts.some_of(RELATION)), None)
    return found and f"it is a tree, whose nested entities would get no facts of their own, as in {found}"


def _nested(counts: _Counts) -> str | None:
    relations = counts.some_of(RELATION)
    if counts.heads < 3 or not all("." in relation for relation in relations):
        return None
    owners = {(head, relation.rpartition(".")[0]) for head, relation, _ in counts.sample}
    is_own = len({level for _, level in owners}) > NEARLY_ALL * len(owners) >= 2
    return f"a nested level of names would become part of the relations, as in {relations[0]}" if is_own else None


def _unrepeated(counts: _Counts) -> str | None:
    share = counts.relations / len(counts.rows)
    if (counts.heads >= SOME and share == 1) or (counts.heads >= MANY and share > NEARLY_ALL):
        return f"the relations hardly repeat ({counts.relations:,} in {len(counts.rows):,} facts)"
    return None


def _two_subjects(counts: _Counts) -> str | None:
    if counts.heads <= 2 and len(counts.rows) >= MANY:
        return f"all {len(counts.rows):,} facts would be about {' and '.join(counts.some_of(HEAD))[:100]}"
    return None


def _numbered(counts: _Counts) -> str | None:
    def are_numbers(role: int) -> bool:
        return all(map(NUMBER.fullmatch, counts.some_of(role)))

    if counts.relations >= 3 and are_numbers(RELATION) and not (are_numbers(HEAD) and are_numbers(TAIL)):
        return f"the relations would be numbers, such as {some(counts.some_of(RELATION)[:3])}"
    return None


def _misordered(counts: _Counts) -> str | None:
    """A graph has fewer relations than values, and its relations are seldom entities too."""
    for end, other, distinct in ((TAIL, HEAD, counts.tails), (HEAD, TAIL, counts.heads)):
        are_entities = counts.shared(RELATION, other) >= max(0.25, 2 * counts.shared(end, other))
        if are_entities and counts.relations > max(distinct, 2):
            return "the relations would be entities too"
    # A few entities may be related in many ways.
    is_dense = counts.shared(TAIL, HEAD) > 0.5 > counts.shared(RELATION, HEAD)
    if len(counts.rows) >= FEW and counts.heads >= 3 and 2 * counts.tails <= counts.relations and not is_dense:
        return f"there would be {counts.relations:,} relations, but only {counts.tails:,} values"
    return None


def _first_row(counts: _Counts) -> str | None:
    first = [counts.texts[i] for i in counts.rows[0, HEAD:]]
    if any(counts.uses[role][counts.rows[0, role]] > 1 for role in counts.uses) or _FIGURES.search(" ".join(first)):
        return None
    below = counts.rows[1 :: 1 + len(counts.rows) // (5 * SAMPLED), HEAD:].tolist()
    if stands_out(first, [[counts.texts[i] for i in row] for row in below]):
        return "the first row is unlike the rest, and may be a header"
    return None


# What can go wrong depends on what was inferred. Under a header, only the subject was.
_OF_ROWS, _OF_EDGES = [_tree], [_unrepeated]
_OF_OBJECTS = [_tree, _nested, _unrepeated, _two_subjects, _numbered]
_OF_TRIPLES = [_bracketed, _unrepeated, _two_subjects, _numbered, _misordered, _first_row]
