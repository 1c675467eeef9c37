"""From questions to scored candidates: the witnesses, then the ranker."""

from dataclasses import dataclass, replace

import numpy as np

from kbc.data.aliases import Aliases
from kbc.data.candidates import CandidateFeatures, Scored
from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.evidence.ensemble import Ensemble
from kbc.ranking.ranker import Ranker


@dataclass(frozen=True)
class Pipeline:
    ensemble: Ensemble
    ranker: Ranker
    aliases: Aliases

    def score(self, questions: Array) -> Scored:
        """See `Ensemble.featurise` for the rows. The result keeps their order."""
        order = np.argsort(questions[:, 1], kind="stable")

        def digest(featurised: CandidateFeatures) -> Scored:
            return featurised.scored(self.ranker.score(featurised))

        return self.aliases.pooled(self.ensemble.featurise(questions[order], digest).reordered(np.argsort(order)))

    def score_slots(self, relation: int, subjects: Array) -> Scored:
        return self.score(np.column_stack([subjects, np.full(len(subjects), relation)])).plausible()

    @property
    def index(self) -> Index:
        return self.ensemble.index

    def with_index(self, index: Index) -> Pipeline:
        """Reuse the fitted state with another index."""
        return replace(self, ensemble=self.ensemble.with_index(index))
