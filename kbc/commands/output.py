"""Printing. Users' text is never read as markup, and control characters never reach the terminal."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kbc.commands.options import on_demo
from kbc.records import Proposal
from kbc.runtime.wording import quoted

COMMAND_LINE = "kbc.words"  # in the context's meta
SHOWN_RELATIONS = 30
LONGEST_KEY = 24  # that is shown beside a name
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "", style: str = "", stderr: bool = False, bullet: str = "") -> None:
    """On a terminal, lines break between words. In a pipe, each message stays one line."""
    console = Console(stderr=stderr)
    line = Text(printable(text), style)
    lines = line.wrap(console, max(console.width - len(bullet), 20)) if console.is_terminal else [line]
    for number, part in enumerate(lines):
        part.rstrip()
        console.print(Text(" " * len(bullet) if number else bullet) + part, soft_wrap=True)


def to_copy(text: str, style: str = "") -> None:
    """A line with a command, a link or a path, which is never broken."""
    Console().print(Text(printable(text), style), soft_wrap=True)


def say_reason(reason: str, stderr: bool = False) -> None:
    """A line for each piece of evidence."""
    for piece in re.split(r"; (?=\d+ of |\(|the names )|\. (?=Against: )", reason):
        say(piece, stderr=stderr, bullet="  - ")


def next_step(command: str, purpose: str = "") -> None:
    """The purpose is a comment, so that the rest of the line can be pasted."""
    to_copy(f"Next: {as_invoked(command)}{f'  # {purpose}' if purpose else ''}", "bold")


def next_for_real() -> None:
    """After a dry run."""
    words = click.get_current_context().meta[COMMAND_LINE]
    next_step(f"kbc {quoted(*(word for word in words if word not in ('--dry-run', '--demo')))}")


def as_invoked(advice: str) -> str:
    """A suggested command must reach the graph that this one worked on."""
    return re.sub(r"(^|`)kbc ", r"\1kbc --demo ", advice) if on_demo() else advice


def named(name: str, key: str) -> str:
    if key.startswith(f"{name}#"):
        return key
    return name if name == key or len(key) > LONGEST_KEY else f"{name} ({key})"


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [list(row) for row in rows]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, column in enumerate(columns):
        numeric = all(isinstance(row[i], int | float | None) for row in cells)
        grid.add_column(Text(printable(column)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        grid.add_row(*(Text(_formatted(cell)) for cell in row))
    Console().print(grid)
    say()


def tail_of(proposal: Proposal) -> str:
    return named(proposal.tail_name, proposal.tail) + " (new)" * (proposal.kind == "value")


def proposal_table(proposals: Sequence[Proposal]) -> None:
    columns = ["head", "relation", "tail", "confidence", *["quote"] * any(p.quote for p in proposals)]
    rows = ((named(p.head_name, p.head), p.relation, tail_of(p), p.confidence, p.quote or "") for p in proposals)
    table(columns, (row[: len(columns)] for row in rows))


def _formatted(cell: object) -> str:
    match cell:
        case None:
            return "-"
        case float():
            return f"{cell:.3f}"
        case int() if not isinstance(cell, bool):
            return f"{cell:,}"
        case _:
            return printable(str(cell))


def print_json(value: object) -> None:
    def plain(item: object) -> object:
        if dataclasses.is_dataclass(item):
            return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
        return str(item)

    # JSON has no NaN or infinity, and Python's encoder has no hook for floats.
    finite = json.loads(json.dumps(value, default=plain), parse_constant=lambda _: None)
    click.echo(json.dumps(finite, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf")))
