"""Printing. Users' text is never read as markup, and control characters never reach the terminal."""

import dataclasses
import json
import re
import shlex
import sys
from collections.abc import Iterable, Sequence

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kbc.commands.options import on_demo

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str = "", style: str = "", stderr: bool = False) -> None:
    """Lines are left for the terminal to wrap, so links and commands can be copied whole."""
    Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def next_step(command: str, purpose: str = "") -> None:
    say(f"Next: {as_invoked(command)}{f'  ({purpose})' if purpose else ''}", "bold")


def quoted(*words: object) -> str:
    """For a shell. shlex would also quote every Chinese word."""
    return " ".join(word if re.fullmatch(r"[\w./:=-]+", word) else shlex.quote(word) for word in map(str, words))


def as_invoked(command: str) -> str:
    """A suggested command must reach the graph that this one worked on."""
    return command.replace("kbc ", "kbc --demo ", 1) if on_demo() else command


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

    click.echo(json.dumps(value, default=plain, ensure_ascii=not sys.stdout.encoding.lower().startswith("utf")))
