"""Giving stored nodes the names that an import brings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial

from kbc.cypher.nodes import ENTITY
from kbc.cypher.properties import NODE
from kbc.graph import batches, properties
from kbc.graph.connection import Connection, Run
from kbc.graph.journal import PAGE, Journal
from kbc.graph.nodes import Directory, Node
from kbc.graph.properties import Properties


@dataclass
class Renaming:
    names: dict[str, str] = field(default_factory=dict)  # the new ones, by key
    kept: list[str] = field(default_factory=list)  # keys whose stored name differs, and stays


def plan_names(graph: Connection, names: Mapping[str, str], asked: Collection[str], replace: bool) -> Renaming:
    """An entity of kbc's takes a name if it has none, or if the name was `asked` for and is not what kbc gave it last.

    So repeating an import leaves a name that someone has typed since. With `replace`, any node takes the name.
    """
    plan = Renaming()
    for keys in _in_batches(names):
        for key, node, stored in graph.reading(partial(_differing, {key: names[key] for key in keys})):
            takes = _takes(node, stored, names[key], key in asked, replace)
            if takes:
                plan.names[key] = names[key]
            elif takes is not None:
                plan.kept.append(key)
    return plan


def write_names(graph: Connection, names: Mapping[str, str], run_id: str) -> None:
    def write(keys: list[str], run: Run) -> None:
        changes: dict[int, Properties] = {}
        for key, node, stored in _differing({key: names[key] for key in keys}, run):
            changes[node.id] = {str(node.label.name): names[key]} | (
                {"kbc_name": names[key]} if "kbc_run" in stored else {}
            )
        Journal(run, run_id).change_nodes(changes)

    batches.write(graph, "Writing names", write, _in_batches(names))


def _takes(node: Node, stored: Properties, name: str, asked: bool, replace: bool) -> bool | None:
    """None where keeping the stored name needs no mention."""
    is_own = node.label is ENTITY and "kbc_run" in stored
    if is_own and node.name == node.key.removeprefix(f"{ENTITY.label}:") and "kbc_name" not in stored:
        return True
    # A node may have no property for its name alone, and a name may be no more than the end of an address.
    if node.label.key in (node.label.name, None) or node.label.last_name or (node.key.endswith(name) and not asked):
        return None
    if replace:
        return True
    return None if is_own and stored.get("kbc_name") == name else is_own and asked


def _in_batches(names: Mapping[str, str]) -> list[list[str]]:
    return batches.split(list(names), PAGE * 5, map(batches.cost_of, names, names.values(), strict=True))


def _differing(names: Mapping[str, str], run: Run) -> list[tuple[str, Node, Properties]]:
    nodes = {key: node for key, node in Directory(run).one_each(names).items() if node.name != names[key]}
    stored = properties.read(run, NODE, [node.id for node in nodes.values()], ["kbc_run", "kbc_name"])
    return [(key, node, stored[node.id]) for key, node in nodes.items()]
