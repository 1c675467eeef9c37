"""TSV and CSV files of triples, and of names for their ids."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path

from kbc.errors import KbcError
from kbc.facts import Triple
from kbc.loaders.tables import SEPARATORS, SNIFFED_ROWS, Table, from_text_cell

_HEAD = "head h subject s subj source from start entity entity1 e1 name title 实体 实体1 头实体 主体 主语 名称 词条"
_RELATION = "relation r rel predicate p pred relationship property attribute attributename type"
_RELATION += " 关系 属性 属性名 谓语 谓词"
_TAIL = (
    "tail t object o obj target to end value entity2 e2 attribute attributevalue 值 属性值 实体2 尾实体 客体 宾语 取值"
)
_VAGUE = {"source", "type", "name", "title", "start", "end"}
TRIPLE_HEADER = [set(words.split()) for words in (_HEAD, _RELATION, _TAIL)]
NAMES_HEADER = [
    {"id", "key", "entity", "entityid", "编号"},
    {"name", "label", "title", "text", "名称", "名字"},
]
LONGEST_KEY = 1000  # characters; an index entry holds about 8 kB
LONGEST_RELATION = 1000


@dataclass
class Reading:
    """Reads files one row at a time, and keeps account of what it understood and skipped."""

    encoding: str | None = None
    open_end: str | None = None  # stands in for a missing head or tail, in a file of questions
    names: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sample: list[Triple] = field(default_factory=list)
    rows: int = 0
    skipped: int = 0

    def triples(self, path: Path) -> Iterator[Triple]:
        for line, (head, relation, tail) in self._records(path, TRIPLE_HEADER, "head, relation, tail"):
            if len(relation) > LONGEST_RELATION:
                raise KbcError(
                    f"{path}, line {line}: a relation may have {LONGEST_RELATION:,} characters, not {len(relation):,}. "
                    "Check that the columns are head, relation, tail."
                )
            self.rows += 1
            if len(self.sample) < 5:
                self.sample.append((head, relation, tail))
            yield self._key(head), relation, self._key(tail)

    def read_names(self, path: Path) -> None:
        for line, (key, name) in self._records(path, NAMES_HEADER, "id, name"):
            if self.names.setdefault(key, name) != name:
                raise KbcError(f"{path}, line {line}: {key} is already named {self.names[key]}. Keep one name an id.")

    def _key(self, text: str) -> str:
        key = key_for(text)
        if key is not text:
            self.names.setdefault(key, text)
        return key

    def _records(self, path: Path, header: Sequence[set[str]], layout: str) -> Iterator[tuple[int, list[str]]]:
        table = Table.read(path, 2 if self.open_end else len(header), self.encoding, self.open_end)
        first_line, columns, titles = _layout(table, header, layout)
        width, records, skipped = len(titles) if titles else max(columns) + 1, 0, []
        exported = titles is not None and titles[:3] == ["head", "relation", "tail"]
        for line, cells in table.rows():
            if line < first_line or cells == titles:
                continue
            if max(columns) < len(cells) <= width and all(record := [cells[column] for column in columns]):
                records += 1
                yield line, [*map(from_text_cell, record)] if exported else record
            else:
                skipped.append(line)
        if not records:
            raise KbcError(f"{path} has no rows with all of {layout}. Check that it is the right file.")
        if len(skipped) > max(records, 10):
            raise KbcError(
                f"{path}: only {records:,} of {records + len(skipped):,} rows hold {layout}; "
                f"line {skipped[0]} does not. Separate cells by tabs, commas or semicolons, and delete short rows."
            )
        heading = f"header {', '.join(titles)}" if titles else "no header"
        self.notes.append(f"{path}: {records:,} rows, {SEPARATORS[table.separator]}-separated, {heading}")
        if skipped:
            self.skipped += len(skipped)
            lines = ", ".join(map(str, skipped[:10])) + (" ..." if len(skipped) > 10 else "")
            self.notes.append(f"{path}: skipped {len(skipped):,} rows with a cell missing or too many: line {lines}")


def key_for(text: str) -> str:
    """A text too long to be indexed is kept as the name, under a shorter key."""
    if len(text) <= LONGEST_KEY:
        return text
    return f"{text[:60]}…{hashlib.sha256(text.encode()).hexdigest()[:32]}"


def _layout(table: Table, header: Sequence[set[str]], layout: str) -> tuple[int, list[int], list[str] | None]:
    """The first line after any title rows, each role's column, and the header if there is one."""
    sample, roles = list(islice(table.rows(), SNIFFED_ROWS)), len(header)
    if not sample:
        raise KbcError(f"{table.path} is empty. Check that it is the right file and was saved whole.")
    full = [(line, cells) for line, cells in sample if sum(map(bool, cells)) >= roles]
    for line, cells in full[:5]:
        if columns := _header_columns(cells, header, [row for _, row in full if row != cells]):
            return line, columns, cells
    margin = min((next(i for i, cell in enumerate(cells) if cell) for _, cells in full), default=0)
    fitting = [line for line, cells in full if len(cells) == margin + roles]
    if fitting and _is_wide_header(full[0][1], [cells for _, cells in full[1:]], header):
        raise KbcError(
            f"{table.path}, line {full[0][0]}: {', '.join(full[0][1])} looks like a header with a column for each "
            f"relation. Save one fact a row, under the header {layout}."
        )
    if 2 * len(fitting) <= len(full):
        line, cells = (full or sample)[0]
        raise KbcError(
            f"{table.path}, line {line}: expected {roles} columns ({layout}), separated by tabs, commas or semicolons, "
            f"but found {len(cells)}: {' | '.join(cells)[:80]}. Save it in that shape, or name its columns {layout}."
        )
    first = next(line for line, cells in sample if sum(map(bool, cells)) > 1)
    return first, list(range(margin, margin + roles)), None


def _header_columns(cells: list[str], header: Sequence[set[str]], others: list[list[str]]) -> list[int] | None:
    words = [_word(cell) for cell in cells]
    found = [[i for i, word in enumerate(words) if word in role] for role in header]
    if len(cells) == len(header) == 3 and sum(map(bool, found)) == 2:
        # Two header words make a header, unless the row's relation is in use below it.
        rest = [i for i in range(3) if [i] not in found]
        if len(rest) == 1 and not any(row[1] == cells[1] for row in others):
            found = [columns or rest for columns in found]
    # A word may fit two roles, and a role two columns, as `source` beside `head`. The more exact words win.
    choices = [list(columns) for columns in product(*found) if len(set(columns)) == len(header)]
    return min(choices, key=lambda columns: sum(words[i] in _VAGUE for i in columns), default=None)


def _is_wide_header(cells: list[str], others: list[list[str]], header: Sequence[set[str]]) -> bool:
    """As in 名称, 科, 目: read as triples, each value of the second column would become a relation."""
    return (
        len(header) == 3 and _word(cells[0]) in header[0] and bool(others) and all(row[1] != cells[1] for row in others)
    )


def _word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())
