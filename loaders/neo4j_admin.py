"""The node and relationship tables of `neo4j-admin database import`."""

import re
from itertools import dropwhile

from kbc.errors import KbcError
from kbc.loaders.headers import NAMES_HEADER
from kbc.loaders.source import Part
from kbc.loaders.tables import Table

LABEL_RELATION = "type"
_FIELD = re.compile(
    r"(?P<name>.*?)(?::(?P<kind>[A-Za-z_]+)(?P<array>\[\])?(?:\((?P<space>[^()]*)\))?(?:\{[^{}]*\})?)?$", re.DOTALL
)


def is_admin_header(cells: list[str]) -> bool:
    return any(_field(cell)["kind"] in ("ID", "START_ID") for cell in cells)


def read_admin_table(table: Table, header_line: int) -> Part:
    """A node's labels and properties become facts. An id in an id space becomes the key space:id."""
    rows = dropwhile(lambda row: row[0] < header_line, table.rows())
    fields = [_field(cell) for cell in next(rows)[1]]
    kinds = [field["kind"] for field in fields]
    needed = ["ID"] if "ID" in kinds else ["START_ID", "TYPE", "END_ID"]
    if any(kinds.count(kind) != 1 for kind in needed):
        raise KbcError(f"{table.place} needs exactly one column of each of :{', :'.join(needed)}. Correct its header.")
    what = "nodes" if "ID" in kinds else "relationships, without their properties"
    part = Part(table.place, f"neo4j-admin {what}", table.unit)
    for line, cells in rows:
        cells = cells + [""] * (len(fields) - len(cells))
        if len(cells) > len(fields) or not all(cells[kinds.index(kind)] for kind in needed):
            part.skipped.append(line)
            continue
        key, *rest = (fields[i]["space"] + cells[i] for i in map(kinds.index, needed))
        if rest:
            part.exact.append((line, key, rest[0], rest[1]))
            continue
        for field, cell in zip(fields, cells, strict=True):
            if not cell or field["kind"] in ("ID", "IGNORE"):
                continue
            if field["kind"] != "LABEL" and field["name"].casefold() in NAMES_HEADER[1] and key not in part.names:
                part.names[key] = cell
            elif relation := LABEL_RELATION if field["kind"] == "LABEL" else field["name"]:
                values = cell.split(";") if field["array"] or field["kind"] == "LABEL" else [cell]
                part.exact += [(line, key, relation, value) for value in values if value]
    return part


def _field(cell: str) -> dict[str, str]:
    found = next(_FIELD.finditer(cell)).groupdict("")
    return found | {"kind": found["kind"].upper(), "space": found["space"] and f"{found['space']}:"}
