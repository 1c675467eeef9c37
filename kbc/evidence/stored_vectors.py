"""Vectors that the nodes already have, such as embeddings of their texts."""

from functools import cached_property

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.evidence.embeddings import SCORED
from kbc.evidence.likeness import LIKENESS, likeness
from kbc.evidence.neighbours import NEIGHBOURS, VOTES, cite_voters, votes_of
from kbc.evidence.witness import Citation, Retrieval, Witness
from kbc.settings import Settings

FEWEST = 20  # nodes with a vector
WIDEST = 256  # dimensions; more are projected at random, which keeps cosines


class StoredVectors(Witness):
    name = "stored vectors"
    features = (*VOTES, *LIKENESS)
    cites_below = 0.5

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return any(column.kind == "vector" and len(column.entities) >= FEWEST for column in index.facts.properties)

    @cached_property
    def directions(self) -> Array:
        """Unit vectors, or zeros. They are centred, as most models put all texts into one narrow cone."""
        rng, found = np.random.default_rng(self.settings.seed), np.zeros((self.index.entities, WIDEST), np.float32)
        for column in self.index.facts.properties:
            if column.kind == "vector" and len(column.entities):
                vectors = _unit(np.nan_to_num(column.numbers, posinf=0, neginf=0).astype(np.float32))
                basis = np.linalg.qr(rng.standard_normal((max(vectors.shape[1], WIDEST), WIDEST), np.float32)).Q
                found[column.entities] += _unit((vectors - vectors.mean(axis=0)) @ basis[: vectors.shape[1]])[
                    column.codes
                ]
        return _unit(found)

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        index = self.index
        votes = votes_of(index, relation, subjects, *self._nearest(subjects, index.holders(relation)))

        def describe(candidates: Array) -> Array:
            alike = likeness(index, self.directions, relation, subjects, candidates)
            return np.concatenate([votes.describe(candidates), alike], axis=2)

        return Retrieval(np.hstack([votes.retrieved, self._nearest(subjects, index.pool(relation))[0]]), describe)

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        nearest = self._nearest(np.array([subject], np.int32), self.index.holders(relation))
        return cite_voters(self.index, relation, answer, *nearest, "entities with the nearest vectors")

    @cached_property
    def _has_vector(self) -> Array:
        return np.asarray(self.directions.any(axis=1))

    def _nearest(self, subjects: Array, among: Array) -> tuple[Array, Array]:
        among = among[self._has_vector[among]]
        among = among[:: 1 + len(among) // SCORED] if self.index.large else among
        cosines = self.directions[subjects] @ self.directions[among].T * (subjects[:, None] != among)
        count = min(NEIGHBOURS, len(among))
        best = np.argpartition(-cosines, count - 1, axis=1)[:, :count] if count else np.empty((len(subjects), 0), int)
        cosines = np.take_along_axis(cosines, best, axis=1).clip(min=0)
        return np.where(cosines > 0, among[best], np.int32(-1)), cosines


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-12))
