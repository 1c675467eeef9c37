"""What the graph holds, what it lacks, and what to do next."""

import numpy as np

from kbc.data.facts import Array, Facts
from kbc.data.schema import SINGLE
from kbc.graph import adoption
from kbc.graph.connection import Connection
from kbc.graph.property_kinds import VECTOR
from kbc.graph.proposals import count_proposals
from kbc.graph.reading import read_facts
from kbc.records import RelationStatus, Status


def read_status(graph: Connection, model_age: float | None) -> Status:
    facts = read_facts(graph, may_be_empty=True, longest_text=1)
    rows, proposed, gaps = np.concatenate([facts.triples, facts.bulk]), count_proposals(graph), _Gaps(facts)
    sizes = np.bincount(rows[:, 1], minlength=len(facts.relations)).tolist()
    at_head = gaps.by_relation(np.concatenate([rows, facts.elsewhere]))
    edges = [
        RelationStatus(name, size, missing, proposed[name], "edge", at_tail)
        for name, size, missing, at_tail in zip(facts.relations, sizes, at_head, gaps.at_tails(rows), strict=True)
    ]
    properties = [
        RelationStatus(
            column.name, len(column.entities), gaps.without(column.entities), proposed[column.name], "property"
        )
        for column in facts.properties
        if column.kind != VECTOR
    ]
    relations = sorted(edges, key=lambda row: -row.facts) + sorted(properties, key=lambda row: -row.gaps)
    undecided = sum(relation.proposals for relation in relations)
    unadopted = {} if relations else adoption.unadopted(graph)
    if relations:
        step = "kbc review" if undecided else "kbc propose"
    else:
        step = "kbc adopt" if unadopted else "kbc import FILE"
    texts = sum(map(bool, facts.texts))
    return Status(graph.address, len(facts.keys), len(rows), undecided, relations, model_age, unadopted, step, texts)


class _Gaps:
    """Counts the nodes that lack something and are labelled like one that has it.

    A node counts only if something is known about it, or a bare value would lack every relation.
    """

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.kinds = facts.kinds if facts.labels else np.zeros(len(facts.keys), int)
        self.described = np.zeros(len(facts.keys), bool)
        self.described[: len(facts.texts)] = list(map(bool, facts.texts))
        subjects = (rows[:, 0] for rows in (facts.triples, facts.bulk, facts.elsewhere))
        for entities in (*subjects, *(column.entities for column in facts.properties)):
            self.described[entities] = True
        self.sizes = np.bincount(self.kinds[self.described], minlength=max(1, len(facts.labels)))

    def without(self, holders: Array) -> int:
        counts = np.bincount(self.kinds[np.unique(holders)], minlength=len(self.sizes))
        return int((self.sizes - counts)[counts > 0].sum())

    def by_relation(self, rows: Array) -> list[int]:
        subjects, relations, _ = self.facts.distinct(rows * [1, 1, 0]).T
        holders = np.zeros((len(self.facts.relations), len(self.sizes)), int)
        np.add.at(holders, (relations, self.kinds[subjects]), self.described[subjects])
        return ((holders > 0) @ self.sizes - holders.sum(axis=1)).tolist()

    def at_tails(self, rows: Array) -> list[int]:
        """Where labels tell what could be a tail, and a tail has one head, as an order has one customer."""
        size = len(self.facts.relations)
        if not self.facts.labels:
            return [0] * size
        slots, heads = np.unique(rows[:, 2].astype(np.int64) * size + rows[:, 1], return_counts=True)
        single = np.bincount(slots % size, heads == 1, size) >= SINGLE * np.bincount(slots % size, minlength=size)
        return (single * self.by_relation(rows[:, ::-1])).astype(int).tolist()
