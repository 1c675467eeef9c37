"""A table of ids and names, for triples that hold ids."""

from kbc.errors import KbcError
from kbc.loaders.headers import NAMES_HEADER, role_columns
from kbc.loaders.layouts import margin_of
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import delimited


def read_names(source: Source) -> Part:
    rows = list(delimited(source, 2).rows())
    header = next(((n, columns) for n, cells in rows[:5] if (columns := role_columns(cells, NAMES_HEADER))), None)
    pairs = [row for row in rows[:200] if sum(map(bool, row[1])) > 1] or [(1, ["", ""])]
    after, (key, name) = header or (pairs[0][0] - 1, [margin_of(pairs), margin_of(pairs) + 1])
    part = Part(str(source.path), "ids and names")
    for line, cells in (row for row in rows if row[0] > after):
        if len(cells) <= max(key, name) or not (cells[key] and cells[name]) or (len(cells) > name + 1 and not header):
            part.skipped.append(line)
        elif (earlier := part.names.setdefault(cells[key], cells[name])) != cells[name]:
            raise KbcError(f"{part.place}, line {line}: {cells[key]} is already named {earlier}. Keep one name an id.")
    if not part.names or len(part.skipped) > max(len(part.names), 10):
        raise KbcError(
            f"{part.place} should have 2 columns, id and name, in every row. Check that it is the right file."
        )
    return part
