"""Load a property graph from tables, in the layout that the tool which made it writes to Neo4j.

The folder has nodes.tsv (key, labels joined by ":", name) and edges.tsv, and may have properties.tsv,
edge_properties.tsv, texts.tsv, chunks.tsv and mentions.tsv (node, chunk).

    python benchmarks/property_graphs.py FOLDER    # into the graph that kbc works on
"""

import re
import sys
from collections import defaultdict
from datetime import date
from itertools import pairwise
from pathlib import Path

from kbc import KnowledgeBase
from kbc.cypher.quoting import identifier


def load(base, folder, layout=None):
    """The layout is "langchain", "graphrag" (neo4j-graphrag), "lightrag" or "plain"; by default the folder's name."""
    folder = Path(folder)
    layout = layout or folder.name.partition("-")[0]
    nodes, edges = LAYOUTS.get(layout, _plain)(folder)
    groups, ids = defaultdict(list), {}
    for key, (labels, properties) in nodes.items():
        groups[":".join(map(identifier, filter(None, labels)))].append([key, properties])
    for labels, rows in groups.items():
        create = f"UNWIND $rows AS row CREATE (n:{labels}) SET n = row[1] RETURN row[0], id(n)"
        ids |= dict(base.graph.write(create, rows=rows))
    groups = defaultdict(list)
    for (head, relation, tail), properties in edges.items():
        if head in ids and tail in ids:
            groups[relation].append([ids[head], ids[tail], properties])
    match = "UNWIND $rows AS row MATCH (h), (t) WHERE id(h) = row[0] AND id(t) = row[1]"
    for relation, rows in groups.items():
        base.graph.write(f"{match} CREATE (h)-[f:{identifier(relation)}]->(t) SET f = row[2]", rows=rows)


def _rows(folder, name):
    path = folder / f"{name}.tsv"
    return [line.split("\t") for line in path.read_text("utf-8").split("\n") if line] if path.exists() else []


def _typed(rows):
    """By owner, from rows of the owner, a name and a value. A property takes the type that all its values fit."""
    columns, found = defaultdict(list), defaultdict(dict)
    for *owner, name, value in rows:
        columns[name].append((tuple(owner), value))
    types = {
        r"-?(0|[1-9]\d*)": int,
        r"-?(0|[1-9]\d*)(\.\d+)?": float,
        r"\d{4}-\d\d-\d\d( 00:00:00\.000)?": lambda text: date.fromisoformat(text[:10]),
    }
    for name, cells in columns.items():
        fitting = (kind for pattern, kind in types.items() if all(re.fullmatch(pattern, text) for _, text in cells))
        convert = next(fitting, str)
        for owner, text in cells:
            found[owner][name] = convert(text)
    return found


def _edges(folder):
    properties = _typed(_rows(folder, "edge_properties"))
    return {tuple(edge): properties[tuple(edge)] for edge in _rows(folder, "edges")}


def _plain(folder):
    """A key such as Order:7 gives the node its `id`. It has a `name` unless its properties or its id spell that."""
    properties, nodes = _typed(_rows(folder, "properties")), {}
    rows = _rows(folder, "nodes")
    spelt = defaultdict(lambda: True)
    for key, labels, name in rows:
        words = {word for value in (*key.split(":"), *properties[key,].values()) for word in str(value).split()}
        spelt[labels] &= words.issuperset(name.split())
    for key, labels, name in rows:
        id_ = key.partition(":")[2] or key
        own = {"id": int(id_) if re.fullmatch(r"[1-9]\d*", id_) else id_} | ({} if spelt[labels] else {"name": name})
        nodes[key] = labels.split(":"), own | properties[key,]
    return nodes, _edges(folder)


def _entities(folder, labels, name_property):
    descriptions = dict(_rows(folder, "texts"))
    return {
        key: ([*labels, *own.split(":")], {name_property: name, "description": descriptions.get(key)})
        for key, own, name in _rows(folder, "nodes")
    }


def _langchain(folder):
    nodes = _entities(folder, ["__Entity__"], "id")
    nodes |= {f"chunk {key}": (["Document"], {"id": key, "text": text}) for key, text in _rows(folder, "chunks")}
    mentions = {(f"chunk {chunk}", "MENTIONS", key): {} for key, chunk in _rows(folder, "mentions")}
    return nodes, _edges(folder) | mentions


def _graphrag(folder):
    nodes, chunks = _entities(folder, ["__KGBuilder__", "__Entity__"], "name"), _rows(folder, "chunks")
    for index, (key, text) in enumerate(chunks):
        nodes[f"chunk {key}"] = ["__KGBuilder__", "Chunk"], {"index": index, "text": text}
    edges = {(f"chunk {a}", "NEXT_CHUNK", f"chunk {b}"): {} for (a, _), (b, _) in pairwise(chunks)}
    edges |= {(key, "FROM_CHUNK", f"chunk {chunk}"): {} for key, chunk in _rows(folder, "mentions")}
    return nodes, _edges(folder) | edges


def _lightrag(folder):
    """LightRAG keeps its chunks outside Neo4j, and lists them in `source_id`."""
    nodes, sources = _entities(folder, ["base"], "entity_id"), defaultdict(list)
    for key, chunk in _rows(folder, "mentions"):
        sources[key].append(chunk)
    for key, (labels, properties) in nodes.items():
        properties |= {"entity_type": labels[-1], "source_id": "<SEP>".join(sources[key])}
    return nodes, {(head, "DIRECTED", tail): own for (head, _, tail), own in _edges(folder).items()}


LAYOUTS = {"langchain": _langchain, "graphrag": _graphrag, "lightrag": _lightrag}

if __name__ == "__main__":
    with KnowledgeBase() as knowledge_base:
        load(knowledge_base, sys.argv[1])
