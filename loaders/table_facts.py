"""A table to facts, once its layout is known."""

from collections.abc import Iterator
from itertools import dropwhile, islice

from kbc.errors import KbcError
from kbc.loaders import neo4j_tables
from kbc.loaders.cells import unprotected
from kbc.loaders.exported import add_details, detail_columns
from kbc.loaders.headers import ENDS
from kbc.loaders.layouts import TITLE_ROWS, Layout, layout_of, rows_below, with_one_header
from kbc.loaders.plausibility import stands_out
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import SNIFFED_ROWS, Row, Table, delimited
from kbc.loaders.wide import read_wide

SAMPLED_CELLS = 10


def read_delimited(source: Source) -> list[Part]:
    return [read_table(delimited(source, 2 if source.open_end or source.relation else 3), source)]


def read_table(table: Table, source: Source) -> Part:
    sample = list(islice(_rows(table, source), SNIFFED_ROWS))
    if not sample:
        raise KbcError(f"{table.place} is empty. Check that it is the right file and was saved whole.")
    if part := neo4j_tables.read_if_recognised(table, sample[:TITLE_ROWS], source):
        return part
    joined = with_one_header(sample)
    layout = layout_of(table, joined, source)
    rows: Iterator[Row] = dropwhile(lambda row: row[0] < layout.first_line, _rows(table, source))
    if titles := layout.titles:
        # A header may be repeated on each page.
        own = [titles, *(row[1] for row in sample[:TITLE_ROWS] if row not in joined)]
        rows = (row for row in rows if row[1] not in own)
    if titles and len(layout.columns) == 1:
        part = read_wide(table, titles, layout.columns[0], rows, rows_below(joined, layout.first_line - 1, titles))
    else:
        part = _triples(table, layout, rows, source.relation)
    part.advice = layout.advice
    (line, cells), *others = sample
    if (
        source.columns
        and joined == sample
        and layout.first_line == line
        and cells != titles
        and stands_out(cells, [x for _, x in others])
    ):
        part.remark("found facts, as --columns says, in what may be a header,", line)
    return part


def _rows(table: Table, source: Source) -> Iterator[Row]:
    if not (end := source.open_end):
        return table.rows()
    return ((n, [c[0] or end, *c[1:], *[end] * (len(c) == 2)] if len(c) > 1 else c) for n, c in table.rows())


def _triples(table: Table, layout: Layout, rows: Iterator[Row], relation: str | None) -> Part:
    titles, columns = layout.titles, layout.columns
    h, r, t = columns[0], columns[1], columns[-1]
    last = max(columns)
    how = f"{table.kind} {f'pairs of {relation}' if relation else 'triples'}"
    how += f" under {', '.join(titles[i] for i in columns)}" if titles else " with no header"
    details = detail_columns(titles or ())
    if ignored := {i: x for i, x in enumerate(titles or ()) if x and i not in columns and x not in details}:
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
        statement = line, cells[h], relation or cells[r], cells[t]
        if details:
            texts = cells if table.exact else map(unprotected, cells)
            add_details(part, dict(zip(titles or (), texts, strict=False)), details)
        if table.exact:
            part.exact.append(statement)
        elif exported and "'" in (cells[h][0], cells[r][0], cells[t][0]):
            part.exact.append((line, unprotected(cells[h]), unprotected(statement[2], True), unprotected(cells[t])))
        else:
            part.as_typed.append(statement)
    if len(part.skipped) > max(read := len(part.as_typed) + len(part.exact), 10):
        raise KbcError(
            f"{table.place}: only {read:,} of {read + len(part.skipped):,} rows hold head, relation, tail; "
            f"{table.unit} {part.skipped[0]} does not. Use one separator throughout, and delete short rows."
        )
    return part
