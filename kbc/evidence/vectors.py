"""An embedding with a vector of its own for each entity: its scores, and what those vectors say about likeness."""

from functools import cached_property

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.evidence.embeddings import SCORED, EmbeddingWitness
from kbc.evidence.likeness import LIKENESS, likeness
from kbc.evidence.neighbours import NEIGHBOURS, VOTES, votes_of
from kbc.evidence.witness import Retrieval


class VectorWitness(EmbeddingWitness):
    features = (*EmbeddingWitness.features, "+score reversed", "+log probability reversed", *VOTES, *LIKENESS)
    costly = True
    reference = 512  # subjects against which a score read backwards is normalised

    def ranked(self, relation: int) -> Array:
        return self.commonest(relation, SCORED) if self.index.large and not self.alone else self.index.pool(relation)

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
        reference = self._of(holders[:: max(1, len(holders) // (self.reference // (8 if self.index.large else 1)))])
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
