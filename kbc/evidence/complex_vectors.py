"""ComplEx as a witness."""

from dataclasses import replace

import numpy as np

from kbc.data.index import Index
from kbc.evidence.vectors import VectorWitness
from kbc.settings import Settings

DENSE = 16  # facts of the median entity
MANY_TO_MANY = 3  # facts of the same relation at each end of the median fact


class ComplExWitness(VectorWitness):
    name = "ComplEx"
    retrieved = 50

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        """Factorising pays where entities have many facts, or lists share their entries. Elsewhere rules suffice."""
        heads, relations, tails = index.triples.T
        answers = index.roles[heads, relations]
        subjects = index.roles[tails, relations + index.relations // 2]
        return _typical_degree(index) >= DENSE or bool(np.median(np.minimum(answers, subjects)) >= MANY_TO_MANY)

    def model_settings(self) -> Settings:
        return replace(self.settings, model="complex", unit="entity", dictionary=None, vectors=None)

    def schedule(self) -> tuple[int, int]:
        if (typical := _typical_degree(self.index)) < DENSE and not self.alone:
            return int(np.clip(typical, 4, DENSE)), 64
        return 20, 512 if len(self.index.triples) > 100_000 else 256


def _typical_degree(index: Index) -> float:
    return float(np.median(index.degree[index.degree > 0]))
