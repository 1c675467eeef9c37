"""All witnesses of one model, asked together."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np

from kbc.evidence.embeddings import ComplExWitness, EmbeddingWitness
from kbc.evidence.hearing import Answers, Hearing
from kbc.evidence.index import Index
from kbc.evidence.kernels import kernel
from kbc.evidence.name_overlap import NameOverlap
from kbc.evidence.neighbours import Neighbours
from kbc.evidence.paths import PathRules
from kbc.evidence.structure import Structure
from kbc.evidence.trait_rules import NameRules, ValueRules
from kbc.evidence.witness import Memory, Witness
from kbc.facts import Array, split_by_relation
from kbc.settings import Settings
from kbc.threads import in_threads

A = TypeVar("A", bound=Answers)

ENSEMBLE: list[type[Witness]] = [
    EmbeddingWitness,
    ComplExWitness,
    PathRules,
    ValueRules,
    NameRules,
    NameOverlap,
    Neighbours,
    Structure,
]
BATCH = 768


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
        # The first batch builds what the witnesses cache, which threads would each build again.
        parts = [digest(self._hear(batches[0]))]
        parts += in_threads("Asking the witnesses", lambda batch: digest(self._hear(batch)), batches[1:])
        return type(parts[0]).join(parts)

    def _hear(self, questions: Array) -> Hearing:
        """Candidates are the nominees that are in the graph and are not answers yet."""
        relation, subjects = int(questions[0, 1]), np.ascontiguousarray(questions[:, 0], np.int32)
        index = self.index
        testimonies = [witness.testify(relation, subjects) for witness in self.witnesses]
        nominees = np.hstack([testimony.nominees for testimony in testimonies])
        rows = np.arange(len(subjects))[:, None]
        asked, known = index.matrix(relation)[subjects].nonzero()
        is_known = np.isin(rows * index.entities + nominees, asked.astype(np.int64) * index.entities + known)
        nominees[is_known | (index.degree[nominees] == 0)] = -1
        candidates = _distinct(np.hstack([nominees, questions[:, 2:]]))
        features = np.concatenate([testimony.describe(candidates) for testimony in testimonies], axis=2)
        real, context = candidates >= 0, self._context(relation, subjects)
        features = features[real].clip(-6e4, 6e4)
        sizes = real.sum(axis=1)
        # A required candidate must not change how the others look.
        nominated = np.isin(rows * index.entities + candidates, (rows * index.entities + nominees)[nominees >= 0])
        top_two = _top_two(features[nominated[real]], (nominated & real).sum(axis=1))
        if len(self.witnesses) > 1:
            features, top_two = features.astype(np.float16), top_two.astype(np.float16)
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
        counts, uses = index.counts(relation), index.counts(index.inverse(relation))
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


def _distinct(entities: Array) -> Array:
    entities = np.sort(entities, axis=1)
    entities[:, 1:][entities[:, 1:] == entities[:, :-1]] = -1
    entities = np.sort(entities, axis=1)[:, ::-1]
    return np.ascontiguousarray(entities[:, : max(1, (entities >= 0).sum(axis=1).max())], np.int32)


@kernel
def _top_two(features: Array, sizes: Array) -> Array:
    top, row = np.full((len(sizes), 2, features.shape[1]), -6e4, np.float32), 0
    for i, size in enumerate(sizes):
        for _ in range(size):
            for j in range(features.shape[1]):
                top[i, 1, j] = max(top[i, 1, j], min(top[i, 0, j], features[row, j]))
                top[i, 0, j] = max(top[i, 0, j], features[row, j])
            row += 1
    return top
