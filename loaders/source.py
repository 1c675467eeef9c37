"""What a format's reader is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from kbc.loaders.headers import DETAILS
from kbc.loaders.statements import Statements
from kbc.loaders.text import decode, read_unpacked


@dataclass(frozen=True)
class Source:
    path: Path
    encoding: str | None = None
    columns: Sequence[str] = ()  # the user's --columns
    open_end: str | None = None  # stands in for a missing head or tail, in a file of questions
    separator: str | None = None
    sheets: Sequence[str] = ()
    relation: str | None = None  # of every edge, from RELATION=FILE
    header: Sequence[str] = ()  # of neo4j-admin, from an earlier file that held nothing else

    @cached_property
    def _unpacked(self) -> tuple[str, bytes]:
        return read_unpacked(self.path)

    @property
    def suffix(self) -> str:
        """Of the file inside, if this one is packed."""
        return Path(self._unpacked[0]).suffix.lower()

    @property
    def data(self) -> bytes:
        return self._unpacked[1]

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
    remarks: dict[str, list[int]] = field(default_factory=dict)  # what else was done, and to which lines
    # How the user can settle the layout. Empty where the file or the user has stated it, and nothing was inferred.
    advice: str = ""
    subject: str | None = None  # where each row describes an entity: the title of the column that says which
    nodes: set[str] = field(default_factory=set)  # where entities have ids: those that it declares
    ends: set[str] = field(default_factory=set)  # and those that its edges use
    edge_types: set[str] = field(default_factory=set)  # its other relations are properties
    header: Sequence[str] = ()  # of neo4j-admin, if it is in a file of its own

    @property
    def names(self) -> dict[str, str]:
        return self.details["name"]

    @property
    def texts(self) -> dict[str, str]:
        return self.details["text"]

    def remark(self, what: str, line: int) -> None:
        self.remarks.setdefault(what, []).append(line)
