"""The facts that witnesses may see, arranged for lookup in both directions."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kbc.evidence.names import Names
from kbc.evidence.traits import Traits, fact_traits
from kbc.facts import Array, Facts

CLOSED_RANGE = 0.01  # below this share of one-off answers, nothing else is worth scoring


class Index:
    """A question is a subject and a directed relation (see `Facts.both_ways`)."""

    def __init__(self, facts: Facts, triples: Array | None = None, names: Names | None = None) -> None:
        self.facts, self.names = facts, names or Names(facts)
        self.triples = facts.triples if triples is None else triples
        self.entities, self.relations = len(facts.keys), 2 * len(facts.relations)
        edges = facts.both_ways(self.triples)
        self.edges = edges[np.argsort(facts.codes(edges))]
        subjects, relations, answers = (np.ascontiguousarray(column, np.int32) for column in self.edges.T)
        self.degree = np.bincount(subjects, minlength=self.entities)
        self.adjacency = (np.concatenate([[0], self.degree.cumsum()]), relations, answers)
        self._by_relation = self.edges[np.argsort(relations, kind="stable")]
        self._starts = np.searchsorted(self._by_relation[:, 1], np.arange(self.relations + 1))
        self._counts: dict[int, Array] = {}  # of the few relations being asked about

    def showing(self, triples: Array) -> "Index":
        """The same entities with other facts visible."""
        return Index(self.facts, triples, self.names)

    def inverse(self, relation: int) -> int:
        return (relation + self.relations // 2) % self.relations

    def pairs(self, relation: int) -> tuple[Array, Array]:
        """Subjects and answers, sorted by subject."""
        rows = self._by_relation[self._starts[relation] : self._starts[relation + 1]]
        return rows[:, 0], rows[:, 2]

    def counts(self, relation: int) -> Array:
        """How many answers each entity has."""
        counts = self._counts.get(relation)
        if counts is None:
            if len(self._counts) >= 8:
                self._counts = {}
            counts = self._counts[relation] = np.bincount(self.pairs(relation)[0], minlength=self.entities)
        return counts

    def holders(self, relation: int) -> Array:
        return np.flatnonzero(self.counts(relation)).astype(np.int32)

    def matrix(self, relation: int) -> csr_array:
        """Sparse [subjects, answers]."""
        answers = self.pairs(relation)[1]
        starts = np.concatenate([[0], self.counts(relation).cumsum()])
        return csr_array((np.ones(len(answers), np.float32), answers, starts), shape=(self.entities,) * 2)

    def answers(self, subject: int, relation: int) -> Array:
        starts, relations, answers = self.adjacency
        edges = slice(starts[subject], starts[subject + 1])
        return answers[edges][relations[edges] == relation]

    def novelty(self, relation: int) -> float:
        """Good-Turing estimate of the chance that the next answer has never been one before."""
        uses = self.counts(self.inverse(relation))
        return float((np.count_nonzero(uses == 1) + 1) / (uses.sum() + 1))

    def pool(self, relation: int) -> Array:
        """The entities worth scoring as answers."""
        if self.novelty(relation) < CLOSED_RANGE:
            return self.holders(self.inverse(relation))
        return np.flatnonzero(self.degree).astype(np.int32)

    @cached_property
    def traits(self) -> Traits:
        return fact_traits(self.facts, self.edges)

    @cached_property
    def roles(self) -> csr_array:
        """[entities, directed relations]: how many answers each has."""
        ones = np.ones(len(self.edges), np.float32)
        return csr_array((ones, (self.edges[:, 0], self.edges[:, 1])), shape=(self.entities, self.relations))

    def sentence(self, subject: int, relation: int, answer: int) -> str:
        head, name, tail = self.fact(subject, relation, answer)
        return f"({self.facts.names[head]} {self.facts.relations[name]} {self.facts.names[tail]})"

    def fact(self, subject: int, relation: int, answer: int) -> tuple[int, int, int]:
        """A directed edge as it is stored."""
        forwards = relation < self.relations // 2
        return (subject, relation, answer) if forwards else (answer, self.inverse(relation), subject)
