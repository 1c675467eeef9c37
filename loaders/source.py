"""What a format's reader is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kbc.loaders.headers import DETAILS
from kbc.loaders.statements import Statements
from kbc.loaders.text import decode, read_bytes


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None = None
    columns: Sequence[str] = ()  # the user's --columns
    open_end: str | None = None  # stands in for a missing head or tail, in a file of questions

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        return decode(self.data, self.path, self.encoding)


@dataclass
class Part:
    """The facts of a file, or of one of its sheets."""

    place: str
    how: str  # it was understood
    unit: str = "line"
    as_typed: Statements = field(default_factory=Statements)  # to be cleaned, and split into items
    exact: Statements = field(default_factory=Statements)
    skipped: list[int] = field(default_factory=list)
    details: dict[str, dict[str, str]] = field(default_factory=lambda: {detail: {} for detail in DETAILS})  # by key
    ignored: dict[str, set[str]] = field(default_factory=dict)  # a table's other columns, each with a few of its cells

    @property
    def names(self) -> dict[str, str]:
        return self.details["name"]
