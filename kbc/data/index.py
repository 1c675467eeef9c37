"""The facts that witnesses may see, arranged for lookup in both directions."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array, Facts, positions
from kbc.data.names import Names
from kbc.data.sources import HIDDEN, NODE, Source
from kbc.data.texts import Texts
from kbc.data.traits import Traits, fact_traits
from kbc.runtime.memo import cached_method

CLOSED_RANGE = 0.01  # below this share of one-off answers, nothing else is worth scoring
LARGE = 80_000  # entities, past which the witnesses take short cuts
MOST_STUDIED = 250


class Index:
    """A question is a subject and a directed relation (see `Facts.both_ways`)."""

    def __init__(
        self, facts: Facts, triples: Array | None = None, names: Names | None = None, texts: Texts | None = None
    ) -> None:
        self.facts, self.names = facts, names or Names(facts)
        self.texts = texts or Texts(facts)
        self.triples = facts.triples if triples is None else triples
        self.entities, self.relations = len(facts.keys), 2 * len(facts.relations)
        self.edges = facts.distinct(facts.both_ways(self.triples))
        subjects, relations, answers = (np.ascontiguousarray(column, np.int32) for column in self.edges.T)
        self.degree = np.bincount(subjects, minlength=self.entities)
        self.present = (self.degree > 0) | (self.texts.lengths > 0)  # any other could be a value that a mask hid
        self.adjacency = (np.concatenate([[0], self.degree.cumsum()]), relations, answers)
        self._by_relation = self.edges[np.argsort(relations, kind="stable")]
        self._starts = np.searchsorted(self._by_relation[:, 1], np.arange(self.relations + 1))
        self.large = self.entities > LARGE

    def with_triples(self, triples: Array) -> Index:
        """The same entities with other facts visible. A hidden value's range is hidden with it."""
        sources = self.facts.sources
        exact = {source.name: r for r, source in enumerate(sources) if source.is_property and source.is_target}
        for relation, source in enumerate(sources):
            if source.form == "range" and source.name in exact:
                holders = triples[triples[:, 1] == exact[source.name], 0]
                triples = triples[(triples[:, 1] != relation) | np.isin(triples[:, 0], holders)]
        return Index(self.facts, triples, self.names, self.texts)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process derives the rest again."""
        return Index, (self.facts, self.triples)

    def inverse(self, relation: int) -> int:
        return (relation + self.relations // 2) % self.relations

    def source(self, relation: int) -> Source:
        return self.facts.sources[relation % (self.relations // 2)]

    def sort_of_answers(self, relation: int) -> int:
        return self.source(relation).answers if relation < self.relations // 2 else NODE

    @property
    def sorts(self) -> Array:
        return self.facts.sorts

    def pairs(self, relation: int) -> tuple[Array, Array]:
        """Subjects and answers, sorted by subject."""
        rows = self._by_relation[self._starts[relation] : self._starts[relation + 1]]
        return rows[:, 0], rows[:, 2]

    @cached_property
    def sizes(self) -> Array:
        """How many facts each directed relation has."""
        return np.diff(self._starts)

    @cached_property
    def studied(self) -> Array:
        """For each directed relation, whether it is among the largest. The rest are too many and too small."""
        return np.tile(self.among_largest(MOST_STUDIED), 2)

    def among_largest(self, count: int) -> Array:
        """For each relation, read forwards. Those that are evidence only do not count."""
        targets = np.array([source.is_target for source in self.facts.sources], bool)
        return targets & (np.argsort(np.argsort(-self.sizes[: len(targets)] * targets, kind="stable")) < count)

    @cached_method(8)
    def counts(self, relation: int) -> Array:
        """How many answers each entity has."""
        return np.bincount(self.pairs(relation)[0], minlength=self.entities)

    @cached_method(8)
    def holders(self, relation: int) -> Array:
        return np.flatnonzero(self.counts(relation)).astype(np.int32)

    def empty_slots(self, relation: int) -> Array:
        """For each entity, whether it lacks the relation and is this index's to complete."""
        filled = np.concatenate([self.facts.bulk, self.facts.elsewhere])
        empty = (self.counts(relation) == 0) & self.present & (self.sorts == NODE)
        empty[filled[filled[:, 1] == relation, 0]] = empty[self.facts.foreign] = False
        return empty

    def is_filled(self, edges: Array) -> Array:
        """Whether each row's subject has any answer to its directed relation."""
        slots = self.facts.codes(self.edges) // self.facts.width
        return positions(slots)(self.facts.codes(edges) // self.facts.width) >= 0

    @cached_method(4)
    def matrix(self, relation: int) -> csr_array:
        """Sparse [subjects, answers]."""
        answers = self.pairs(relation)[1]
        starts = np.concatenate([[0], self.counts(relation).cumsum()])
        return csr_array((np.ones(len(answers), np.float32), answers, starts), shape=(self.entities,) * 2)

    def answers(self, subject: int, relation: int) -> Array:
        starts, relations, answers = self.adjacency
        first = starts[subject]
        own = relations[first : starts[subject + 1]]
        wanted = np.int32(relation)
        return answers[first + own.searchsorted(wanted) : first + own.searchsorted(wanted, "right")]

    @cached_method(8)
    def novelty(self, relation: int) -> float:
        """Good-Turing estimate of the chance that the next answer has never been one before."""
        uses = self.counts(self.inverse(relation))
        return float((np.count_nonzero(uses == 1) + 1) / (uses.sum() + 1))

    @cached_method(4)
    def pool(self, relation: int) -> Array:
        """The entities worth considering as answers."""
        if self.novelty(relation) < CLOSED_RANGE:
            return self.holders(self.inverse(relation))
        fitting = self.present & (self.sorts == self.sort_of_answers(relation))
        if self.facts.labels and self.sizes[relation]:
            fitting &= np.asarray(self.joins(relation)[:-1].any(axis=0))[self.facts.kinds]
        return np.flatnonzero(fitting).astype(np.int32)

    @cached_method(64)
    def joins(self, relation: int) -> Array:
        """[kinds, kinds]: which the relation may join. The last row and column are for an unknown kind.

        A kind may do what another has been seen to do, if one has all the labels of the other.
        """
        kinds, (subjects, answers) = self.facts.kinds, self.pairs(relation)
        seen = np.zeros(self._akin.shape, np.float32)
        seen[kinds[subjects], kinds[answers]] = 1
        return self._akin @ seen @ self._akin > 0

    def may_join(self, subjects: Array, relation: int, answers: Array) -> Array:
        fitting = np.ones(np.broadcast_shapes(subjects.shape, answers.shape), bool)
        if self.facts.stand_for:
            fitting &= self.sorts[answers] == self.sort_of_answers(relation)
        if self.facts.labels:
            fitting &= self.joins(relation)[self.facts.kinds[subjects], self.facts.kinds[answers]]
        return fitting

    def why_not_joined(self, subject: int, relation: int, answer: int) -> str:
        source, labels = self.source(relation), [*self.facts.labels, ["node"]]
        head, tail = (":".join(labels[self.facts.kinds[end] if self.facts.labels else -1]) for end in (subject, answer))
        if source.is_property:
            return f"no {head} has {source.name}"
        head, tail = (tail, head) if source.form == "turned" else (head, tail)
        return f"{source.name} never leads from a {head} to a {tail}"

    @cached_property
    def _akin(self) -> Array:
        kinds = [*map(set, self.facts.labels), set()]
        return np.array([[one <= other or other <= one for other in kinds] for one in kinds], np.float32)

    @cached_property
    def traits(self) -> Traits:
        return fact_traits(self.facts, self.edges, self.identifiers)

    @cached_property
    def roles(self) -> csr_array:
        """[entities, directed relations]: how many answers each has."""
        ones = np.ones(len(self.edges), np.float32)
        return csr_array((ones, (self.edges[:, 0], self.edges[:, 1])), shape=(self.entities, self.relations))

    def sentence(self, subject: int, relation: int, answer: int) -> str:
        head, name, tail = self.fact(subject, relation, answer)
        source = self.source(name)
        head, tail = (tail, head) if source.form == "turned" else (head, tail)
        return f"({self.shown(head)} {source.name} {self.shown(tail)})"

    def shown(self, entity: int) -> str:
        """Its name in a reason."""
        return HIDDEN if self.identifiers[entity] else self.facts.names[entity]

    @cached_property
    def identifiers(self) -> Array:
        """For each answer, whether it is a value that identifies a node and is not that node's name."""
        facts, found = self.facts, np.zeros(self.facts.width, bool)
        relations = [relation for relation, source in enumerate(facts.sources) if source.form == "identifier"]
        if relations:
            rows = np.concatenate([facts.triples, facts.bulk])
            rows = rows[np.isin(rows[:, 1], relations)]
            found[rows[:, 2]] = True
            found[[value for node, _, value in rows.tolist() if facts.names[node] == facts.names[value]]] = False
        return found

    def fact(self, subject: int, relation: int, answer: int) -> tuple[int, int, int]:
        """A directed edge as it is stored."""
        forwards = relation < self.relations // 2
        return (subject, relation, answer) if forwards else (answer, self.inverse(relation), subject)
