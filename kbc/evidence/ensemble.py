"""All witnesses of one model, asked together."""

import pkgutil
from collections.abc import Callable, Mapping

import numpy as np
import torch

from kbc.data.candidates import CandidateFeatures, Candidates
from kbc.data.facts import NEW_VALUES, Array, positions, split_by_relation
from kbc.data.index import Index
from kbc.evidence.complex_vectors import ComplExWitness
from kbc.evidence.embeddings import EmbeddingWitness
from kbc.evidence.reader.witness import SpanReader
from kbc.evidence.text_vectors import TextNTNWitness
from kbc.evidence.witness import Retrieval, State, Witness
from kbc.runtime.kernels import Adjacency, kernel, span
from kbc.runtime.threads import in_threads
from kbc.settings import Settings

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
    "differences:Differences",
    "forest:Forest",
    "stored_vectors:StoredVectors",
    "text_vectors:TextNTNWitness",
    "trait_rules:TextRules",
    "mentions:MentionWitness",
    "reader.witness:SpanReader",
)
ENSEMBLE: list[type[Witness]] = [pkgutil.resolve_name(f"kbc.evidence.{name}") for name in _WITNESSES]
QUOTED = (SpanReader.name, "+probability")
BATCH = 768
LIMIT = 6e4  # of a feature, which half precision can hold


class Ensemble:
    def __init__(self, index: Index, settings: Settings, states: Mapping[str, State] | None = None) -> None:
        """The witnesses are those that `states` names; or else all that this graph can use."""
        self.index, self.settings = index, settings
        kinds = [kind for kind in _kinds(settings) if (kind.name in states if states else kind.suits(index, settings))]
        if settings.model != "ensemble":
            kinds = kinds[:1] or _kinds(settings)[-1:]
        self.witnesses = [kind(index, settings, dict((states or {}).get(kind.name, {}))) for kind in kinds]

    @property
    def names(self) -> list[str]:
        return [witness.name for witness in self.witnesses]

    @property
    def states(self) -> dict[str, State]:
        return {witness.name: witness.state for witness in self.witnesses}

    @property
    def features(self) -> list[tuple[str, str]]:
        return [(witness.name, feature) for witness in self.witnesses for feature in witness.features]

    @property
    def reader(self) -> SpanReader | None:
        return next((witness for witness in self.witnesses if isinstance(witness, SpanReader)), None)

    def vector_coverage(self) -> float | None:
        """The share of the names' distinct units that the pre-trained vectors hold."""
        return next((state["coverage"] for state in self.states.values() if state.get("coverage")), None)

    def fit(self, fresh: Array | None = None) -> Ensemble:
        for witness in self.witnesses:
            witness.fit(fresh)
        return self

    def with_index(self, index: Index) -> Ensemble:
        """Reuse the fitted state with another index."""
        return Ensemble(index, self.settings, self.states)

    def unfitted(self, index: Index) -> Ensemble:
        """The same witnesses, yet to be fitted to another index."""
        return Ensemble(index, self.settings, {name: {} for name in self.names})

    def __reduce__(self) -> tuple[object, ...]:
        return Ensemble, (self.index, self.settings, self.states)

    def featurise[A: Candidates](
        self, questions: Array, digest: Callable[[CandidateFeatures], A], ignored: Array | None = None
    ) -> A:
        """Ask rows of (subject, relation), sorted by relation. Further columns name required candidates.

        Features are bulky, so `digest` reduces each batch at once. The `ignored` directed edges are never candidates.
        """
        groups = split_by_relation(questions)
        batches = [batch for group in groups for batch in np.array_split(group, -(-len(group) // BATCH))]
        if len(batches) == 1:
            return digest(self._featurise(batches[0], ignored))
        self._featurise(batches[0][:1], None)  # builds what the witnesses cache, which threads would each build again
        parts = in_threads("Asking the witnesses", lambda batch: digest(self._featurise(batch, ignored)), batches)
        return type(parts[0]).join(parts)

    def _featurise(self, questions: Array, ignored: Array | None) -> CandidateFeatures:
        """Candidates are the retrieved entities that are in the graph and are not answers yet."""
        relation = int(questions[0, 1])
        subjects = np.ascontiguousarray(questions[:, 0], np.int32)
        index = self.index
        retrievals = [witness.retrieve(relation, subjects) for witness in self.witnesses]
        pairs = list(zip(self.witnesses, retrievals, strict=True))
        retrieved = np.hstack([self._admitted(relation, subjects, *pair) for pair in pairs])
        if ignored is not None and len(ignored := ignored[ignored[:, 1] == relation]):
            asked = (subjects.astype(np.int64)[:, None] << 32) + retrieved
            retrieved[positions((ignored[:, 0].astype(np.int64) << 32) + ignored[:, 2])(asked) >= 0] = -1
        named = np.ascontiguousarray(questions[:, 2:], np.int32)
        candidates, is_retrieved = _candidates(index.adjacency, relation, subjects, retrieved.astype(np.int32), named)
        order = np.argsort(-candidates, axis=1)[:, : max(1, (candidates >= 0).sum(axis=1).max())]
        candidates, is_retrieved = (np.take_along_axis(rows, order, axis=1) for rows in (candidates, is_retrieved))
        # A value that a mask hid has an id and a name, and a new one has neither. Both must look alike.
        outside = (candidates >= index.entities) | (is_retrieved & ~index.present.take(candidates, mode="clip"))
        inside = np.where(outside, -1, candidates)
        features = np.concatenate(
            [own.describe(candidates if witness.finds_new_values else inside) for witness, own in pairs], axis=2
        )
        if outside.any():
            features[outside] *= [witness.finds_new_values for witness in self.witnesses for _ in witness.features]
        real = candidates >= 0
        known, degree = index.counts(relation)[subjects], index.degree[subjects]
        # Half precision halves an ensemble's bulk. A lone model's score needs all its digits.
        precision = torch.float16 if len(self.witnesses) > 1 else torch.float32
        features, top_two = (
            torch.from_numpy(values).to(precision).numpy() for values in _packed(features, real, is_retrieved)
        )
        required = (candidates[:, :, None] == questions[:, None, 2:]).any(axis=2)[real]
        asked = (subjects, questions[:, 1], known, degree, real.sum(axis=1))
        quoted = features[:, self.features.index(QUOTED)] if self.reader else np.zeros(len(features))
        return CandidateFeatures(
            *asked,
            candidates[real],
            quoted.astype(np.float32),
            features,
            required,
            top_two,
            self._context(relation, subjects),
        )

    def _admitted(self, relation: int, subjects: Array, witness: Witness, retrieval: Retrieval) -> Array:
        """What it retrieved, without the entities that are not in the graph or whose labels cannot fit."""
        index, retrieved = self.index, retrieval.retrieved
        nodes = retrieved.clip(max=index.entities - 1)
        present = index.present[nodes] & (retrieved < index.entities)
        admitted = np.where(present, index.may_join(subjects[:, None], relation, nodes), witness.finds_new_values)
        return np.where(admitted, retrieved, -1)

    def _context(self, relation: int, subjects: Array) -> Array:
        index = self.index
        counts = index.counts(relation)
        uses = index.counts(index.inverse(relation))
        columns = {
            "empty slot": counts[subjects] == 0,
            "known answers": counts[subjects],
            "no facts": index.degree[subjects] == 0,
            "degree": index.degree[subjects],
            "relations": np.diff(index.roles.indptr)[subjects],
            "text": index.texts.lengths[subjects],
            "backwards": relation >= index.relations // 2,
            "answers a subject": counts.sum() / max(np.count_nonzero(counts), 1),
            "subjects an answer": uses.sum() / max(np.count_nonzero(uses), 1),
            "one-off answers": index.novelty(relation),
        }
        return np.column_stack(np.broadcast_arrays(*columns.values())).astype(np.float32)


def _kinds(settings: Settings) -> list[type[Witness]]:
    """For a lone model, the best first."""
    match settings.model:
        case "ensemble":
            return ENSEMBLE
        case "complex":
            return [ComplExWitness]
        case "ntn" if not settings.vectors:
            return [TextNTNWitness, EmbeddingWitness]
    return [EmbeddingWitness]


@kernel
def _candidates(
    graph: Adjacency, relation: int, subjects: Array, retrieved: Array, named: Array
) -> tuple[Array, Array]:
    """Each question's distinct new answers, retrieved and then named; and which of them were retrieved."""
    candidates = np.full((len(subjects), retrieved.shape[1] + named.shape[1]), -1, np.int32)
    is_retrieved = np.zeros(candidates.shape, np.bool_)
    seen = np.zeros(len(graph[0]) - 1 + NEW_VALUES, np.int32)
    for i, subject in enumerate(subjects):
        known, listed, n = 2 * i + 1, 2 * i + 2, 0
        low, high = span(graph, subject, relation)
        for edge in range(low, high):
            seen[graph[2][edge]] = known
        for entity in retrieved[i]:
            if entity >= 0 and seen[entity] < known:
                candidates[i, n], is_retrieved[i, n], seen[entity] = entity, True, listed
                n += 1
        for entity in named[i]:
            if entity >= 0 and seen[entity] < listed:
                candidates[i, n], seen[entity] = entity, listed
                n += 1
    return candidates, is_retrieved


@kernel
def _packed(features: Array, real: Array, is_retrieved: Array) -> tuple[Array, Array]:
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
                for j in range(features.shape[2] if is_retrieved[i, c] else 0):
                    top[i, 1, j] = max(top[i, 1, j], min(top[i, 0, j], rows[n, j]))
                    top[i, 0, j] = max(top[i, 0, j], rows[n, j])
                n += 1
    return rows, top
