"""How a table holds its facts: one a row, or one a cell under a header of relations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from kbc.errors import KbcError
from kbc.loaders import advice, headers
from kbc.loaders.headers import ENDS, Cells, column, is_key, is_new
from kbc.loaders.plausibility import FEW, stands_out
from kbc.loaders.source import Source
from kbc.loaders.tables import Row, Table
from kbc.loaders.wide import parallel_lists

TITLE_ROWS = 5  # how far down a header is looked for


@dataclass(frozen=True)
class Layout:
    first_line: int
    columns: list[int]  # of the head, relation and tail; of a pair's two ends; or of a wide table's subject
    titles: list[str] | None = None
    advice: str = ""  # as in Part


def layout_of(table: Table, sample: list[Row], source: Source) -> Layout:
    return (_of_pairs if source.relation else _given if source.columns else _recognised)(table, sample, source)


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


def with_one_header(sample: list[Row]) -> list[Row]:
    """Two header rows become one: an upper one that groups the lower, or the same titles in two languages."""
    rows = [cells for _, cells in sample]
    found = ((i, headers.subject_column(x)) for i, x in enumerate(rows[:TITLE_ROWS]) if sum(map(bool, x)) > 1)
    i, subject = next(((i, subject) for i, subject in found if subject is not None), (0, None))
    if subject is None:
        return sample
    if i and sum(map(bool, rows[i - 1])) > 2 and "" in rows[i - 1] and _fills_gaps(rows[i - 1], rows[i]):
        return [*sample[: i - 1], (sample[i - 1][0], _grouped(rows[i - 1], rows[i])), *sample[i + 1 :]]
    if len(rows) < i + 3 or not is_new(rows[i + 1], rows[i + 2 :]):
        return sample
    upper, lower = rows[i : i + 2]
    if (lower[subject:] or [""])[0] in ("", upper[subject]) and _fills_gaps(upper, lower):
        return [*sample[:i], (sample[i][0], _grouped(upper, lower)), *sample[i + 2 :]]
    if headers.subject_column(lower) == subject and upper[subject].isascii() != lower[subject].isascii():
        return [*sample[: i + 1], *sample[i + 2 :]]
    return sample


def _fills_gaps(upper: Cells, lower: Cells) -> bool:
    return any(title and not group and not title.isdigit() for group, title in zip_longest(upper, lower))


def _grouped(upper: Cells, lower: Cells) -> list[str]:
    """The lower titles, after their group's where they would be alike."""
    titles, group = [], ""
    for above, title in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        titles.append(f"{group}.{title}" if title and lower.count(title) > 1 else title or above)
    return titles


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
    below = rows_below(sample, line, cells)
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
    below = rows_below(sample, line, cells)
    ends = _titled_ends(cells, below)
    if "head" in names and "tail" in names and "relation" not in names:
        return Layout(line + bool(ends), [names.index("head"), names.index("tail")], list(names))
    if not names and ends:
        return Layout(line, ends, cells)
    if not names and len(cells) == 2 and not stands_out(cells, below):
        return Layout(line, [0, 1])
    raise KbcError(
        f"{table.place}: cannot tell which two columns {source.relation} joins. {_about(table, line, cells)} If it is "
        f"a header, name them, as in {advice.columns_option(*cells[:2])}; if not, give their places, as in "
        f"{advice.columns_option('head', 'tail', *'_' * (len(cells) - 2))}."
    )


def _titled_ends(cells: Cells, below: Sequence[Cells]) -> list[int] | None:
    """If the cells are a header. node1, node2 is none above node3."""
    if not (ends := headers.end_columns(cells)):
        return [0, 1] if len(cells) == 2 and all(map(headers.is_id, cells)) else None
    stem = cells[ends[0]].replace("1", "")
    is_data = stem != cells[ends[0]] and any(cell.startswith(stem) for cell in column(below, ends[0]))
    return None if is_data else ends


def _recognised(table: Table, sample: list[Row], source: Source) -> Layout:
    full, several = _with_cells(sample, 3), _with_cells(sample, 2)
    for line, cells in full[:TITLE_ROWS]:
        below = rows_below(full, line, cells)
        # Further down, only a header that leaves no doubt.
        may_be_header = line == full[0][0] or headers.role_columns(cells, headers.TRIPLE_HEADER, below)
        if may_be_header and (layout := by_titles(cells, below)):
            return replace(layout, first_line=line)
    line, cells = (full if 2 * len(full) > len(several) else several or sample)[0]  # the first row past any title
    below, margin, first = rows_below(several, line, cells), margin_of(full), margin_of([(line, cells)])
    three_wide = 2 * sum(len(row) == margin + 3 for _, row in full) > len(full) and len(cells) <= margin + 3
    if not three_wide or (headers.edge_column(cells) != first + 1 and is_new(cells, below)):
        refuse_unclear_edges(table.place, "a table", cells, below, source)
    unknown = advice.for_unknown_columns(cells, below, source)

    subject = headers.subject_column(cells)
    is_title = subject is not None and cells[subject] not in column(below, subject)
    if subject is not None and is_title and (not three_wide or _heads_attributes(cells, below, first, subject)):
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
    # As in code, name, sector. But 虎, 中文名, 老虎 is a fact, and so is cabbage, edible part, head.
    is_likely = headers.is_id(cells[first]) or (
        len(below) >= FEW and cells[subject] != "head" and is_key(below, subject)
    )
    return bool(parallel_lists(cells, below)) or (is_likely and is_new(cells, below))


def _wide_layout(line: int, titles: Cells, subject: int) -> Layout:
    return Layout(line, [subject], list(titles), f"{advice.columns_option(titles[subject])}.")


def _about(table: Table, line: int, cells: Cells) -> str:
    return f"{table.unit.capitalize()} {line} has {len(cells)}: {' | '.join(cells)[:80]}."


def _with_cells(rows: list[Row], least: int) -> list[Row]:
    return [(line, cells) for line, cells in rows if len(cells) - cells.count("") >= least]


def rows_below(rows: list[Row], line: int, header: list[str]) -> list[list[str]]:
    return [cells for number, cells in rows if number > line and cells != header]


def margin_of(rows: list[Row]) -> int:
    """How many columns on the left are empty."""
    return min((next((i for i, cell in enumerate(cells) if cell), 0) for _, cells in rows), default=0)
