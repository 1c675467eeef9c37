"""All witnesses of one model, asked together."""

import pkgutil
from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import torch

from kbc.data.facts import Array, split_by_relation
from kbc.data.index import Index
from kbc.evidence.candidates import Answers, Hearing
from kbc.evidence.complex_vectors import ComplExWitness
from kbc.evidence.embeddings import EmbeddingWitness
from kbc.evidence.witness import Memory, Witness
from kbc.runtime.kernels import Adjacency, kernel, span
from kbc.runtime.threads import in_threads
from kbc.settings import Settings

A = TypeVar("A", bound=Answers)

# Each is a module of this package and its class, so that a new witness takes one line.
_WITNESSES = (
    "embeddings:EmbeddingWitness",
    "complex_vectors:ComplExWitness",
    "paths:PathRules",
    "trait_rules:ValueRules",
    "trait_rules:NameRules",
    "name_overlap:NameOverlap",
    "neighbours:Neighbours",
    "structure:Structure",
)
ENSEMBLE: list[type[Witness]] = [pkgutil.resolve_name(f"kbc.evidence.{name}") for name in _WITNESSES]
BATCH = 768
LIMIT = 6e4  # of a feature, which half precision can hold


class Panel:
    def __init__(self, index: Index, settings: Settings, memories: Mapping[str, Memory] | None = None) -> None:
        self.index, self.settings = index, settings
        lone = ComplExWitness if settings.model == "complex" else EmbeddingWitness
        kinds = ENSEMBLE if settings.model == "ensemble" else [lone]
        self.witnesses = [kind(index, settings, dict((memories or {}).get(kind.name, {}))) for kind in kinds]

    @property
    def memories(self) -> dict[str, Memory]:
        return {witness.name: witness.memory for witness in self.witnesses}

    @property
    def features(self) -> list[tuple[str, str]]:
        return [(witness.name, feature) for witness in self.witnesses for feature in witness.features]

    def vector_coverage(self) -> float | None:
        """The share of the names' distinct units that the pre-trained vectors hold."""
        return next((memory["coverage"] for memory in self.memories.values() if memory.get("coverage")), None)

    def learn(self, fresh: Array | None = None) -> "Panel":
        for witness in self.witnesses:
            witness.learn(fresh)
        return self

    def facing(self, index: Index) -> "Panel":
        """The same learning, before another view of the graph."""
        return Panel(index, self.settings, self.memories)

    def hear(self, questions: Array, digest: Callable[[Hearing], A]) -> A:
        """Ask rows of (subject, relation), sorted by relation. Further columns name required candidates.

        Features are bulky, so `digest` reduces each batch as soon as it is heard.
        """
        groups = split_by_relation(questions)
        batches = [batch for group in groups for batch in np.array_split(group, -(-len(group) // BATCH))]
        if len(batches) > 1:
            self._hear(batches[0][:1])  # builds what the witnesses cache, which threads would each build again
        parts = in_threads("Asking the witnesses", lambda batch: digest(self._hear(batch)), batches)
        return type(parts[0]).join(parts)

    def _hear(self, questions: Array) -> Hearing:
        """Candidates are the nominees that are in the graph and are not answers yet."""
        relation = int(questions[0, 1])
        subjects = np.ascontiguousarray(questions[:, 0], np.int32)
        index = self.index
        testimonies = [witness.testify(relation, subjects) for witness in self.witnesses]
        nominees = np.hstack([testimony.nominees for testimony in testimonies])
        nominees[(index.degree[nominees] == 0) | ~index.may_join(subjects[:, None], relation, nominees)] = -1
        named = np.ascontiguousarray(questions[:, 2:], np.int32)
        candidates, nominated = _candidates(index.adjacency, relation, subjects, nominees.astype(np.int32), named)
        order = np.argsort(-candidates, axis=1)[:, : max(1, (candidates >= 0).sum(axis=1).max())]
        candidates, nominated = (np.take_along_axis(rows, order, axis=1) for rows in (candidates, nominated))
        features = np.concatenate([testimony.describe(candidates) for testimony in testimonies], axis=2)
        real = candidates >= 0
        context = self._context(relation, subjects)
        # Half precision halves an ensemble's bulk. A lone model's score needs all its digits.
        precision = torch.float16 if len(self.witnesses) > 1 else torch.float32
        features, top_two = (
            torch.from_numpy(values).to(precision).numpy() for values in _packed(features, real, nominated)
        )
        sizes = real.sum(axis=1)
        known_answers, degree = context[:, 1], context[:, 2]
        required = (candidates[:, :, None] == questions[:, None, 2:]).any(axis=2)[real]
        return Hearing(
            subjects,
            questions[:, 1],
            known_answers,
            degree,
            sizes,
            candidates[real],
            features,
            required,
            top_two,
            context,
        )

    def _context(self, relation: int, subjects: Array) -> Array:
        index = self.index
        counts = index.counts(relation)
        uses = index.counts(index.inverse(relation))
        columns = np.broadcast_arrays(
            relation,
            counts[subjects],
            index.degree[subjects],
            np.diff(index.roles.indptr)[subjects],
            counts.sum() / max(np.count_nonzero(counts), 1),
            uses.sum() / max(np.count_nonzero(uses), 1),
            index.novelty(relation),
        )
        return np.column_stack(columns).astype(np.float32)


@kernel
def _candidates(graph: Adjacency, relation: int, subjects: Array, nominees: Array, named: Array) -> tuple[Array, Array]:
    """Each question's distinct nominees that are not answers yet, then those named; and which are the former."""
    candidates = np.full((len(subjects), nominees.shape[1] + named.shape[1]), -1, np.int32)
    nominated = np.zeros(candidates.shape, np.bool_)
    seen = np.zeros(len(graph[0]) - 1, np.int32)
    for i, subject in enumerate(subjects):
        known, listed, n = 2 * i + 1, 2 * i + 2, 0
        low, high = span(graph, subject, relation)
        for edge in range(low, high):
            seen[graph[2][edge]] = known
        for entity in nominees[i]:
            if entity >= 0 and seen[entity] < known:
                candidates[i, n], nominated[i, n], seen[entity] = entity, True, listed
                n += 1
        for entity in named[i]:
            if entity >= 0 and seen[entity] < listed:
                candidates[i, n], seen[entity] = entity, listed
                n += 1
    return candidates, nominated


@kernel
def _packed(features: Array, real: Array, nominated: Array) -> tuple[Array, Array]:
    """Rows without the padding, and each question's two highest values. A named candidate does not count for those:
    it must not change how the others look."""
    rows = np.empty((real.sum(), features.shape[2]), np.float32)
    n = 0
    top = np.full((len(features), 2, features.shape[2]), -LIMIT, np.float32)
    for i in range(len(features)):
        for c in range(features.shape[1]):
            if real[i, c]:
                for j in range(features.shape[2]):
                    rows[n, j] = min(max(features[i, c, j], -LIMIT), LIMIT)
                for j in range(features.shape[2] if nominated[i, c] else 0):
                    top[i, 1, j] = max(top[i, 1, j], min(top[i, 0, j], rows[n, j]))
                    top[i, 0, j] = max(top[i, 0, j], rows[n, j])
                n += 1
    return rows, top
