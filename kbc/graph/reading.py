"""Read the graph: as `Facts`, or through a user's query."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from neo4j.graph import Node, Path, Relationship

from kbc.cypher import facts as cypher
from kbc.cypher import proposals, slots
from kbc.cypher.nodes import ENTITY
from kbc.cypher.texts import OWN
from kbc.data.facts import LONGEST_TEXT, Array, Facts, Numbering, no_triples, positions
from kbc.data.properties import Property
from kbc.errors import KbcError, unknown_relation
from kbc.graph import adoption
from kbc.graph.columns import Rows, read_contents, relation_for
from kbc.graph.connection import Connection, Row, Run
from kbc.graph.extracted import is_undirected
from kbc.graph.nodes import Directory, Nodes, adopted_names
from kbc.graph.passages import read_passages
from kbc.graph.property_kinds import VECTOR
from kbc.graph.read_only import check_only_reads
from kbc.graph.texts import read_texts
from kbc.records import Triple
from kbc.runtime import progress

HEADS = 100_000  # whose edges are read at once, which bounds the server's memory


def read_facts(
    graph: Connection, needed: Sequence[str] = (), may_be_empty: bool = False, longest_text: int | None = LONGEST_TEXT
) -> Facts:
    """`needed` relations are checked now, as a misspelling should not cost a fit.

    Without a `longest_text`, the stored texts are read whole, and no other property is.
    """
    facts = graph.reading(partial(_read, longest_text))
    if not (len(facts.triples) or facts.properties or may_be_empty):
        adoptable = adoption.unadopted(graph)
        advice = "To work on the nodes that it has, run `kbc adopt`." if adoptable else "Run `kbc import FILE`."
        raise KbcError(f"The graph at {graph.address} has no facts yet. {advice}")
    known = [*facts.relations, *(column.name for column in facts.properties if column.kind != VECTOR)]
    for relation in sorted(set(needed).difference(known)):
        if relation in graph.reading(partial(adopted_names, setting="ignored")):
            raise KbcError(f"kbc was told to ignore {relation}. To read it again, undo that `adopt` run.")
        if [relation] in graph.read(cypher.RELATION_TYPES):
            raise KbcError(f"No {relation} fact joins two nodes that kbc works on. Add their labels with `kbc adopt`.")
        raise unknown_relation(relation, known)
    return facts


def database_id(graph: Connection) -> str:
    return graph.read(cypher.DATABASE_ID)[0][0]


def run_read_only(graph: Connection, query: str) -> list[dict[str, Any]]:
    """The server refuses writes in this mode, and the transaction is rolled back besides."""
    check_only_reads(graph, query)
    with graph.session(read_only=True) as session:
        transaction = session.begin_transaction()
        try:
            return [_plain(dict(record)) for record in transaction.run(query)]
        finally:
            transaction.close()


def _plain(value: Any) -> Any:
    """The driver's own `data()` drops an edge's properties."""
    match value:
        case Relationship():
            return {"type": value.type, "properties": dict(value)}
        case Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return _plain([value.start_node, *chain.from_iterable(steps)])
        case Node() | dict():
            return {key: _plain(inner) for key, inner in value.items()}
        case list():
            return list(map(_plain, value))
    return value


def _read(longest_text: int | None, run: Run) -> Facts:
    with progress.stage("Reading the nodes"):
        directory = Directory(run)
        nodes = directory.everyone()
    row_of = positions(np.array(nodes.ids, np.int64))
    if longest_text:
        ignored = adopted_names(run, "ignored")
        texts, properties = _contents(directory, nodes, row_of, ignored, longest_text)
    else:
        ignored, texts, properties = [], read_texts(directory, nodes.ids, None), []
    facts = replace(_edges(run, nodes, row_of, ignored), texts=texts, properties=properties)
    refused, refused_properties = _rejected_values(run, nodes, row_of)
    refused.update(facts.decode(facts.rejected))
    facts = _labelled(replace(facts, rejected=no_triples()), nodes).in_order(also=_worth_reading(facts, nodes))
    facts = _with_rejections(facts, refused)
    if properties:
        accepted, values = _accepted(run, nodes, row_of), sorted(facts.rejected_values + refused_properties)
        facts = replace(facts, accepted_properties=accepted, rejected_values=values)
    return replace(facts, texts=facts.texts if any(facts.texts) else [], properties=[*map(_in_order, facts.properties)])


def _contents(
    directory: Directory, nodes: Nodes, row_of: Rows, ignored: list[str], longest: int
) -> tuple[list[str], list[Property]]:
    """A node's text is its `text`, its prose, and then the passages that mention it."""
    contents = read_contents(directory, row_of, ignored)
    if OWN in ignored:
        return _joined([], contents.prose, len(nodes.ids), longest), contents.properties
    sources = set(adopted_names(directory.run, "sources")).difference(ignored, (own.label for own in directory.adopted))
    texts = read_texts(directory, nodes.ids, longest)
    for more in (contents.prose, read_passages(directory.run, sources, ignored, row_of, nodes.names, longest)):
        texts = _joined(texts, more, len(nodes.ids), longest)
    return texts, contents.properties


def _edges(run: Run, nodes: Nodes, row_of: Rows, ignored: list[str]) -> Facts:
    relations = Numbering()
    by_way: dict[str | None, list[Array]] = defaultdict(lambda: [no_triples()])

    def keep(groups: list[Row]) -> None:
        for relation, way, heads, tails in groups:
            rows = np.empty((len(heads), 3), np.int32)
            rows[:, 0] = row_of(np.array(heads))
            rows[:, 2] = row_of(np.array(tails))
            if way in (None, "review", "bulk", "rejected") and relation not in ignored:
                rows[:, 1], outside = relations[relation], (rows[:, 0] < 0) | (rows[:, 2] < 0)
                by_way[way].append(rows[~outside])
                if way != "rejected":
                    by_way["elsewhere"].append(rows[outside][:, [0, 1, 0]])

    for start in progress.track("Reading the facts", range(0, len(nodes.ids), HEADS)):
        keep(run(cypher.READ, ids=nodes.ids[start : start + HEADS]))
    keep(run(proposals.REJECTED))
    plain, reviewed, bulk, rejected = (np.concatenate(by_way[way]) for way in (None, "review", "bulk", "rejected"))
    facts = Facts(nodes.keys, nodes.names, list(relations), np.concatenate([plain, reviewed]), reviewed, bulk, rejected)
    triples = facts.triples[~facts.among(facts.triples, bulk)]
    return replace(facts, triples=triples, elsewhere=np.concatenate(by_way["elsewhere"]))


def _rejected_values(run: Run, nodes: Nodes, row_of: Rows) -> tuple[set[Triple], list[list[str]]]:
    """Those of edges, and those of properties. A stand-in counts as the node that it means."""
    rows, edges, properties = run(proposals.REJECTED_VALUES), set[Triple](), []
    edge_types = {name for (name,) in run(cypher.RELATION_TYPES)} if rows else set()
    heads = row_of(np.array([row[0] for row in rows], np.int64)).tolist()
    labels = [nodes.found_by[kind] for kind in nodes.kinds] if any(row[3] == "edge" for row in rows) else []
    key_of = {(label.label, value): key for label, value, key in zip(labels, nodes.values, nodes.keys, strict=False)}
    for head, (_, relation, value, kind) in zip(heads, rows, strict=True):
        if head >= 0 and kind == "property":
            properties.append([nodes.keys[head], relation_for(relation, edge_types), value])
        elif head >= 0:
            tail = key_of.get((labels[head].label, value), str(value)) if kind == "edge" else value
            edges.add((nodes.keys[head], relation, tail))
            if kind == "edge" and is_undirected(labels[head]):
                edges.add((tail, relation, nodes.keys[head]))
    return edges, properties


def _accepted(run: Run, nodes: Nodes, row_of: Rows) -> list[list[str]]:
    """A list with one item that was accepted in bulk counts as such."""
    edge_types = {name for (name,) in run(cypher.RELATION_TYPES)}
    ways = {
        (nodes.keys[row], relation_for(name, edge_types)): way
        for name, way, ids in sorted(run(slots.ACCEPTED), key=lambda group: group[1] == "bulk")
        for row in row_of(np.array(ids, np.int64)).tolist()
        if row >= 0
    }
    return sorted([*slot, way] for slot, way in ways.items())


def _joined(texts: list[str], more: dict[int, str], size: int, longest: int) -> list[str]:
    texts = texts or [""] * size * bool(more)
    for row, text in more.items():
        if row >= 0:
            texts[row] = (f"{texts[row]}\n{text}" if texts[row] else text)[:longest]
    return texts


def _worth_reading(facts: Facts, nodes: Nodes) -> Array:
    """Even without an edge: the adopted nodes, and the entities that have a text or a property."""
    chosen = np.array([label is not ENTITY for label in nodes.found_by], bool)[nodes.kinds]
    chosen[: len(facts.texts)] |= np.fromiter(map(bool, facts.texts), bool)
    for column in facts.properties:
        chosen[column.entities] = True
    return chosen


def _in_order(column: Property) -> Property:
    """Vectors follow their entities, so that the order of the stored nodes changes nothing."""
    if column.kind != VECTOR:
        return column
    return replace(column, codes=np.arange(len(column.codes)), numbers=column.numbers[column.codes])


def _with_rejections(facts: Facts, triples: set[Triple]) -> Facts:
    """A rejected value may have become an entity since, and a rejected entity may have lost its facts."""
    if not triples:
        return facts
    rows = facts.distinct(facts.encode(triples))
    rows = rows[~facts.among(rows, facts.triples) & ~facts.among(rows, facts.bulk)]
    values = sorted(list(triple) for triple in triples if triple[2] not in facts.entity_ids)
    return replace(facts, rejected=rows, rejected_values=values)


def _labelled(facts: Facts, nodes: Nodes) -> Facts:
    labels = sorted(map(list, set(map(tuple, nodes.labels))))
    if len(labels) < 2:
        return facts
    return replace(facts, labels=labels, kinds=np.array(list(map(labels.index, nodes.labels)), np.int32)[nodes.kinds])
