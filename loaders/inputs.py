"""What the files of one import have to do with each other."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kbc.errors import KbcError
from kbc.loaders.source import Part, Source
from kbc.runtime.wording import counted, some


def without_relation(path: Path) -> tuple[str | None, Path]:
    """As in ACTED_IN=roles.csv, which is how neo4j-admin gives a type to a file's edges."""
    relation, _, rest = str(path).partition("=")
    if relation and rest and not Path(path).exists() and (rest == "-" or Path(rest).exists()):
        return relation, Path(rest)
    return None, path


@dataclass
class Inputs:
    header: Sequence[str] = ()  # of neo4j-admin, which holds until the next
    names: list[Part] = field(default_factory=list)
    _unused_header: str | None = None  # its file
    _has_text: bool = False
    _nodes: dict[str, Part] = field(default_factory=dict)  # where each id is declared
    _ends: dict[str, set[str]] = field(default_factory=dict)  # by file

    def add(self, source: Source, parts: list[Part]) -> None:
        self._has_text |= "text" in vars(source)
        for part in parts:
            is_header = bool(part.header) and part.header is not source.header
            if part.header is not source.header:
                self._check_header()
            self.header, self._unused_header = part.header, part.place if is_header else None
            self._check_ids(part)
            self._ends[part.place] = part.ends

    def check(self, entities: Collection[str], encoding: str | None) -> Iterator[str]:
        """Yields notes."""
        self._check_header()
        if encoding and entities and not self._has_text:
            raise KbcError("--encoding does not apply: these files state their own encoding. Leave it out.")
        for place, ends in self._ends.items():
            if self._nodes and (unknown := sorted(ends - self._nodes.keys())):
                yield f"{place}: edges use {counted(len(unknown), 'id')} that no node has: {some(unknown)}"
        for part in self.names if entities else ():
            named = sum(key in entities for key in part.names)
            if not named and any(name in entities for name in part.names.values()):
                raise KbcError(
                    f"{part.place} names none of the facts' entities, whose ids are in the column that kbc took for "
                    "the names. If the name comes first, add a header row with name and id."
                )
            yield f"{part.place}: names {named:,} of the {len(entities):,} entities in the facts"

    def _check_ids(self, part: Part) -> None:
        for key in sorted(part.nodes & self._nodes.keys() & part.names.keys()):
            if (other := self._nodes[key]).names.get(key, name := part.names[key]) != name:
                raise KbcError(
                    f"The id {key} is {other.names[key]} in {other.place}, and {name} in {part.place}. "
                    "They would become one entity, so give each file's ids a prefix of their own."
                )
        self._nodes |= dict.fromkeys(part.nodes, part)

    def _check_header(self) -> None:
        if self._unused_header:
            raise KbcError(f"{self._unused_header} is a neo4j-admin header with no rows. Name its data files after it.")
