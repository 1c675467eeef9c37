"""Proposed edges on graphs that language models extracted.

LightRAG follows edges of any type between its nodes, in either direction. So there a proposal or a rejection ends in a
stand-in: a ProposedValue that holds the tail's `entity_id`.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from kbc.cypher import layouts as cypher
from kbc.cypher.facts import RELATION_TYPES
from kbc.cypher.properties import NODE
from kbc.graph import properties
from kbc.graph.connection import Run
from kbc.graph.layouts import EXTRACTED
from kbc.graph.nodes import Directory, Node
from kbc.graph.properties import Properties
from kbc.records import Proposal

KEY, LABEL, TYPE, SEPARATOR = "entity_id", "base", "DIRECTED", "<SEP>"  # LightRAG's
_ORIGINS = ("source_id", "file_path")  # which chunks and files something was read in


def has_stand_ins(directory: Directory) -> bool:
    labels = [label.label for label in directory.adopted if label.key == KEY]
    return bool(labels) and (LABEL in labels or [TYPE] in directory.run(RELATION_TYPES))


def stand_ins(directory: Directory, proposals: Collection[Proposal]) -> dict[Proposal, str]:
    """Those that need one, each with its value."""
    if not has_stand_ins(directory):
        return {}
    edges = [p for p in proposals if p.kind == "edge"]
    own = {key: node for key, node in _ends(directory, edges).items() if node.label.key == KEY}
    return {p: own[p.tail].value for p in edges if p.head in own and p.tail in own}


def meant(head: Node, holders: Iterable[Node]) -> Node | None:
    """By a stand-in, among the nodes that have its value. Each of LightRAG's workspaces has a label of its own."""
    return min((n for n in holders if n.label.key == KEY), key=lambda n: n.label != head.label, default=None)


def edge_properties(directory: Directory, proposals: Sequence[Proposal]) -> dict[Proposal, Properties]:
    """What the graph's own application expects of each edge once it is accepted."""
    run, found, standing_in = directory.run, {}, stand_ins(directory, proposals)
    edges = [p for p in proposals if p.kind == "edge"]
    if not (standing_in or any(label.label == EXTRACTED for label in directory.adopted)):
        return {}
    usual = cache(lambda relation: _usual(run, relation))
    nodes = _ends(directory, standing_in)
    origins = properties.read(run, NODE, [node.id for node in nodes.values()], _ORIGINS)
    for p in edges:
        values: Properties = {"description": p.quote or f"{p.head_name} - {p.tail_name}", "weight": 1.0}
        if p in standing_in:
            found[p] = values | {"keywords": ""} | _shared(origins[nodes[p.head].id], origins[nodes[p.tail].id])
        elif own := {name: value for name, value in values.items() if name in usual(p.relation)}:
            found[p] = own
    return {p: own | {"kbc_layout": list(own)} for p, own in found.items()}


def _ends(directory: Directory, proposals: Iterable[Proposal]) -> dict[str, Node]:
    return directory.one_each({end for p in proposals for end in (p.head, p.tail)})


def _usual(run: Run, relation: str) -> set[str]:
    return {name for (name,) in run(cypher.usual_properties(relation))}


def _shared(head: Properties, tail: Properties) -> Properties:
    """The origins that both ends have, or else those of either."""
    found = {}
    for name in _ORIGINS:
        mine, theirs = (str(end.get(name, "")).split(SEPARATOR) for end in (head, tail))
        origins = [origin for origin in mine if origin in theirs] or mine[:1] + theirs[:1]
        if text := SEPARATOR.join(filter(None, origins)):
            found[name] = text
    return found
