"""What the corrections in a sheet mean: nodes, new entities, or the values of properties.

A correction takes the place of a proposal's answer. That is its tail, or its head where the gap was the tail's.
"""

from collections.abc import Collection, Mapping

from kbc.cypher.nodes import ENTITY
from kbc.data.facts import Facts
from kbc.errors import KbcError
from kbc.graph.connection import Run
from kbc.graph.nodes import Directory, Node
from kbc.graph.proposed_values import labels_of_tails
from kbc.loaders.cells import key_for
from kbc.records import Proposal, Verdict
from kbc.runtime.wording import some

type Corrections = dict[Proposal, dict[str, str]]  # the keys and names of each one's right answers


def resolve(live: Collection[tuple[Verdict, Proposal]], run: Run) -> Corrections:
    texts = {p: (verdict.correction, verdict.place) for verdict, p in live if verdict.correction}
    plain = {
        p: {item: item for item in ([text] if p.single_valued else _items(text))}
        for p, (text, _) in texts.items()
        if p.kind == "property"
    }
    texts = {p: own for p, own in texts.items() if p not in plain}
    directory = Directory(run)
    nodes = directory.meant_by({key_for(item) for text, _ in texts.values() for item in (text, *_items(text))})
    expected = _expected_labels(directory, {p: place for p, (_, place) in texts.items()})
    return plain | {
        p: dict(
            _value(item, nodes.get(key_for(item), []), p, expected[p], directory.makes_entities, place)
            for item in ([text] if p.single_valued or p.single_head or text in nodes else _items(text))
        )
        for p, (text, place) in texts.items()
    }


def as_facts(corrections: Corrections, accepted: Collection[Proposal]) -> Facts:
    triples = (
        (key, p.relation, p.tail) if p.single_head else (p.head, p.relation, key)
        for p, values in corrections.items()
        for key in values
        if not (key == p.answer and p in accepted)
    )
    return Facts.from_triples(triples, {key: name for values in corrections.values() for key, name in values.items()})


def _expected_labels(directory: Directory, places: Mapping[Proposal, str]) -> dict[Proposal, set[str]]:
    ends = directory.with_keys({end for p in places for end in (p.answer, p.tail)})
    labels = {node.key: node.label.label for own in ends.values() for node in own}
    for p, place in places.items():
        if p.single_head and labels[p.head] == labels[p.tail]:
            raise KbcError(
                f"{place}: the correction could be meant for {p.head_name} or for {p.tail_name}. Nothing was decided. "
                "Clear it, write no as the verdict, and add the right fact with `kbc import`."
            )
    of_values = {
        relation: {ENTITY.label, *(labels_of_tails(directory.run, relation) if directory.adopted else ())}
        for relation in {p.relation for p in places if p.kind != "edge"}
    }
    return {p: {labels[p.answer]} if p.kind == "edge" else of_values[p.relation] for p in places}


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split("、") if item.strip()] or [text]


def _value(
    text: str, nodes: list[Node], proposal: Proposal, expected: set[str], may_create: bool, place: str
) -> tuple[str, str]:
    """A key and a name. A node counts if it has an expected label, or if the text names its label."""
    qualified = [node for node in nodes if text.partition(":")[0] in node.labels]
    fitting = qualified or [node for node in nodes if expected.intersection(node.labels)]
    offered = {answer.entity for answer in proposal.runners_up if answer.kind == "edge"}
    offered |= {proposal.answer} if proposal.kind == "edge" else set()
    fitting = [node for node in nodes if node.key in offered and not qualified] or fitting
    if len(fitting) > 1:
        raise KbcError(f"{place}: several nodes are called {text}. Write one's key: {some([n.key for n in fitting])}.")
    if fitting:
        # With its label, or importing it could take it for a plain value.
        node, prefix = fitting[0], f"{fitting[0].label.label}:"
        bare = node.label is ENTITY or node.key == proposal.answer or node.key.startswith(prefix)
        return node.key if bare else prefix + node.key, node.name
    is_runner_up = any(answer.kind == "value" and answer.entity == text for answer in proposal.runners_up)
    if not (may_create and (is_runner_up or ENTITY.label in expected)):
        raise KbcError(
            f"{place}: no {min(expected)} has the key or the name {text}. Correct it, or create the node first. "
            "For a node of another label, write Label:key."
        )
    return key_for(text), text
