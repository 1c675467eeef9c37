"""ComplEx as a witness: its scores, and what its vectors say about likeness."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.evidence.embeddings import SCORED, EmbeddingWitness
from kbc.evidence.likeness import LIKENESS, likeness
from kbc.evidence.neighbours import NEIGHBOURS, VOTES, votes_of
from kbc.evidence.witness import Retrieval
from kbc.settings import Settings

DENSE = 16  # facts of the median entity


class ComplExWitness(EmbeddingWitness):
    """One vector an entity, and the votes of the entities whose vectors are nearest."""

    name = "ComplEx"
    features = (*EmbeddingWitness.features, *VOTES, *LIKENESS)
    retrieved = 50

    def model_settings(self) -> Settings:
        return replace(self.settings, model="complex", unit="entity", dictionary=None, vectors=None)

    def schedule(self) -> tuple[int, int]:
        """Where the typical entity has few facts there is little to factorise, and rules do the work."""
        typical = float(np.median(self.index.degree[self.index.degree > 0]))
        if typical < DENSE and not self.alone:
            return int(np.clip(typical, 4, DENSE)), 64
        return 20, 512 if len(self.index.triples) > 100_000 else 256

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        scores = super().retrieve(relation, subjects)
        if self.alone:
            return scores
        votes = votes_of(self.index, relation, subjects, *self._nearest(relation, subjects))

        def describe(candidates: Array) -> Array:
            alike = likeness(self.index, self.directions, relation, subjects, candidates)
            return np.concatenate([scores.describe(candidates), votes.describe(candidates), alike], axis=2)

        return Retrieval(np.hstack([scores.retrieved, votes.retrieved]), describe)

    @cached_property
    def directions(self) -> Array:
        return torch.nn.functional.normalize(self.vectors).cpu().numpy()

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
