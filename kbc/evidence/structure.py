"""How common an answer is, and how close it lies to the subject whatever the relations between them."""

from functools import cached_property

import numpy as np

from kbc.data.facts import Array
from kbc.evidence.diffusion import STEPS, cosines, diffused
from kbc.evidence.witness import Citation, Retrieval, Witness, blank_votes, from_votes
from kbc.runtime.kernels import Adjacency, kernel, sample, settle, slot, tally

RETRIEVED = 20
WALK = ("+two steps", "+three steps", "shared neighbours", "+rare shared neighbours")
TWO_STEPS, THREE_STEPS, SHARED, RARE_SHARED = range(len(WALK))
WALK_EDGES = 1500


class Structure(Witness):
    name = "frequency and proximity"
    features = (
        "+share",
        "uses",
        "degree",
        "roles",
        "uses by degree",
        "itself",
        "links",
        *WALK,
        *(f"+close after {steps} steps" for steps in STEPS),
    )

    @cached_property
    def vectors(self) -> Array:
        return diffused(self.index, self.settings.seed)

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        index = self.index
        uses = index.counts(index.inverse(relation))
        holders = len(index.holders(relation))
        answers = index.holders(index.inverse(relation))
        commonest = answers[np.argsort(-uses[answers], kind="stable")[:RETRIEVED]]
        ids, values = blank_votes(len(subjects), len(WALK))
        _walk(index.adjacency, relation, subjects, ids, values)
        walk = from_votes(ids, values, index.entities, RETRIEVED)
        roles = np.diff(index.roles.indptr)

        def describe(candidates: Array) -> Array:
            used, degree = uses[candidates], index.degree[candidates]
            itself = candidates == subjects[:, None]
            links = _links(index.adjacency, subjects, candidates)
            columns = [used / (holders + 1), used, degree, roles[candidates], used / (degree + 1), itself, links]
            counts = np.stack(columns, axis=2, dtype=np.float32)
            return np.concatenate(
                [counts, walk.describe(candidates), cosines(self.vectors, subjects, candidates)], axis=2
            )

        retrieved = np.hstack([np.tile(commonest, (len(subjects), 1)), walk.retrieved, subjects[:, None]])
        return Retrieval(retrieved, describe)

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        index = self.index
        right = len(index.answers(answer, index.inverse(relation)))
        total = len(index.holders(relation))
        name = index.facts.relations[relation]
        value = index.facts.names[answer]
        text = f"{right} of the {total} entities with any {name} have {value}"
        return [Citation(text, 0.5 * right / (total + 3), (), right, total)]


@kernel
def _walk(graph: Adjacency, relation: int, subjects: Array, ids: Array, values: Array) -> None:
    """The mass of a random walk after two and three steps."""
    starts, _, answers = graph
    scratch = tally(len(starts) - 1, values.shape[2])
    slot_of, entity_at, features = scratch
    for i, subject in enumerate(subjects):
        first = sample(starts[subject], starts[subject + 1], 200)
        for edge in first:
            middle = answers[edge]
            degree = starts[middle + 1] - starts[middle]
            rarity = 1 / np.log(1 + degree)
            for onward in sample(starts[middle], starts[middle + 1], WALK_EDGES // len(first)):
                if answers[onward] != subject:
                    row = features[slot(slot_of, entity_at, answers[onward])]
                    row[TWO_STEPS] += 1 / (len(first) * degree)
                    row[SHARED] += 1
                    row[RARE_SHARED] += rarity
        for n in range(1, entity_at[0] + 1):
            mass, middle = features[n, TWO_STEPS], entity_at[n]
            if mass * WALK_EDGES >= 1:
                edges = sample(starts[middle], starts[middle + 1], int(2 * mass * WALK_EDGES))
                for onward in edges:
                    features[slot(slot_of, entity_at, answers[onward]), THREE_STEPS] += mass / len(edges)
        settle(scratch, graph, subject, relation, ids[i], values[i])


@kernel
def _links(graph: Adjacency, subjects: Array, candidates: Array) -> Array:
    """How many facts join each subject to each of its candidates."""
    starts, _, answers = graph
    found, counts = np.zeros(candidates.shape, np.int32), np.zeros(len(starts), np.int32)  # the last takes padding
    for i, subject in enumerate(subjects):
        for edge in range(starts[subject], starts[subject + 1]):
            counts[answers[edge]] += 1
        for j, candidate in enumerate(candidates[i]):
            found[i, j] = counts[candidate]
        for edge in range(starts[subject], starts[subject + 1]):
            counts[answers[edge]] = 0
    return found
