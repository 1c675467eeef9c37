"""ComplEx as a witness: its scores, and what its vectors say about likeness."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.evidence.embeddings import SCORED, EmbeddingWitness
from kbc.evidence.likeness import LIKENESS, likeness
from kbc.evidence.neighbours import NEIGHBOURS, VOTES, votes_of
from kbc.evidence.witness import Retrieval
from kbc.settings import Settings

REFERENCE = 512  # subjects against which a score read backwards is normalised
DENSE = 16  # facts of the median entity
MANY_TO_MANY = 3  # facts of the same relation at each end of the median fact


class ComplExWitness(EmbeddingWitness):
    """One vector an entity, and the votes of the entities whose vectors are nearest."""

    name = "ComplEx"
    features = (*EmbeddingWitness.features, "+score reversed", "+log probability reversed", *VOTES, *LIKENESS)
    retrieved = 50
    costly = True

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        """Factorising pays where entities have many facts, or lists share their entries. Elsewhere rules suffice."""
        heads, relations, tails = index.triples.T
        answers = index.roles[heads, relations]
        subjects = index.roles[tails, relations + index.relations // 2]
        return _typical_degree(index) >= DENSE or bool(np.median(np.minimum(answers, subjects)) >= MANY_TO_MANY)

    @property
    def most_ranked(self) -> int | None:
        return SCORED if self.index.large and not self.alone else None

    def model_settings(self) -> Settings:
        return replace(self.settings, model="complex", unit="entity", dictionary=None, vectors=None)

    def schedule(self) -> tuple[int, int]:
        if (typical := _typical_degree(self.index)) < DENSE and not self.alone:
            return int(np.clip(typical, 4, DENSE)), 64
        return 20, 512 if len(self.index.triples) > 100_000 else 256

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        scores = super().retrieve(relation, subjects)
        if self.alone:
            return scores
        votes = votes_of(self.index, relation, subjects, *self._nearest(relation, subjects))

        def describe(candidates: Array) -> Array:
            alike = likeness(self.index, self.directions, relation, subjects, candidates)
            return np.concatenate(
                [
                    scores.describe(candidates),
                    self._reversed(relation, subjects, candidates),
                    votes.describe(candidates),
                    alike,
                ],
                axis=2,
            )

        return Retrieval(np.hstack([scores.retrieved, votes.retrieved]), describe)

    @cached_property
    def directions(self) -> Array:
        return torch.nn.functional.normalize(self.vectors).cpu().numpy()

    def _reversed(self, relation: int, subjects: Array, candidates: Array) -> Array:
        """The candidate's score for the subject, raw and against its scores for other subjects."""
        holders, inverse = self.index.holders(relation), self.index.inverse(relation)
        others, position = self._distinct(candidates % self.index.entities)
        reference = self._of(holders[:: max(1, len(holders) // (REFERENCE // (8 if self.index.large else 1)))])
        chunks = self._chunks(len(others), len(reference))
        totals = torch.cat([self._score(others[chunk], inverse, reference).logsumexp(1) for chunk in chunks])
        scores = self._pair_scores(subjects, relation, candidates, backwards=True)
        return torch.stack([scores, scores - totals.clamp(min=-1e4)[position]], dim=2).cpu().numpy()

    def _nearest(self, relation: int, subjects: Array) -> tuple[Array, Array]:
        holders = self.index.holders(relation)
        holders = holders[:: 1 + len(holders) // SCORED] if self.index.large else holders
        own, others = (self.embedding.scorer.tensor(self.directions[entities]) for entities in (subjects, holders))
        count = min(NEIGHBOURS + 1, len(holders))
        best = [(own[chunk] @ others.T).topk(count) for chunk in self._chunks(len(subjects), len(holders))]
        ids = holders[torch.cat([found.indices for found in best]).cpu().numpy()]
        cosines = torch.cat([found.values for found in best]).cpu().numpy()
        useless = (ids == subjects[:, None]) | (cosines <= 0)
        return np.where(useless, np.int32(-1), ids), np.where(useless, np.float32(0), cosines)


def _typical_degree(index: Index) -> float:
    return float(np.median(index.degree[index.degree > 0]))
