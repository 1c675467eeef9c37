"""GraphML, through networkx."""

import re
import warnings
from xml.etree.ElementTree import ParseError

import networkx

from kbc.errors import KbcError
from kbc.loaders.node_links import Graph, read_graph
from kbc.loaders.source import Part, Source
from kbc.loaders.text import plain_xml

_UNDIRECTED = re.compile(r"""(<(?:graph|edge)\s[^<>]*?)\b(?:edgedefault|directed)\s*=\s*["']\w+["']""")


def read_graphml(source: Source) -> list[Part]:
    # Each edge runs from its source to its target. An undirected graph of networkx would forget which is which.
    text = _UNDIRECTED.sub(r"\1", plain_xml(source.text, source.path))
    text = re.sub(r"<graph(?=[\s>])", '<graph edgedefault="directed"', text)
    try:
        with warnings.catch_warnings(action="ignore"):  # of keys without a type
            graph = networkx.parse_graphml(text, force_multigraph=True)
    except (ParseError, networkx.NetworkXError, ValueError, KeyError) as error:
        raise KbcError(f"{source.path} cannot be read as GraphML ({error}). Export it again.") from error
    if graph.number_of_edges() < len(re.findall(r"<edge\s", re.sub(r"(?s)<!--.*?-->", "", text))):
        raise KbcError(f"{source.path} is GraphML with several graphs, or edges that share an id. Export one graph.")
    nodes = [_node(key, graph.graph["node_default"] | about) for key, about in graph.nodes(data=True)]
    links = [graph.graph["edge_default"] | about | {"source": u, "target": v} for u, v, about in graph.edges(data=True)]
    elements = Graph(list(enumerate(nodes, 1)), list(enumerate(links, len(nodes) + 1)))
    return [read_graph(Part(str(source.path), "GraphML", "element"), elements, source)]


def _node(key: str, about: dict[str, object]) -> dict[str, object]:
    """A property called id is not the node's id."""
    return about | {"id": key, "properties": {"id": about["id"]} if about.get("id", key) != key else {}}
