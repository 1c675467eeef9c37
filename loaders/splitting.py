"""Give each item of a list a fact of its own."""

from collections import defaultdict

import numpy as np

from kbc.data.facts import Array, split_by_relation
from kbc.loaders.lists import LIST_MARK, divided, likely_marks, lists_among
from kbc.loaders.source import Part
from kbc.loaders.statements import HEAD, LINE, RELATION, TAIL, Statements
from kbc.runtime.wording import quoted, some

SAMPLED = 3000  # rows in which other lists are looked for
GOLDEN_RATIO = (5**0.5 - 1) / 2


def split(part: Part, statements: Statements, rows: Array, asked: str = "") -> Array:
    """At the marks that the user asked for, or else at 、 where a relation's values are lists."""
    texts, marks = list(statements.numbers), asked or LIST_MARK
    marked = np.zeros(len(rows), bool)
    for mark in marks:
        marked |= np.array([mark in text for text in texts], bool)[rows[:, TAIL]]
    if not marked.any():
        return rows
    lists = {}
    for own in split_by_relation(rows[np.isin(rows[:, RELATION], rows[marked, RELATION]), HEAD:]):
        values = {texts[value] for value in own[:, 2].tolist()}
        if asked:  # an id is never a list
            lists[own[0, 1]] = {x: divided(x, asked) for x in values if x not in part.names and x not in part.ends}
        else:
            lists[own[0, 1]] = lists_among(values)
    items = [lists[relation].get(texts[tail]) or [texts[tail]] for relation, tail in rows[marked, RELATION:].tolist()]
    counts = np.ones(len(rows), np.int64)
    counts[marked] = list(map(len, items))
    where = quoted(asked) if asked else f"{LIST_MARK} (--no-split keeps them whole)"
    for chosen, start, end in (
        (counts > 1, "split lists of", f"at {where} in"),
        (marked & (counts == 1), "kept values of", "whole, as not lists, in"),
    ):
        relations = [texts[relation] for relation in dict.fromkeys(rows[chosen, RELATION].tolist())]
        part.remarks.setdefault(f"{start} {some(relations)} {end}", []).extend(rows[chosen, LINE].tolist())
    rows, numbers = np.repeat(rows, counts, axis=0), statements.numbers
    rows[np.repeat(marked, counts), TAIL] = [numbers[item] for own in items for item in own]
    return rows


def suggestion(statements: Statements, rows: Array) -> str | None:
    """The --split-at for the relations whose values look like lists."""
    texts, values = list(statements.numbers), defaultdict(set)
    if len(rows) > SAMPLED:  # a stride could miss a wide table's column; these multiples fall evenly on all
        rows = rows[(np.arange(SAMPLED) * GOLDEN_RATIO % 1 * len(rows)).astype(int)]
    for relation, tail in rows[:, RELATION:].tolist():
        values[texts[relation]].add(texts[tail])
    if not (marks := {relation: own for relation in values if (own := likely_marks(values[relation]))}):
        return None
    option = quoted("".join(sorted(set("".join(marks.values())))))
    return f"values of {some(list(marks))} look like lists; --split-at {option} splits them"
