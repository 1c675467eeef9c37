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
from kbc.cypher import proposals
from kbc.cypher.nodes import ENTITY
from kbc.data.facts import LONGEST_TEXT, Array, Facts, Numbering, no_triples, positions
from kbc.errors import KbcError
from kbc.graph import adoption
from kbc.graph.connection import Connection, Row, Run
from kbc.graph.nodes import Directory, Nodes
from kbc.graph.read_only import check_only_reads
from kbc.graph.texts import read_texts
from kbc.records import Triple
from kbc.runtime import progress

HEADS = 100_000  # whose edges are read at once, which bounds the server's memory


def read_facts(
    graph: Connection, needed: Sequence[str] = (), may_be_empty: bool = False, longest_text: int | None = LONGEST_TEXT
) -> Facts:
    """`needed` relations are checked now, as a misspelling should not cost a fit. None reads the texts whole."""
    facts = graph.reading(partial(_read, longest_text))
    if not (len(facts.triples) or may_be_empty):
        command = adoption.command_for(adoption.unadopted(graph))
        advice = f"To work on the nodes that it has, run `{command}`." if command else "Run `kbc import FILE`."
        raise KbcError(f"The graph at {graph.address} has no facts yet. {advice}")
    for relation in needed:
        if relation not in facts.relation_ids and [relation] in graph.read(cypher.RELATION_TYPES):
            raise KbcError(f"No {relation} fact joins two nodes that kbc works on. Add their labels with `kbc adopt`.")
        facts.relation_id(relation)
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
        texts = read_texts(directory, nodes.ids, longest_text)
    ids, relations = np.array(nodes.ids, np.int64), Numbering()
    position = positions(ids)
    by_way: dict[str | None, list[Array]] = defaultdict(lambda: [no_triples()])

    def keep(groups: list[Row]) -> None:
        for relation, way, heads, tails in groups:
            rows = np.empty((len(heads), 3), np.int32)
            rows[:, 0] = position(np.array(heads))
            rows[:, 2] = position(np.array(tails))
            if way in (None, "review", "bulk", "rejected"):
                rows[:, 1], outside = relations[relation], (rows[:, 0] < 0) | (rows[:, 2] < 0)
                by_way[way].append(rows[~outside])
                if way != "rejected":
                    by_way["elsewhere"].append(rows[outside][:, [0, 1, 0]])

    for start in progress.track("Reading the facts", range(0, len(ids), HEADS)):
        keep(run(cypher.READ, ids=nodes.ids[start : start + HEADS]))
    keep(run(proposals.REJECTED))
    plain, reviewed, bulk, rejected = (np.concatenate(by_way[way]) for way in (None, "review", "bulk", "rejected"))
    facts = Facts(nodes.keys, nodes.names, list(relations), np.concatenate([plain, reviewed]), reviewed, bulk)
    values = run(proposals.REJECTED_VALUES)
    heads = position(np.array([head for head, _, _ in values], np.int64)).tolist()
    refused = {
        (nodes.keys[h], relation, value) for h, (_, relation, value) in zip(heads, values, strict=True) if h >= 0
    }
    refused.update(facts.decode(rejected))
    facts = replace(facts, triples=facts.triples[~facts.among(facts.triples, bulk)])
    facts = replace(facts, elsewhere=np.concatenate(by_way["elsewhere"]), texts=texts)
    adopted = np.array([label is not ENTITY for label in nodes.found_by], bool)[nodes.kinds]
    facts = _with_rejections(_labelled(facts, nodes).in_order(also=adopted), refused)
    return facts if any(facts.texts) else replace(facts, texts=[])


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
