"""Properties of every Neo4j type, as values that JSON can hold, and back without loss.

Dates, times and durations travel as the server's own text. The driver's classes end at the year 9999, and turn the
offset Z into the zone UTC, which Cypher holds to be a different value.
"""

import base64
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from neo4j.spatial import CartesianPoint, Point, WGS84Point
lazy from neo4j.vector import Vector

from kbc.cypher import properties as cypher
from kbc.graph.connection import Run

Properties = dict[str, Any]  # a value that is a dict names its type; Neo4j stores no maps
GEOGRAPHIC = (4326, 4979)  # the SRIDs of WGS 84


def read(run: Run, element: str, ids: Collection[int], names: Collection[str] | None = None) -> dict[int, Properties]:
    found: dict[int, Properties] = {id_: {} for id_ in ids}
    wanted = None if names is None else list(names)
    for id_, name, value_type, is_list, value in run(cypher.read(element), ids=list(ids), names=wanted):
        found[id_][name] = {"type": value_type, "list": is_list, "texts": value} if value_type else _encoded(value)
    return found


def write(run: Run, element: str, by_id: Mapping[int, Properties]) -> None:
    """None removes a property. Those that are not named stay."""
    plain: dict[int, Properties] = defaultdict(dict)
    temporal = defaultdict(list)
    for id_, properties in by_id.items():
        for name, value in properties.items():
            if isinstance(value, dict) and "texts" in value:
                temporal[name, value["type"], value["list"]].append((id_, value["texts"]))
            else:
                plain[id_][name] = _decoded(value)
    run(cypher.write(element), rows=list(plain.items()))
    for (name, value_type, is_list), rows in temporal.items():
        run(cypher.write_temporal(element, name, value_type, is_list), rows=rows)


def _encoded(value: Any) -> Any:
    match value:
        case str() | int() | float():
            return value
        case bytes() | bytearray():
            return {"bytes": base64.b64encode(value).decode()}
        case Point():
            return {"point": list(value), "geographic": value.srid in GEOGRAPHIC}
        case list():
            return list(map(_encoded, value))
    return {"vector": value.to_native(), "dtype": value.dtype.value}


def _decoded(value: Any) -> Any:
    match value:
        case {"bytes": text}:
            return base64.b64decode(text)
        case {"point": coordinates, "geographic": geographic}:
            return (WGS84Point if geographic else CartesianPoint)(coordinates)
        case {"vector": numbers, "dtype": dtype}:
            return Vector(numbers, dtype)
        case list():
            return list(map(_decoded, value))
    return value
