"""On an adopted graph: whether a value in a file refers to the node that has it as its key, or only looks like it.

A relation that the graph has refers to nodes of the labels that it already leads to. Beyond that, a text is a
reference if most of the relation's values in the file are keys. As every small number is someone's id, a number also
needs a relation whose name says so, such as manager_id.
"""

import numpy as np

from kbc.cypher import facts as cypher
from kbc.cypher.nodes import ENTITY
from kbc.data.facts import Facts, Numbering, no_triples, split_by_relation
from kbc.graph import batches
from kbc.graph.connection import Run
from kbc.graph.nodes import Directory, Node
from kbc.graph.proposed_values import labels_of_tails
from kbc.loaders.headers import NUMBER
from kbc.loaders.property_graph import means_a_node
from kbc.runtime.wording import some

PLAIN = f"{ENTITY.label}:"  # before a value that an adopted node has as its key
SHOWN_NOTES = 10


def disambiguated(facts: Facts, run: Run) -> tuple[Facts, dict[str, str], list[str]]:
    """The facts with such values as Label:value or Entity:value, the key to store for each of the latter, and notes."""
    directory = Directory(run)
    if not directory.adopted or not directory.makes_entities:
        return facts, {}, []
    holders: dict[str, list[Node]] = {}
    for keys in batches.split(facts.keys, batches.BATCH * 10):
        holders |= directory.adopted_with({key.removeprefix(PLAIN) for key in keys})
    types = {name for (name,) in run(cypher.RELATION_TYPES)}
    numbers, names = Numbering(facts.entity_ids), dict(zip(facts.keys, facts.names, strict=True))
    groups, notes = split_by_relation(facts.triples), []
    for rows in groups:
        relation, (tails, places) = facts.relations[rows[0, 1]], np.unique(rows[:, 2], return_inverse=True)
        values = [facts.keys[tail] for tail in tails.tolist()]
        if shared := [value for value in values if value in holders]:
            leads_to = labels_of_tails(run, relation) if relation in types else set()
            mostly_keys = 2 * len(shared) > len(values) and leads_to != {ENTITY.label}
            keys_for = {value: _key(relation, value, holders[value], leads_to, mostly_keys) for value in shared}
            rows[:, 2] = np.array([numbers[keys_for.get(value, value)] for value in values])[places]
            if plain := [value for value in shared if keys_for[value] == PLAIN + value]:
                notes.append(_note(relation, plain, holders[plain[0]][0]))
    plain_keys = {key: value for key in numbers if key != (value := key.removeprefix(PLAIN)) and value in holders}
    names |= {key: value for key, value in plain_keys.items() if names.get(key, key) == key}
    triples = np.concatenate([no_triples(), *groups])
    facts = Facts(list(numbers), [names.get(key, key) for key in numbers], facts.relations, triples)
    return facts.in_order(), plain_keys, notes[:SHOWN_NOTES]


def _key(relation: str, value: str, holders: list[Node], leads_to: set[str], mostly_keys: bool) -> str:
    usual = [node for node in holders if leads_to.intersection(node.labels)]
    if len(usual) == 1:
        return usual[0].key
    may_refer = not NUMBER.fullmatch(value) or any(means_a_node(relation, node.label.key or "id") for node in holders)
    return value if usual or (mostly_keys and may_refer) else PLAIN + value


def _note(relation: str, values: list[str], holder: Node) -> str:
    return (
        f"{relation}: did not join {some(values)} to the nodes of yours that have such keys. "
        f"To mean a node, write its label too, as in {holder.label.label}:{values[0]}."
    )
