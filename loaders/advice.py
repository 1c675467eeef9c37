"""Options that settle a layout, spelled so that they can be pasted."""

from collections.abc import Sequence

from kbc.errors import KbcError
from kbc.loaders.headers import ENDS, Cells, column, holds_words, is_new
from kbc.loaders.source import Source
from kbc.runtime.wording import quoted


def columns_option(*names: str) -> str:
    return f"--columns {quoted(','.join(names))}"


def to_confirm(*titles: str) -> str:
    return f"Name the head, relation and tail with --columns; {columns_option(*titles)} confirms this reading."


def likely_roles(rows: Sequence[Cells], width: int) -> list[str]:
    """A tail shares values with the heads, and a relation repeats more than a tail."""
    margin = next((i for i in range(width - 3) if column(rows, i)), max(width - 3, 0))
    heads, second, third = (set(column(rows, margin + i)) for i in range(3))
    is_tail = len(second & heads) > len(third & heads) or (not third & heads and len(second) > len(third))
    return ["_"] * margin + (["head", "tail", "relation"] if is_tail else [*ENDS]) + ["_"] * (width - margin - 3)


def under_titles(titles: Cells, roles: Cells) -> str:
    return columns_option(*(titles[roles.index(end)] for end in ENDS))


def for_unknown_columns(first: Cells, below: Sequence[Cells], source: Source) -> str:
    """The first row may be a fact. It may also be a header, unless its cells recur below."""
    if len(first) < 2:
        return "If something divides the columns, name it with --separator."
    roles = likely_roles(below or [first], max(len(first), 3))
    wide = (
        f"If that row is a header and each row describes one thing, give {columns_option(next(filter(None, first)))}."
    )
    if len(first) == 2:
        data = f"If the rows are pairs, name their relation: {with_relation(source)}."
    else:
        data = f"If the rows are triples, give the columns' order, such as {columns_option(*roles)}."
        wide += f" If it is a header over triples, name the three, such as {under_titles(first, roles)}."
    return f"{data} {wide if is_new(first, below) else 'If each row describes one thing, add a header.'}"


def with_relation(source: Source) -> str:
    return f"kbc import {quoted(f'RELATED_TO={source.path}')}"


def untyped_edges(
    place: str, what: str, titles: Cells, below: Sequence[Cells], ends: Sequence[int], source: Source
) -> KbcError:
    others = [title for i, title in enumerate(titles) if title and i not in ends and holds_words(below, i)]
    advice = f"Give all of them one: {with_relation(source)}."
    if others:
        option = columns_option(titles[ends[0]], others[-1], titles[ends[1]])
        advice += f" Or, if one of {', '.join(others[:10])} holds it, say which, as in {option}."
    return KbcError(f"{place} is {what} whose edges have no relation. {advice}")
