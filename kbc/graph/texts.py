"""The texts that describe nodes: reading them, and storing those that an import brings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from kbc.cypher import texts as cypher
from kbc.cypher.nodes import ENTITY
from kbc.cypher.properties import NODE
from kbc.graph import batches, properties
from kbc.graph.connection import Connection, Run
from kbc.graph.journal import Journal
from kbc.graph.nodes import Directory
from kbc.graph.properties import Properties
from kbc.runtime import progress


@dataclass
class Describing:
    texts: dict[str, str] = field(default_factory=dict)  # the new or changed ones, by key
    unmatched: list[str] = field(default_factory=list)  # keys that fit no node, or several


def read_texts(directory: Directory, ids: Sequence[int], longest: int | None) -> list[str]:
    """One for each node, or an empty list if none has one."""
    run = directory.run
    labels = directory.labels if run(cypher.ANY)[0][0] else []
    found = {id_: text for label in labels for id_, text in run(cypher.read(label.label), longest=longest)}
    return [found.get(id_, "") for id_ in ids] if any(found.values()) else []


def plan_texts(graph: Connection, texts: Mapping[str, str], new_keys: Collection[str]) -> Describing:
    """`new_keys` are those of the entities that the same import creates."""
    plan = Describing({key: text for key, text in texts.items() if key in new_keys})
    others = {key: text for key, text in texts.items() if key not in new_keys}
    for keys in progress.track("Comparing texts", _in_batches(others)) if others else ():
        changes = graph.reading(partial(_changes, {key: texts[key] for key in keys}))
        plan.texts |= {key: texts[key] for key, (_, change) in changes.items() if change}
        plan.unmatched += [key for key in keys if key not in changes]
    return plan


def write_texts(graph: Connection, texts: Mapping[str, str], run_id: str) -> None:
    def write(keys: list[str], run: Run) -> None:
        changes = _changes({key: texts[key] for key in keys}, run).values()
        Journal(run, run_id).change_nodes({id_: change for id_, change in changes if change})

    batches.write(graph, "Writing texts", write, _in_batches(texts))


def _in_batches(texts: Mapping[str, str]) -> list[list[str]]:
    return batches.split(list(texts), batches.BATCH, map(batches.cost_of, texts, texts.values(), strict=True))


def _changes(texts: Mapping[str, str], run: Run) -> dict[str, tuple[int, Properties]]:
    """For each key that fits a node: its id, and what to set, which is nothing if it has that text."""
    nodes = Directory(run).one_each(texts)
    stored = properties.read(run, NODE, [node.id for node in nodes.values()], [cypher.OWN, cypher.BESIDE])
    changes = {}
    for key, node in nodes.items():
        own = stored[node.id]
        name = cypher.OWN if node.label is ENTITY and cypher.BESIDE not in own else cypher.BESIDE
        changes[key] = node.id, {} if own.get(name, own.get(cypher.OWN)) == texts[key] else {name: texts[key]}
    return changes
