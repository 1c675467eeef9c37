"""What is measured: the model, and the most-frequent-value baseline beside it."""

import numpy as np

from kbc.completion.model import Model
from kbc.data.candidates import Scored
from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.evidence.embeddings import EmbeddingWitness
from kbc.ranking.training_set import questions_of

COMMONEST = 200
REQUIRED = 6  # candidates named in one question


class Fitted:
    """`either_end` says that a wrong triple's head may be the wrong part, so both directions are asked."""

    def __init__(self, model: Model, either_end: bool) -> None:
        self.model, self.either_end = model, either_end

    def answer(self, questions: Array) -> Scored:
        return self.model.pipeline.score(questions)

    def describe(self, triples: Array) -> Array:
        edges = self.model.facts.both_ways(triples) if self.either_end else triples
        witness, *others = self.model.ensemble.witnesses
        if not others and isinstance(witness, EmbeddingWitness):
            # The paper thresholds a model's own score.
            return witness.score_edges(edges).reshape(-1, len(triples)).sum(axis=0)[:, None]
        return np.hstack(np.split(self._features(edges), len(edges) // len(triples)))

    def _features(self, edges: Array) -> Array:
        """The ranker's inputs for each edge. Edges of one question are asked together."""
        distinct, position = np.unique(edges[:, [1, 0, 2]], axis=0, return_inverse=True)
        distinct = distinct[:, [1, 0, 2]]
        question = questions_of(distinct)[1]
        column = (np.arange(len(distinct)) - np.searchsorted(question, question)) % REQUIRED
        row = np.cumsum(column == 0) - 1
        asked = np.full((row[-1] + 1, 2 + REQUIRED), -1)
        asked[row, :2], asked[row, 2 + column] = distinct[:, :2], distinct[:, 2]
        featurised = self.model.ensemble.featurise(asked, lambda batch: batch.rows(batch.required))
        inputs = self.model.pipeline.ranker.describe(featurised)
        return inputs[np.lexsort((featurised.candidates, featurised.question))][position]


class MostFrequent:
    def __init__(self, index: Index) -> None:
        self.index = index

    def answer(self, questions: Array) -> Scored:
        parts = []
        for relation in np.unique(questions[:, 1]).tolist():
            asked = questions[questions[:, 1] == relation]
            uses = self.index.counts(self.index.inverse(relation))
            values = np.argsort(-uses, kind="stable")[: min(COMMONEST, np.count_nonzero(uses))]
            zeros = np.zeros(len(asked), int)
            candidates = np.tile(values, len(asked))
            parts.append(
                Scored(
                    asked[:, 0],
                    asked[:, 1],
                    zeros,
                    zeros,
                    zeros + len(values),
                    candidates,
                    0 * candidates,
                    uses[candidates],
                )
            )
        return Scored.join(parts)

    def describe(self, triples: Array) -> Array:
        return self.index.roles[triples[:, 2], triples[:, 1] + self.index.relations // 2][:, None]
