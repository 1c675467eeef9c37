"""Lists of nodes and links, as d3, ECharts, Cytoscape and APOC write them, and as GraphML holds them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from kbc.errors import KbcError
from kbc.loaders import advice, headers
from kbc.loaders.cells import clean
from kbc.loaders.nested import SAMPLED, Record, as_table, is_objects, leaves, text_of
from kbc.loaders.property_graph import add_edge, add_node
from kbc.loaders.source import Part, Source

_NODES, _LINKS = ("nodes", "vertices", "entities", "data"), ("links", "edges", "relationships", "rels", "relations")
_LABELS = ("labels", "labelV")
_DRAWING = re.compile(r"[fvp]?[xyz]|[rgb]|index|symbol\w*|\w*[sS]tyle|draggable|fixed|position")
_FLOAT = re.compile(r"[-+.\deE]+")
_COLOUR = re.compile(r"#[0-9a-fA-F]{3,8}|rgba?\(.*\)")
_ID_FIRST = ("id", "name")


class Graph(NamedTuple):
    nodes: list[Record]
    links: list[Record]
    categories: Sequence[str] = ()  # which ECharts' nodes refer to by number


def graph_in(value: Any, depth: int = 3) -> Graph | None:
    """The object that has both lists, which may be inside others, as in a chart's options."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        return None
    nodes = next((value[key] for key in _NODES if isinstance(value.get(key), list)), None)
    links = next((value[key] for key in _LINKS if is_objects(value.get(key))), None)
    if links and nodes is not None:
        categories = [text_of(x) for x in value["categories"]] if is_objects(value.get("categories")) else []
        nodes = [node if isinstance(node, dict) else {"id": node} for node in nodes]
        return Graph(list(enumerate(nodes, 1)), list(enumerate(links, len(nodes) + 1)), categories)
    found = [graph for inner in value.values() if depth and len(value) < 20 and (graph := graph_in(inner, depth - 1))]
    return found[0] if len(found) == 1 else None


def graph_of_records(records: list[Record]) -> Graph | None:
    """Records that each say whether they are a node or a link."""
    graph = Graph([], [])
    kinds = dict.fromkeys(("node", "entity"), graph.nodes) | dict.fromkeys(("relationship", "relation"), graph.links)
    for number, record in records:
        if not isinstance(record, dict) or (own := kinds.get(text_of(record.get("type")))) is None:
            return None
        own.append((number, {key: value for key, value in record.items() if key != "type"}))
    return graph if records else None


def read_graph(part: Part, graph: Graph, source: Source) -> Part:
    what, part.how = part.how, f"{part.how} of nodes and links"
    keys = [_add_node(part, number, _unwrapped(node), graph.categories) for number, node in graph.nodes]
    if not graph.links:
        return part
    links = [_unwrapped(link) for _, link in graph.links]
    start, relation, end = _link_keys(part, what, links, source)
    part.how += f", with {source.relation or f'the relation under {relation}'} and no other property of a link"
    ends = [[clean(text_of(link.get(key), _ID_FIRST)) for key in (start, end)] for link in links]
    key_of = _reference(part, keys, {end for pair in ends for end in pair})
    for (number, _), link, (head, tail) in zip(graph.links, links, ends, strict=True):
        own = source.relation or clean(text_of(link.get(relation) or _properties(link).get(relation)))
        add_edge(part, number, key_of.get(head, head), own, key_of.get(tail, tail))
    return part


def _unwrapped(element: dict[str, Any]) -> dict[str, Any]:
    """Cytoscape keeps all but the drawing under `data`."""
    is_wrapped = isinstance(element.get("data"), dict) and element.keys().isdisjoint(("id", "source"))
    return element["data"] if is_wrapped else element


def _properties(element: dict[str, Any]) -> dict[str, Any]:
    return next((x for key in ("properties", "attributes", "data") if isinstance(x := element.get(key), dict)), {})


def _add_node(part: Part, number: int, node: dict[str, Any], categories: Sequence[str]) -> str:
    inner = _properties(node)
    title = next((key for key in ("id", "key", *headers.name_titles(tuple(node))) if key in node), "")
    if not (key := clean(text_of(node.get(title)))):
        part.skipped.append(number)
        return key
    properties: dict[str, list[str]] = {}
    outer = {name: x for name, x in node.items() if name != title and x is not inner and not _is_drawing(name, x)}
    for name, text in (*leaves(outer, part.place), *leaves(inner, part.place)):
        if name == "category" and text.isdecimal() and int(text) < len(categories):
            text = categories[int(text)]
        if (text := clean(text)) and not _COLOUR.fullmatch(text) and not name.startswith("label."):
            properties.setdefault(name, []).append(text)
    labels = [label for name in _LABELS for text in properties.pop(name, ()) for label in text.split(":")]
    add_node(part, number, key, labels, properties)
    return key


def _is_drawing(name: str, value: Any) -> bool:
    """A position or a style in words is a property like any other."""
    return bool(_DRAWING.fullmatch(name)) and (not isinstance(value, str) or bool(_FLOAT.fullmatch(value)))


def _link_keys(part: Part, what: str, links: list[dict[str, Any]], source: Source) -> tuple[str, str, str]:
    titles, rows = as_table(_properties(link) | link for link in links[:: 1 + len(links) // SAMPLED])
    if columns := source.columns:
        if len(columns) != (2 if source.relation else 3) or not set(columns) <= set(titles):
            raise KbcError(
                f"{part.place}: --columns must name a link's head, relation and tail, among {', '.join(titles)}."
            )
        return columns[0], columns[1], columns[-1]
    stated = headers.role_columns(titles, headers.TRIPLE_HEADER)
    if not (ends := headers.end_columns(titles) or (stated and stated[::2])):
        raise KbcError(
            f"{part.place}: name a link's head, relation and tail with --columns, among {', '.join(titles)}."
        )
    start, end = (titles[i] for i in ends)
    if source.relation:
        return start, "", end
    relation = headers.relation_column(titles, rows, ends)
    if relation is None:
        raise advice.untyped_edges(part.place, what, titles, rows, ends, source)
    if relation != headers.edge_column(titles):
        part.advice = advice.to_confirm(start, titles[relation], end)
    return start, titles[relation], end


def _reference(part: Part, keys: list[str], ends: set[str]) -> dict[str, str]:
    """A link refers to a node by its id, its name or its place in the list: whichever finds the most."""
    ways = [{key: key for key in keys}, {part.names.get(key, key): key for key in keys}]
    ways += [{f"{i}{point}": key for i, key in enumerate(keys)} for point in ("", ".0")]
    return max(ways, key=lambda way: len(ends & way.keys()))
