"""The tables of `neo4j-admin database import` and of `apoc.export.csv`."""

import json
import re
from collections.abc import Iterator, Sequence

from kbc.errors import KbcError
from kbc.loaders.advice import with_relation
from kbc.loaders.formats import not_data
from kbc.loaders.property_graph import add_edge, add_node
from kbc.loaders.source import Part, Source
from kbc.loaders.tables import Row, Table

_FIELD = re.compile(
    r"(?P<name>.*?)(?::(?P<kind>[A-Za-z_]+)(?P<array>\[\])?(?:\((?P<space>[^()]*)\))?(?:\{[^{}]*\})?)?$", re.DOTALL
)
_APOC = ("_id", "_labels", "_start", "_type", "_end")
_WHOLE_NODE = re.compile(r"\[?(?:\(:.*\)|\{.*:.*\})\]?", re.DOTALL)


def read_if_recognised(table: Table, first_rows: list[Row], source: Source) -> Part | None:
    if len(first_rows) > 1 and not source.columns and all(_WHOLE_NODE.fullmatch(row[0]) for _, row in first_rows[1:]):
        raise not_data(table.place, "browser")
    line, header = next((row for row in first_rows if _is_apoc(row[1]) or _is_admin(row[1])), (0, source.header))
    if not header or (source.columns and set(source.columns) <= set(header)):
        return None
    if source.columns:
        raise KbcError(f"{table.place} has Neo4j's own header. Leave --columns out, or choose from its titles.")
    if _is_admin(header) and not any(row[0] > line for row in table.rows()):
        return Part(table.place, "a neo4j-admin header, for the files after it", header=header)
    rows = ((n, cells + [""] * (len(header) - len(cells))) for n, cells in table.rows() if n > line)
    part = (_read_admin if _is_admin(header) else _read_apoc)(table, header, rows, source)
    if not line:
        part.header, part.how = header, f"{part.how}, under the header {','.join(header)}"
    return part


def _is_apoc(cells: Sequence[str]) -> bool:
    titles = set(map(str.lower, cells))
    return titles >= set(_APOC[:2]) or titles >= set(_APOC[2:])


def _is_admin(cells: Sequence[str]) -> bool:
    return any(_field(cell)["kind"] in ("ID", "START_ID") for cell in cells if ":" in cell)


def _read_admin(table: Table, header: Sequence[str], rows: Iterator[Row], source: Source) -> Part:
    """An id in an id space becomes the key space:id. The columns of a composite id are joined, as Neo4j joins them."""
    fields = [_field(cell) for cell in header]
    ids, starts, ends, types, labels, actions = (
        [i for i, field in enumerate(fields) if field["kind"] == kind]
        for kind in ("ID", "START_ID", "END_ID", "TYPE", "LABEL", "ACTION")
    )
    if not ids and not (ends and (types or source.relation)):
        advice = f"Give all its edges one type: {with_relation(source)}." if ends else "Correct its header."
        raise KbcError(f"{table.place} has no {':TYPE' if ends else ':END_ID'} column. {advice}")
    part = Part(table.place, f"neo4j-admin {'nodes' if ids else 'relationships, without their properties'}", table.unit)
    roles = ("ID", "LABEL", "IGNORE", "ACTION")
    properties = [(i, x["name"], x["array"]) for i, x in enumerate(fields) if x["name"] and x["kind"] not in roles]

    def key(cells: list[str], columns: list[int]) -> str:
        own = cells[columns[0]] if len(columns) == 1 else "".join(cells[i] for i in columns)
        return own and fields[columns[0]]["space"] + own

    for line, cells in rows:
        if actions and cells[actions[0]].upper() in ("D", "DELETE"):
            raise KbcError(
                f"{table.place}, {table.unit} {line}: its :ACTION deletes, and an import only adds. Delete such rows "
                "from the file, and take their facts out with `kbc remove`."
            )
        if len(cells) > len(fields) or (ids and not key(cells, ids)):
            part.skipped.append(line)
        elif ids:
            own = [label for i in labels for label in cells[i].split(";")] + (source.relation or "").split(":")
            values = {name: cells[i].split(";") if array else [cells[i]] for i, name, array in properties if cells[i]}
            add_node(part, line, key(cells, ids), own, values)
        else:
            relation = (cells[types[0]] if types else "") or source.relation or ""
            add_edge(part, line, key(cells, starts), relation, key(cells, ends))
    return part


def _read_apoc(table: Table, header: Sequence[str], rows: Iterator[Row], source: Source) -> Part:
    part = Part(table.place, "an APOC export, without the relationships' properties", table.unit)
    header = [title.lower() if title.lower() in _APOC else title for title in header]
    for line, cells in rows:
        row = {title: cell for title, cell in zip(header, cells, strict=False) if cell}
        key, labels, start, relation, end = (row.pop(title, "") for title in _APOC)
        if len(cells) > len(header):
            part.skipped.append(line)
        elif key and not start:
            add_node(part, line, key, labels.split(":"), {title: _items(cell) for title, cell in row.items()})
        else:
            add_edge(part, line, start, source.relation or relation, end)
    return part


def _items(cell: str) -> list[str]:
    """APOC writes a list as JSON."""
    try:
        items = json.loads(cell, parse_int=str, parse_float=str) if cell.startswith("[") else [cell]
    except ValueError, RecursionError:
        return [cell]
    return items if all(isinstance(item, str) for item in items) else [cell]


def _field(cell: str) -> dict[str, str]:
    found = next(_FIELD.finditer(cell)).groupdict("")
    return found | {"kind": found["kind"].upper(), "space": found["space"] and f"{found['space']}:"}
