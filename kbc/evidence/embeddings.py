"""An embedding model as a witness."""

import math
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from kbc.data.facts import Array
from kbc.evidence.witness import Citation, Retrieval, Witness
from kbc.models import ntn
from kbc.models.embedding import Embedding, Encoded
from kbc.settings import Settings

LONE_RETRIEVED = 200
EXCLUDED = -1e4  # a score
CELLS = 1 << 20  # scores held at once
TOGETHER = 16  # questions whose candidates are scored in one product
SCORED = 8000  # in a large graph: the answers that are ranked, and the entities among which neighbours are sought
NAMED = 1000  # the answers that NTN ranks by their names alone; rules find rarer ones better


class EmbeddingWitness(Witness):
    """NTN in the ensemble; or whichever model is asked alone."""

    name = "NTN"
    features: ClassVar[tuple[str, ...]] = ("+probability", "+score")
    cites_below = 0.01
    retrieved = 10
    fewest_facts = 20  # for a relation to have parameters of its own in the ensemble; each costs a step an epoch

    @property
    def alone(self) -> bool:
        return self.settings.model != "ensemble"

    def ranked(self, relation: int) -> Array:
        """The entities among which it looks for answers."""
        return self.index.pool(relation) if self.alone else self.commonest(relation, NAMED)

    def excluded(self, relation: int, subjects: Array) -> csr_array:
        """[B, entities]: what cannot be a new answer."""
        return self.index.matrix(relation)[subjects]

    def commonest(self, relation: int, count: int) -> Array:
        pool, uses = self.index.pool(relation), self.index.counts(self.index.inverse(relation))
        return np.sort(pool[np.argsort(-uses[pool], kind="stable")[: np.clip(np.count_nonzero(uses), 1, count)]])

    def model_settings(self) -> Settings:
        return self.settings if self.alone else replace(self.settings, model="ntn")

    def schedule(self) -> tuple[int, int]:
        """Epochs and dimension for this graph."""
        examples, fewest, most = (6e6, 15, 40) if self.alone else (1e5, 1, 6)
        examples /= 4 if self.settings.model == "single-layer" else 1  # its epochs cost that much more
        return int(np.clip(examples / len(self.index.edges), fewest, most)), ntn.DIMENSION

    @cached_property
    def embedding(self) -> Embedding:
        return self.embedding_of(self.index.names.tokens(self.model_settings()))

    def embedding_of(self, tokens: list[list[str]], encoded: Encoded | None = None) -> Embedding:
        vocabulary, weights = self.state.get("vocabulary", ()), self.state.get("weights")
        relations = int(self.rows.max()) + 1
        return Embedding(self.model_settings(), tokens, relations, vocabulary, weights, not self.alone, encoded)

    @cached_property
    def training_edges(self) -> Array:
        return self.index.edges

    @cached_property
    def rows(self) -> Array:
        """Each directed relation's parameters. Those that are too small to study share one set for each direction."""
        studied = self.index.studied & (self.alone | (self.index.sizes >= self.fewest_facts))
        shared = studied.sum() + (np.arange(len(studied)) >= len(studied) // 2)
        self.state.setdefault("rows", np.where(studied, studied.cumsum() - 1, shared).astype(np.int32))
        return self.state["rows"]

    def _renumbered(self, edges: Array) -> Array:
        return np.column_stack([edges[:, 0], self.rows[edges[:, 1]], edges[:, 2]])

    def fit(self, fresh: Array | None) -> None:
        edges, facts = self.training_edges, self.index.facts
        if fresh is not None:
            fresh = facts.both_ways(fresh)
            if not len(fresh := self._renumbered(fresh[facts.among(fresh, edges)])):
                return
        epochs, dimension = self.schedule()
        epochs = self.settings.epochs or math.ceil(epochs * self.settings.effort)
        self.embedding.fit(self._renumbered(edges), epochs if fresh is None else -(-epochs // 4), dimension, fresh)
        self.state.update(
            weights=self.embedding.weights, vocabulary=self.embedding.vocabulary, coverage=self.embedding.coverage
        )

    @cached_property
    def vectors(self) -> Tensor:
        scorer = self.embedding.scorer
        with torch.no_grad():
            return scorer.entities(scorer.tensor(np.arange(self.index.entities)))

    def _of(self, entities: Array) -> Tensor:
        return self.vectors.index_select(0, self.embedding.scorer.tensor(entities))

    @torch.no_grad()
    def _score(self, subjects: Tensor, relation: int, answers: Tensor) -> Tensor:
        scorer = self.embedding.scorer
        return scorer.score(subjects, scorer.tensor([int(self.rows[relation])]), answers)

    def score_edges(self, edges: Array) -> Array:
        scores = np.empty(len(edges))
        for relation in np.unique(edges[:, 1]).tolist():
            own = edges[:, 1] == relation
            pairs = self._score(self._of(edges[own, 0]), relation, self._of(edges[own, 2])[:, None])
            scores[own] = pairs[:, 0].cpu().numpy()
        return scores

    def _chunks(self, rows: int, columns: int) -> list[slice]:
        size = max(1, CELLS // max(1, columns * self.embedding.scorer.cost))
        return [slice(start, start + size) for start in range(0, rows, size)]

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        pool = self.ranked(relation)
        known = self.excluded(relation, subjects)[:, pool]
        answers, retrieved, totals = self._of(pool), [], []
        for chunk in self._chunks(len(subjects), len(pool)):
            scores = self._score(self._of(subjects[chunk]), relation, answers)
            scores[tuple(map(self.embedding.scorer.tensor, known[chunk].nonzero()))] = EXCLUDED
            best = scores.topk(min(LONE_RETRIEVED if self.alone else self.retrieved, len(pool)), sorted=False)
            retrieved.append(np.where((best.values > EXCLUDED).cpu().numpy(), pool[best.indices.cpu().numpy()], -1))
            totals.append(scores.logsumexp(1))
        total = torch.cat(totals)[:, None]
        return Retrieval(np.concatenate(retrieved), lambda ids: self._describe(relation, subjects, ids, total))

    def _describe(self, relation: int, subjects: Array, candidates: Array, total: Tensor) -> Array:
        scores = self._pair_scores(subjects, relation, candidates)
        return torch.stack([(scores - total).clamp(max=0).exp(), scores], dim=2).cpu().numpy()

    def _pair_scores(self, subjects: Array, relation: int, candidates: Array, backwards: bool = False) -> Tensor:
        """[B, C]. Padding is scored like the last entity, and dropped later."""
        scores = []
        for start in range(0, len(subjects), TOGETHER):
            own = self._of(subjects[start : start + TOGETHER])
            others, position = self._distinct(candidates[start : start + TOGETHER] % self.index.entities)
            if backwards:
                scores.append(self._score(others, self.index.inverse(relation), own).T.gather(1, position))
            elif self.alone:
                scores.append(self._score(own, relation, others[position]))
            else:
                scores.append(self._score(own, relation, others).gather(1, position))
        return torch.cat(scores)

    def _distinct(self, entities: Array) -> tuple[Tensor, Tensor]:
        """The vectors of the distinct entities, and each entity's position among them."""
        distinct, position = np.unique(entities, return_inverse=True)
        return self._of(distinct), self.embedding.scorer.tensor(position.reshape(entities.shape))

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        values = np.union1d(self.index.holders(self.index.inverse(relation)), [answer])
        scores = self._score(self._of(np.array([subject])), relation, self._of(values))[0].cpu().numpy()
        rank = 1 + int((scores > scores[np.searchsorted(values, answer)]).sum())
        model = self.settings.model if self.alone else self.name
        text = f"{model} ranks {self.index.facts.names[answer]} number {rank} of {len(values)} values"
        return [Citation(text, self.cites_below / rank)]
