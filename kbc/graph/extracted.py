"""Proposed edges on graphs that language models extracted.

LightRAG and llm-graph-builder follow edges of any type between their nodes. So there a proposal or a rejection ends in
a stand-in: a ProposedValue that holds the value of the tail's key. LightRAG's edges also have no direction.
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
from kbc.records import Label, Proposal

KEY, LABEL, TYPE, SEPARATOR = "entity_id", "base", "DIRECTED", "<SEP>"  # LightRAG's
MENTION = "HAS_ENTITY"  # llm-graph-builder's
_ORIGINS = ("source_id", "file_path")  # which chunks and files something was read in


def has_stand_ins(directory: Directory) -> bool:
    return bool(_followed(directory))


def is_undirected(label: Label) -> bool:
    """Whether an edge to a stand-in for such a node also means the reverse edge."""
    return label.key == KEY


def stand_ins(directory: Directory, proposals: Collection[Proposal]) -> dict[Proposal, str]:
    """Those that need one, each with its value."""
    if not (labels := _followed(directory)):
        return {}
    edges = [p for p in proposals if p.kind == "edge"]
    own = {key: node for key, node in _ends(directory, edges).items() if node.label in labels}
    return {p: own[p.tail].value for p in edges if p.head in own and p.tail in own}


def meant(head: Node, holders: Iterable[Node]) -> Node | None:
    """By a stand-in, among the nodes that have its value. Each of LightRAG's workspaces has a label of its own."""
    return min((n for n in holders if _may_be_followed(n.label)), key=lambda n: n.label != head.label, default=None)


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
        if p in standing_in and is_undirected(nodes[p.head].label):
            found[p] = values | {"keywords": ""} | _shared(origins[nodes[p.head].id], origins[nodes[p.tail].id])
        elif own := {name: value for name, value in values.items() if name in usual(p.relation)}:
            found[p] = own
    return {p: own | {"kbc_layout": list(own)} for p, own in found.items()}


def _may_be_followed(label: Label) -> bool:
    return label.key == KEY or label.label == EXTRACTED


def _followed(directory: Directory) -> list[Label]:
    """The labels whose application follows edges of any type."""
    labels = list(filter(_may_be_followed, directory.adopted))
    types = {name for (name,) in directory.run(RELATION_TYPES)} if labels else set()
    is_lightrag = TYPE in types or any(label.label == LABEL for label in labels)
    return [label for label in labels if (is_lightrag if label.key == KEY else MENTION in types)]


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
