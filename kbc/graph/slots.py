"""Proposals of properties: from a value's text to the type that the property has elsewhere, and back out again."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, time
from functools import cache
from typing import Any

from kbc.cypher import slots as cypher
from kbc.cypher.facts import RELATION_TYPES
from kbc.cypher.properties import NODE, TEMPORAL, parse_temporal
from kbc.errors import KbcError
from kbc.graph import properties
from kbc.graph.columns import DISTINCT_SUFFIX
from kbc.graph.connection import Run
from kbc.graph.journal import Journal
from kbc.graph.nodes import Directory, Node
from kbc.graph.properties import Properties
from kbc.graph.property_kinds import NUMBER, moment_of
from kbc.records import Proposal

_BOOLEANS = {"true": True, "false": False}
_CLOCK = r"\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?"
_OFFSET = r"(?:Z|[+-](?:0\d|1[0-7]):[0-5]\d)?"
_MOMENT = re.compile(rf"((\d{{4}}-\d\d-\d\dT{_CLOCK}){_OFFSET})(?:\[[\w/+-]+\])?", re.ASCII)
_DURATION = re.compile(r"P(?=.*\d)(?:-?\d{1,8}[YMWD])*(?:T(?:-?\d{1,8}(?:\.\d{1,9})?[HMS])+)?", re.ASCII)
_POINT = re.compile(r"point\(\{(.*), crs: '(wgs-84|cartesian)(?:-3d)?'\}\)")


class Slots:
    """Within one transaction."""

    def __init__(self, directory: Directory) -> None:
        self._directory, self._run = directory, directory.run
        self._types = cache(self._read_types)
        self._temporal = cache(self._read_temporal)
        self.name_of = cache(self._name_of)

    def typed(self, node: Node, relation: str, texts: Sequence[str]) -> Any:
        """As `properties.write` takes it, in the commonest of the property's types that fits. None if none does."""
        for whole in self.types(node, relation):
            item_type = whole.removeprefix("LIST<").removesuffix(">")
            is_list, items = item_type != whole, [_parsed(text, item_type) for text in texts]
            if None not in items and (is_list or len(items) == 1):
                if item_type in TEMPORAL:
                    return {"type": item_type, "list": is_list, "texts": [self._temporal(item_type, i) for i in items]}
                return items if is_list else items[0]
        return None

    def types(self, node: Node, relation: str) -> list[str]:
        """Among the nodes of its label, or else of another."""
        labels = (self._types(label.label, self.name_of(relation)) for label in (node.label, *self._directory.labels))
        return next(filter(None, labels), ["STRING"])

    def _name_of(self, relation: str) -> str:
        name = relation.removesuffix(DISTINCT_SUFFIX)
        return name if name == relation or [name] in self._run(RELATION_TYPES) else relation

    def _read_types(self, label: str, name: str) -> list[str]:
        return [found for (found,) in self._run(cypher.types(label), name=name)]

    def _read_temporal(self, value_type: str, text: str) -> list[str]:
        return self._run(parse_temporal(value_type), text=text)[0][0]


def proposed(directory: Directory, proposals: Sequence[Proposal]) -> dict[Proposal, Properties]:
    """What each proposal of a property will set. One whose value fits none of the property's types is left out."""
    if not (own := [p for p in proposals if p.kind == "property"]):
        return {}
    slots, nodes = Slots(directory), directory.one_each({p.head for p in own})
    values = {p: slots.typed(nodes[p.head], p.relation, [p.tail]) for p in own if p.head in nodes}
    # Only a list has room for a second value, whatever the model found among the other nodes.
    return {
        p: {
            "kbc_property": slots.name_of(p.relation),
            "kbc_set": v,
            "single_valued": p.single_valued or not _is_list(v),
        }
        for p, v in values.items()
        if v is not None
    }


def corrected(
    texts: Mapping[Proposal, Collection[str]], places: Mapping[Proposal, str], run: Run
) -> dict[str, Properties]:
    """By the nodes' keys, from each proposal's right values."""
    directory = Directory(run)
    slots, nodes = Slots(directory), directory.one_each({p.head for p in texts})
    wanted: dict[tuple[str, str], list[str]] = {}
    changes: dict[str, Properties] = {}
    for p, values in texts.items():
        own = wanted[p.triple[:2]] = list(dict.fromkeys([*wanted.get(p.triple[:2], ()), *values]))
        usual = slots.types(nodes[p.head], p.relation)[0]
        if (value := slots.typed(nodes[p.head], p.relation, own)) is None:
            raise KbcError(
                f"{places[p]}: {p.relation} holds a value of the type {usual}, and {'、'.join(own)} is none. "
                f"Nothing was decided. Write it as {p.tail} is written."
            )
        changes.setdefault(p.head, {})[slots.name_of(p.relation)] = value
    return changes


def write_corrections(changes: Mapping[str, Properties], run_id: str, keys: Collection[str], run: Run) -> None:
    """Those of `keys`. A list of accepted items grows. Any other value that has appeared stays."""
    ids = Directory(run).ids_of(keys)
    stored = properties.read(run, NODE, ids.values(), {name for own in changes.values() for name in own})
    merged = {
        id_: {name: _extended(stored[id_].get(name), value) for name, value in changes[key].items()}
        for key, id_ in ids.items()
    }
    Journal(run, run_id).change_nodes(merged)


def take_back(run: Run, run_id: str, decisions: Collection[int]) -> None:
    """The properties that these edges of a run have set."""
    for (name,) in run(cypher.NAMES_SET, ids=decisions):
        run(cypher.empty(name), ids=decisions, run=run_id, name=name)


def _is_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, dict) and value.get("list", False))


def _extended(old: Any, new: Any) -> Any:
    if not (_is_list(old) and _is_list(new) and type(old) is type(new)):
        return new if old is None else old
    if isinstance(old, dict):
        return old | {"texts": _extended(old["texts"], new["texts"])}
    return old + [item for item in new if item not in old]


def _parsed(text: str, value_type: str) -> Any:
    """None if it is no such value. A temporal one becomes a text that Cypher parses."""
    with suppress(ValueError):
        match value_type:
            case "STRING":
                return text
            case "BOOLEAN":
                return _BOOLEANS.get(text.lower())
            case "INTEGER" if NUMBER.fullmatch(text):
                number = int(re.sub(r"\.0+$", "", text))
                return number if -(2**63) <= number < 2**63 else None
            case "FLOAT" if NUMBER.fullmatch(text):
                return float(text)
            case "DATE" if moment := moment_of(text):
                return moment.date().isoformat()
            case "LOCAL DATETIME" | "ZONED DATETIME":
                if (exact := _MOMENT.fullmatch(text)) and datetime.fromisoformat(exact[1]):
                    return exact[0 if value_type == "ZONED DATETIME" else 2]
                return moment.isoformat() if (moment := moment_of(text)) else None
            case "LOCAL TIME" | "ZONED TIME" if re.fullmatch(_CLOCK + _OFFSET * ("ZONED" in value_type), text):
                time.fromisoformat(text)
                return text
            case "DURATION" if _DURATION.fullmatch(text):
                return text
            case "POINT" if point := _POINT.fullmatch(text):
                coordinates = [float(part.partition(":")[2]) for part in point[1].split(",")]
                return {"point": coordinates, "geographic": point[2] == "wgs-84"}
    return None
