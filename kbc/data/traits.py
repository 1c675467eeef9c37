"""Traits are what entities can have in common: a piece of a name, or a relation with its value."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from kbc.data.facts import Array, Facts
from kbc.runtime.kernels import Rows

KINDS = 3
MOST_PER_ENTITY = 150


@dataclass(frozen=True, eq=False)
class Traits:
    matrix: csr_array  # [entities, traits], ones
    kinds: Array  # below KINDS, for each trait
    phrase: Callable[[int], str]  # completes "entities ..."

    def of(self, entity: int) -> Array:
        return self.matrix.indices[self.matrix.indptr[entity] : self.matrix.indptr[entity + 1]]

    @cached_property
    def frequency(self) -> Array:
        return np.bincount(self.matrix.indices, minlength=self.matrix.shape[1])

    @cached_property
    def by_trait(self) -> csr_array:
        return self.matrix.T.tocsr()

    def having(self, trait: int) -> Array:
        return self.by_trait.indices[self.by_trait.indptr[trait] : self.by_trait.indptr[trait + 1]]

    @cached_property
    def shared(self) -> csr_array:
        """Without the traits that only one entity has, and with hubs sampled."""
        matrix = self.matrix.copy()
        matrix.data *= self.frequency[matrix.indices] > 1
        matrix.eliminate_zeros()
        return sampled_rows(matrix, MOST_PER_ENTITY)

    @cached_property
    def weighted(self) -> csr_array:
        """Unit rows of inverse document frequencies: their products are cosines."""
        matrix = self.shared.copy()
        matrix.data = np.log1p(matrix.shape[0] / self.frequency[matrix.indices]).astype(np.float32)
        matrix.data /= np.repeat(np.sqrt((matrix * matrix).sum(axis=1)), np.diff(matrix.indptr))
        return matrix


def sampled_rows(matrix: csr_array, limit: int) -> csr_array:
    """Keep at most `limit` evenly spaced entries of each row."""
    lengths = np.diff(matrix.indptr)
    if not len(lengths) or lengths.max() <= limit:
        return matrix
    position = np.arange(matrix.nnz) - np.repeat(matrix.indptr[:-1], lengths)
    matrix = matrix.copy()
    matrix.data *= position % np.repeat(-(-lengths // limit), lengths) == 0
    matrix.eliminate_zeros()
    return matrix


def rows_of(matrix: csr_array) -> Rows:
    """In fixed integer types, so that each kernel is compiled once."""
    return matrix.indptr.astype(np.int64, copy=False), matrix.indices.astype(np.int32, copy=False)


def label_traits(facts: Facts, without: Collection[str] = ()) -> tuple[list[str], csr_array]:
    """The labels, and [entities, labels]. An entity of an unknown kind has none."""
    labels = sorted({label for kind in facts.labels for label in kind}.difference(without))
    by_kind = np.array([[label in kind for label in labels] for kind in [*facts.labels, []]], np.float32)
    return labels, csr_array(by_kind)[facts.kinds]


def fact_traits(facts: Facts, edges: Array, identifiers: Array) -> Traits:
    """Kinds: has this value, is the value of this entity, has this relation at all or this label."""
    entities, relations = len(facts.keys), len(facts.relations)
    directed = edges[:, 1].astype(np.int64)
    valued = directed * (entities + 1) + edges[:, 2]
    codes, columns = np.unique(np.concatenate([valued, directed * (entities + 1) + entities]), return_inverse=True)
    ones = np.ones(len(columns), np.float32)
    matrix = csr_array((ones, (np.tile(edges[:, 0], 2), columns)), shape=(entities, len(codes)))
    matrix.data[:] = 1
    relation_of, value_of = np.divmod(codes, entities + 1)

    kinds = np.where(value_of == entities, 2, relation_of >= relations).astype(np.int8)
    labels, has = label_traits(facts)
    if labels:
        matrix = hstack([matrix, has], format="csr")
        kinds = np.pad(kinds, (0, len(labels)), constant_values=2)

    def phrase(trait: int) -> str:
        if trait >= len(codes):
            return f"labelled {labels[trait - len(codes)]}"
        name = facts.relations[relation_of[trait] % relations]
        forwards = relation_of[trait] < relations
        if value_of[trait] == entities:
            return f"that have any {name}" if forwards else f"that are some entity's {name}"
        if identifiers[value_of[trait]]:
            return f"that have the same {name}"
        value = facts.names[value_of[trait]]
        return f"whose {name} is {value}" if forwards else f"that are the {name} of {value}"

    return Traits(matrix, kinds, phrase)
