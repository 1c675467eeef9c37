"""How a table holds its facts: one a row, or one a cell under a header of relations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from math import prod

from kbc.errors import KbcError
from kbc.loaders import headers
from kbc.loaders.cells import unprotected
from kbc.loaders.exported import add_details, detail_columns
from kbc.loaders.headers import ENDS, TRIPLE_HEADER
from kbc.loaders.neo4j_admin import is_admin_header, read_admin_table
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import SNIFFED_ROWS, Row, Table, delimited

IGNORED = "_"
SAMPLED_CELLS = 10
_ADVICE = (
    "Add a header, or name the columns: --columns head,relation,tail for triples, "
    "or --columns head,科,目 for a wide table."
)


@dataclass(frozen=True)
class Layout:
    first_line: int
    columns: list[int]  # of the head, relation and tail; or of a wide table's subject alone
    titles: list[str] | None = None


def read_delimited(source: Source) -> list[Part]:
    return [read_table(delimited(source, 2 if source.open_end else 3), source)]


def read_table(table: Table, source: Source) -> Part:
    sample = list(islice(_rows(table, source), SNIFFED_ROWS))
    if not sample:
        raise KbcError(f"{table.place} is empty. Check that it is the right file and was saved whole.")
    for line, cells in sample[:5]:
        if is_admin_header(cells):
            return read_admin_table(table, line)
    layout = _given(table, sample, source.columns) if source.columns else _guessed(table, sample)
    rows: Iterator[Row] = dropwhile(lambda row: row[0] < layout.first_line, _rows(table, source))
    rows = (row for row in rows if row[1] != layout.titles) if layout.titles else rows
    return _wide(table, layout, rows) if len(layout.columns) == 1 else _triples(table, layout, rows)


def _rows(table: Table, source: Source) -> Iterator[Row]:
    if not (end := source.open_end):
        return table.rows()
    return ((n, [c[0] or end, *c[1:], *[end] * (len(c) == 2)] if len(c) > 1 else c) for n, c in table.rows())


def _triples(table: Table, layout: Layout, rows: Iterator[Row]) -> Part:
    titles = layout.titles
    h, r, t = layout.columns
    last = max(layout.columns)
    how = f"{table.kind}, " + (
        f"triples under {', '.join(titles[i] for i in layout.columns)}" if titles else "no header"
    )
    details = detail_columns(titles or ())
    if ignored := {i: x for i, x in enumerate(titles or ()) if x and i not in layout.columns and x not in details}:
        how += f", without {', '.join(ignored.values())}"
    part = Part(table.place, how, table.unit)
    samples = [(i, part.ignored.setdefault(title, set())) for i, title in ignored.items()]
    width = len(titles) if titles else last + 1
    exported = titles is not None and tuple(titles[:3]) == ENDS
    for line, cells in rows:
        if not (last < len(cells) <= width and cells[h] and cells[r] and cells[t]):
            part.skipped.append(line)
            continue
        for i, seen in samples:
            if len(seen) < SAMPLED_CELLS:
                seen.add(cells[i] if i < len(cells) else "")
        statement = line, cells[h], cells[r], cells[t]
        if details:
            texts = cells if table.exact else map(unprotected, cells)
            add_details(part, dict(zip(titles or (), texts, strict=False)), details)
        if table.exact:
            part.exact.append(statement)
        elif exported and "'" in (cells[h][0], cells[r][0], cells[t][0]):
            part.exact.append((line, unprotected(cells[h]), unprotected(cells[r], True), unprotected(cells[t])))
        else:
            part.as_typed.append(statement)
    if len(part.skipped) > max(read := len(part.as_typed) + len(part.exact), 10):
        raise KbcError(
            f"{table.place}: only {read:,} of {read + len(part.skipped):,} rows hold head, relation, tail; "
            f"{table.unit} {part.skipped[0]} does not. Use one separator throughout, and delete short rows."
        )
    return part


def _wide(table: Table, layout: Layout, rows: Iterator[Row]) -> Part:
    titles, (subject,), read = layout.titles or [], layout.columns, 0
    part = Part(
        table.place, f"{table.kind}, a row for each {titles[subject]} and a column for each relation", table.unit
    )
    # Unnamed columns before the first named one number the rows.
    first = next(i for i, title in enumerate(titles) if title)
    for line, cells in rows:
        filled = [(i, cell) for i, cell in enumerate(cells) if cell and i >= first and i != subject]
        if subject >= len(cells) or not cells[subject] or any(i >= len(titles) or not titles[i] for i, _ in filled):
            part.skipped.append(line)
        else:
            part.as_typed += [(line, cells[subject], titles[i], cell) for i, cell in filled if titles[i] != IGNORED]
            read += 1
    # Rows that spill over show that the others' cells may be under the wrong titles too.
    if len(part.skipped) > max(2, read // 10):
        raise KbcError(
            f"{table.place}: the rows are ragged. {len(part.skipped):,} of {read + len(part.skipped):,}, from "
            f"{table.unit} {part.skipped[0]} on, lack a subject or have cells in a column without a title. "
            "Give every column a title, and quote cells that hold separators or line breaks."
        )
    return part


def _given(table: Table, sample: list[Row], names: Sequence[str]) -> Layout:
    """The names pick columns from a header, or else stand in for one."""
    for line, cells in sample[:6]:
        if len(names) in (1, 3) and set(names) <= set(cells):
            return Layout(line, [cells.index(name) for name in names], cells)
    if "head" not in names or ("relation" in names) != ("tail" in names) or len(names) < 2:
        raise KbcError(f"{table.place} has no header with {', '.join(names)}. {_ADVICE}")
    line, cells = next((row for row in sample if len(row[1]) > 1), sample[0])
    is_header = headers.role_columns(cells, TRIPLE_HEADER) or headers.subject_column(cells) == names.index("head")
    columns = [names.index(end) for end in ENDS if end in names]
    return Layout(line + bool(is_header), columns, list(names))


def _guessed(table: Table, sample: list[Row]) -> Layout:
    full = _with_cells(sample, 3)
    if layout := _under_triple_header(full):
        return layout
    several = _with_cells(sample, 2)
    line, cells = (full if 2 * len(full) > len(several) else several or sample)[0]  # the first row past any title
    below, margin, first = _below(several, line, cells), margin_of(full), margin_of([(line, cells)])
    three_wide = 2 * sum(len(row) == margin + 3 for _, row in full) > len(full) and len(cells) <= margin + 3

    subject = headers.subject_column(cells)
    # Among triples, a value may be a header word by chance; a head hardly is.
    if subject is not None and below and (not three_wide or (subject == first and _is_new(cells, below, first + 1))):
        if len(cells) != first + 3 or _is_key(below, subject):
            return Layout(line, [subject], cells)
    elif _stands_out(cells, below) and _is_key(below, first):
        if not three_wide:  # three columns under unknown titles could be either
            return Layout(line, [first], cells)
    elif three_wide:
        return Layout(several[0][0], [margin, margin + 1, margin + 2])
    raise KbcError(
        f"{table.place}, {table.unit} {line}: cannot tell what the columns hold. Triples need 3 columns "
        f"and a wide table a header, but this row has {len(cells)}: {' | '.join(cells)[:80]}. {_ADVICE}"
    )


def _under_triple_header(rows: list[Row]) -> Layout | None:
    for line, cells in rows[:5]:
        below = _below(rows, line, cells)
        if columns := headers.role_columns(cells, TRIPLE_HEADER, below):
            wide = headers.may_be_attributes(cells, columns) and _is_key(below, columns[0])
            return Layout(line, columns[:1] if wide else columns, cells)
    return None


def _with_cells(rows: list[Row], least: int) -> list[Row]:
    return [(line, cells) for line, cells in rows if sum(map(bool, cells)) >= least]


def _below(rows: list[Row], line: int, header: list[str]) -> list[list[str]]:
    return [cells for number, cells in rows if number > line and cells != header]


def margin_of(rows: list[Row]) -> int:
    """How many columns on the left are empty."""
    return min((next((i for i, cell in enumerate(cells) if cell), 0) for _, cells in rows), default=0)


def _column(rows: list[list[str]], i: int) -> list[str]:
    return [row[i] for row in rows if i < len(row) and row[i]]


def _is_key(rows: list[list[str]], i: int) -> bool:
    return len(set(values := _column(rows, i))) >= 0.9 * len(values)


def _is_new(cells: list[str], rows: list[list[str]], i: int) -> bool:
    return cells[i] not in _column(rows, i)


def _stands_out(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row of data would hardly be new in every column, given how often values are one-offs."""
    columns = [Counter(_column(below, i)) for i in range(len(cells))]
    chance = prod((sum(n == 1 for n in column.values()) + 1) / (column.total() + 1) for column in columns)
    return chance < 0.002 and all(_is_new(cells, below, i) for i in range(len(cells)))
