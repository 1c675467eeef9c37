"""How a table holds its facts: one a row, or one a cell under a header of relations."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, islice, zip_longest

from kbc.errors import KbcError
from kbc.loaders import advice, headers, neo4j_tables
from kbc.loaders.cells import unprotected
from kbc.loaders.exported import add_details, detail_columns
from kbc.loaders.headers import ENDS, Cells, column, is_key, is_new
from kbc.loaders.plausibility import FEW, stands_out
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import SNIFFED_ROWS, Row, Table, delimited
from kbc.loaders.wide import parallel_lists, read_wide

SAMPLED_CELLS = 10
TITLE_ROWS = 5  # how far down a header is looked for


@dataclass(frozen=True)
class Layout:
    first_line: int
    columns: list[int]  # of the head, relation and tail; of a pair's two ends; or of a wide table's subject
    titles: list[str] | None = None
    advice: str = ""  # as in Part


def read_delimited(source: Source) -> list[Part]:
    return [read_table(delimited(source, 2 if source.open_end or source.relation else 3), source)]


def read_table(table: Table, source: Source) -> Part:
    sample = list(islice(_rows(table, source), SNIFFED_ROWS))
    if not sample:
        raise KbcError(f"{table.place} is empty. Check that it is the right file and was saved whole.")
    if part := neo4j_tables.read_if_recognised(table, sample[:TITLE_ROWS], source):
        return part
    joined = _with_one_header(sample)
    if source.relation:
        layout = _of_pairs(table, joined, source)
    else:
        layout = _given(table, joined, source) if source.columns else _recognised(table, joined, source)
    rows: Iterator[Row] = dropwhile(lambda row: row[0] < layout.first_line, _rows(table, source))
    if titles := layout.titles:
        # A header may be repeated on each page.
        own = [titles, *(row[1] for row in sample[:TITLE_ROWS] if row not in joined)]
        rows = (row for row in rows if row[1] not in own)
    if titles and len(layout.columns) == 1:
        part = read_wide(table, titles, layout.columns[0], rows, _below(joined, layout.first_line - 1, titles))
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


def by_titles(titles: Cells, below: Sequence[Cells], is_edge: bool = False) -> Layout | None:
    """The layout that a header of triples gives, or the keys of such a record."""
    columns = headers.triple_columns(titles, below, is_edge)
    if not columns or parallel_lists(titles, below):
        return None
    if not is_edge and headers.may_be_attributes(titles, columns) and is_key(below, columns[0]):
        return _wide_layout(0, titles, columns[0])
    chosen = [titles[i] for i in columns]
    if headers.is_stated(chosen):
        return Layout(0, columns, list(titles))
    wide = f"If each row describes one thing, give {advice.columns_option(chosen[0])}."
    return Layout(0, columns, list(titles), f"{advice.to_confirm(*chosen)} {wide}")


def refuse_unclear_edges(place: str, what: str, titles: Cells, below: Sequence[Cells], source: Source) -> None:
    """Edges must not be read as attributes of one end."""
    names, ends, relation = headers.name_columns(titles), headers.end_columns(titles), headers.edge_column(titles)
    if ends and headers.is_bare_pair(titles, ends) and not any(is_key(below, i) for i in names):
        raise advice.untyped_edges(place, what, titles, below, ends, source)
    others = [i for i, title in enumerate(titles) if title and i != relation]
    if relation is not None and len(others) > 1 and (len(names) != 1 or len(others) == 2):
        if len(names) == 1 and is_key(below, names[0]) and not titles[relation].isascii():
            return  # as in a list of relatives: 姓名, 关系, 电话
        likely = [others, *[names] * (len(names) > 1), *headers.paired_columns(titles)][-1]
        first, second = (titles[i] for i in likely[:2])
        raise KbcError(
            f"{place} has its relation under {titles[relation]}, but does not say which of "
            f"{', '.join(titles[i] for i in others[:10])} are the head and the tail. Name all three, as in "
            f"{advice.columns_option(first, titles[relation], second)}. If each row describes one thing, give "
            f"{advice.columns_option(first)}."
        )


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


def _with_one_header(sample: list[Row]) -> list[Row]:
    """Two header rows become one: an upper one that groups the lower, or the same titles in two languages."""
    for i, (line, upper) in enumerate(sample[: min(TITLE_ROWS, len(sample) - 2)]):
        lower, below = sample[i + 1][1], [cells for _, cells in sample[i + 2 :]]
        pairs = list(zip_longest(upper, lower, fillvalue=""))
        subject = headers.subject_column(upper)
        if (
            subject is None
            or sum(map(bool, upper)) < 2
            or any(x and x in column(below, j) for j, x in enumerate(lower))
        ):
            continue
        if pairs[subject][1] in ("", upper[subject]) and any(x and not above for above, x in pairs[subject:]):
            titles, group = [], ""
            for above, title in pairs:
                group = above or group
                titles.append(f"{group}.{title}" if title and lower.count(title) > 1 else title or above)
            return [*sample[:i], (line, titles), *sample[i + 2 :]]
        if headers.subject_column(lower) == subject and upper[subject].isascii() != pairs[subject][1].isascii():
            return [*sample[: i + 1], *sample[i + 2 :]]
    return sample


def _named(sample: list[Row], names: Sequence[str]) -> Layout | None:
    rows = ((line, cells) for line, cells in sample[: TITLE_ROWS + 1] if set(names) <= set(cells))
    return next((Layout(line, [cells.index(name) for name in names], cells) for line, cells in rows), None)


def _given(table: Table, sample: list[Row], source: Source) -> Layout:
    """The names pick columns from a header, or else stand in for one."""
    names = source.columns
    is_wide = "head" in names and "relation" not in names and "tail" not in names
    if (len(names) == 1 or (len(names) == 3 and not is_wide)) and (layout := _named(sample, names)):
        if set(names) == set(ENDS) and len(layout.titles or ()) == 3 and layout.columns != list(map(names.index, ENDS)):
            raise KbcError(
                f"{table.place}: --columns could mean the header's titles or the columns' places, and they differ. "
                "Leave it out, or delete the header."
            )
        return layout
    line, cells = next((row for row in sample if len(row[1]) > 1), sample[0])
    below = _below(sample, line, cells)
    if len(names) < 2 or not (is_wide or set(ENDS) <= set(names)):
        raise KbcError(
            f"{table.place}: --columns takes one title of the header, or three, or a word for each column with head "
            f"among them. {_about(table, line, cells)} {advice.for_unknown_columns(cells, below, source)}"
        )
    is_header = (
        headers.triple_columns(cells, below)
        or headers.subject_column(cells) == names.index("head")
        or any(name == cell != "_" for name, cell in zip(names, cells, strict=False))
    )
    return Layout(line + bool(is_header), [names.index(end) for end in ENDS if end in names], list(names))


def _of_pairs(table: Table, sample: list[Row], source: Source) -> Layout:
    names = source.columns
    if len(names) == 2 and (layout := _named(sample, names)):
        return layout
    line, cells = next((row for row in sample if sum(map(bool, row[1])) > 1), sample[0])
    if "head" in names and "tail" in names and "relation" not in names:
        return Layout(line + bool(headers.end_columns(cells)), [names.index("head"), names.index("tail")], list(names))
    if not names and (ends := headers.end_columns(cells)):
        return Layout(line, ends, cells)
    if not names and len(cells) == 2 and all(map(headers.is_id, cells)):
        return Layout(line, [0, 1], cells)
    if not names and len(cells) == 2 and not stands_out(cells, _below(sample, line, cells)):
        return Layout(line, [0, 1])
    raise KbcError(
        f"{table.place}: cannot tell which two columns {source.relation} joins. {_about(table, line, cells)} If it is "
        f"a header, name them, as in {advice.columns_option(*cells[:2])}; if not, give their places, as in "
        f"{advice.columns_option('head', 'tail', *'_' * (len(cells) - 2))}."
    )


def _recognised(table: Table, sample: list[Row], source: Source) -> Layout:
    full, several = _with_cells(sample, 3), _with_cells(sample, 2)
    for line, cells in full[:TITLE_ROWS]:
        # Further down, only a header that leaves no doubt.
        is_header = line == full[0][0] or headers.role_columns(cells, headers.TRIPLE_HEADER, _below(full, line, cells))
        if is_header and (layout := by_titles(cells, _below(full, line, cells))):
            return replace(layout, first_line=line)
    line, cells = (full if 2 * len(full) > len(several) else several or sample)[0]  # the first row past any title
    below, margin, first = _below(several, line, cells), margin_of(full), margin_of([(line, cells)])
    three_wide = 2 * sum(len(row) == margin + 3 for _, row in full) > len(full) and len(cells) <= margin + 3
    if not three_wide or (headers.edge_column(cells) != first + 1 and is_new(cells, below)):
        refuse_unclear_edges(table.place, "a table", cells, below, source)
    unknown = advice.for_unknown_columns(cells, below, source)

    subject = headers.subject_column(cells)
    if subject is not None and below and (not three_wide or _heads_attributes(cells, below, first, subject)):
        if len(cells) != first + 3 or is_key(below, subject) or any(headers.is_id(title) for title in cells):
            return _wide_layout(line, cells, subject)
    elif three_wide:
        return Layout(several[0][0], [margin, margin + 1, margin + 2], advice=unknown)
    elif len(cells) > 1 and stands_out(cells, below) and is_key(below, first):
        return _wide_layout(line, cells, first)
    raise KbcError(
        f"{table.place}: cannot tell what the columns hold. Triples need 3 columns, and a wide table a header with a "
        f"name column. {_about(table, line, cells)} {unknown}"
    )


def _heads_attributes(cells: Cells, below: Sequence[Cells], first: int, subject: int) -> bool:
    """Of three cells. Among triples a relation or a value may be a header word by chance, but a head hardly is."""
    if subject == first:
        return cells[first + 1] not in column(below, first + 1)
    has_id = any(headers.is_id(title) for title in cells[first : first + 1])
    return is_new(cells, below) and (
        has_id or (len(below) >= FEW and is_key(below, subject) and is_key(below, first + 1))
    )


def _wide_layout(line: int, titles: Cells, subject: int) -> Layout:
    return Layout(line, [subject], list(titles), f"{advice.columns_option(titles[subject])}.")


def _about(table: Table, line: int, cells: Cells) -> str:
    return f"{table.unit.capitalize()} {line} has {len(cells)}: {' | '.join(cells)[:80]}."


def _with_cells(rows: list[Row], least: int) -> list[Row]:
    return [(line, cells) for line, cells in rows if len(cells) - cells.count("") >= least]


def _below(rows: list[Row], line: int, header: list[str]) -> list[list[str]]:
    return [cells for number, cells in rows if number > line and cells != header]


def margin_of(rows: list[Row]) -> int:
    """How many columns on the left are empty."""
    return min((next((i for i, cell in enumerate(cells) if cell), 0) for _, cells in rows), default=0)
