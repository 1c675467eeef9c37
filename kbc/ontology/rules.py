"""An ontology as weighted rules: the paper's α, β and γ, each after its transform (section 2.3)."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array
from kbc.ontology.corpus import Rows
from kbc.ontology.sparse import closure, codes, incidence, links_of, on_no_cycle

KINDS = ("members", "parents", "gamma", "composites", "alpha")
NEW_ALPHA = 7.0


@dataclass(frozen=True, eq=False)
class Rules:
    links: Array
    weights: Array
    stated: Array  # true by definition: fitting sets its strength, but neither charges for it nor removes it

    @classmethod
    def of(cls, links: Array, weights: Array | float, stated: bool = False) -> Rules:
        return cls(links.astype(np.int64), np.full(len(links), weights, float), np.full(len(links), stated))

    def __len__(self) -> int:
        return len(self.links)

    def __add__(self, other: Rules) -> Rules:
        """A rule that is in both keeps its first weight."""
        both = Rules(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))
        return both.where(np.unique(both.links, axis=0, return_index=True)[1])

    def where(self, keep: Array) -> Rules:
        return Rules(self.links[keep], self.weights[keep], self.stated[keep])

    def without(self, links: Array) -> Rules:
        return self.where(~np.isin(codes(self.links), codes(links)))

    def matrix(self, *shape: int) -> csr_array:
        return incidence(self.links, (shape[0], shape[1]), self.weights.astype(np.float32))


def _none(columns: int = 2) -> Rules:
    return Rules.of(np.empty((0, columns)), 0)


@dataclass(frozen=True, eq=False)
class Ontology:
    """An attribute has the number of the pattern that founded it. A concept keeps its number when it is emptied."""

    rows: Rows
    words: int = 0  # in text, concept i below this is noun i's own, and the noun's rules are that concept's
    definitions: Array = field(default_factory=lambda: np.empty(0, int))  # each concept's defining pattern, or -1
    members: Rules = field(default_factory=_none)  # β: (row, concept)
    parents: Rules = field(default_factory=_none)  # β: (concept, its parent)
    gamma: Rules = field(default_factory=_none)  # γ: (concept, attribute)
    composites: Rules = field(default_factory=lambda: _none(3))  # γ: (X's concept, Y's concept, attribute)
    alpha: Rules = field(default_factory=_none)  # α: (pattern, attribute)

    @property
    def concepts(self) -> int:
        return len(self.definitions)

    @property
    def patterns(self) -> int:
        return self.rows.patterns.shape[1]

    @property
    def edges(self) -> int:
        """A noun's link to its own concept is no edge: the two are one thing."""
        others = sum(len(getattr(self, kind)) for kind in KINDS[1:])
        return int(self.rows.sizes[self.members.links[:, 0]].sum()) - self.words + others

    @cached_property
    def learned(self) -> Array:
        """For each concept: whether the search made it, so that it may change."""
        learned = (self.definitions < 0) & (np.arange(self.concepts) >= self.words)
        learned[self.parents.links[self.parents.stated, 1]] = False
        return learned

    @cached_property
    def ancestors(self) -> csr_array:
        """[concepts, concepts], ones; each is its own ancestor."""
        return closure(self.parents.links, self.concepts)[0]

    @cached_property
    def extents(self) -> csr_array:
        """[rows, concepts], ones; descendants' members included."""
        return (incidence(self.members.links, (len(self.rows), self.concepts)) @ self.ancestors).sign()

    @cached_property
    def strengths(self) -> csr_array:
        """M = B0 (I - B)^-1, [rows, concepts]: the sum over all inheritance paths."""
        step = self.parents.matrix(self.concepts, self.concepts)
        total = paths = self.members.matrix(len(self.rows), self.concepts)
        while paths.nnz:
            paths = paths @ step
            total = total + paths
        return total

    @cached_property
    def profiles(self) -> csr_array:
        """[patterns, concepts]: what a unary pattern adds to the score of a concept's full member."""
        return self.alpha.matrix(self.patterns, self.patterns) @ self.gamma.matrix(self.concepts, self.patterns).T

    def adding(self, **rules: Rules) -> Ontology:
        return replace(self, **{kind: getattr(self, kind) + new for kind, new in rules.items()})

    def with_concepts(self, definitions: Array) -> Ontology:
        return replace(self, definitions=np.append(self.definitions, definitions))

    def merging(self, into: Array) -> Ontology:
        """Each concept's members, parents, children and unary attributes go to the one that `into` gives."""

        def moved(rules: Rules, columns: list[int]) -> Rules:
            links = rules.links.copy()
            links[:, columns] = into[links[:, columns]]
            return _none() + replace(rules, links=links)  # adding drops the repeats

        parents = moved(self.parents, [0, 1])
        parents = parents.where(parents.links[:, 0] != parents.links[:, 1])
        return replace(self, members=moved(self.members, [1]), parents=parents, gamma=moved(self.gamma, [0]))

    def admitting(self, members: Rules) -> Ontology:
        return self.adding(parents=members) if self.words else self.adding(members=members)

    def linking(self, parents: Rules) -> Ontology:
        """Adds those that close no cycle."""
        return self.adding(
            parents=parents.where(on_no_cycle(np.vstack([parents.links, self.parents.links]))[: len(parents)])
        )

    def with_attributes(self, patterns: Array) -> tuple[Ontology, Array, Array]:
        """Founds an attribute for each pattern that has none. Also gives each one's strongest attribute, and its α."""
        lacking = np.setdiff1d(patterns, self.alpha.links[:, 0])
        ontology = self.adding(alpha=Rules.of(np.column_stack([lacking, lacking]), NEW_ALPHA))
        alpha = ontology.alpha.where(np.lexsort((-ontology.alpha.weights, ontology.alpha.links[:, 0])))
        strongest = np.searchsorted(alpha.links[:, 0], patterns)
        return ontology, alpha.links[strongest, 1], alpha.weights[strongest]

    def reduced(self) -> Ontology:
        """Without the β rules that a longer path implies."""
        parents = incidence(self.parents.links, (self.concepts, self.concepts))
        members = incidence(self.members.links, (len(self.rows), self.concepts))
        above = parents @ self.ancestors
        return replace(
            self,
            parents=self.parents.without(links_of(parents @ above)),
            members=self.members.without(links_of(members @ above)),
        )
