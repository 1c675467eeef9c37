"""Votes of the nearest entities that have the relation: 荔枝巢蛾 for 荔枝异形小卷蛾."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, hstack

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.traits import rows_of
from kbc.evidence.witness import Citation, Retrieval, Witness, blank_votes, from_votes
from kbc.runtime.kernels import Adjacency, Rows, kernel, sample, settle, slot, span, strongest, tally
from kbc.runtime.memo import cached_method

NEIGHBOURS = 20
RETRIEVED = 15
VOTES = ("+share", "+nearest", "+close share")
SHARE, NEAREST, CLOSE_SHARE = range(len(VOTES))

Search = Callable[[Array], tuple[Array, Array]]  # subjects -> the most similar other entities, and their cosines


class Neighbours(Witness):
    name = "neighbours"
    features = VOTES
    cites_below = 0.5

    @cached_property
    def profiles(self) -> csr_array:
        """Names and facts count half each."""
        return hstack([self.index.names.traits.weighted, self.index.traits.weighted], format="csr") * np.float32(
            0.5**0.5
        )

    @cached_method(8)
    def _search(self, relation: int) -> Search:
        return search_among(self.profiles, self.index.holders(relation), NEIGHBOURS)

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        return votes_of(self.index, relation, subjects, *self._search(relation)(subjects))

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        nearest = self._search(relation)(np.array([subject], np.int32))
        return cite_voters(self.index, relation, answer, *nearest, "nearest entities")


def cite_voters(index: Index, relation: int, answer: int, ids: Array, cosines: Array, who: str) -> list[Citation]:
    """From one subject's neighbours."""
    voters = [int(entity) for entity in ids[0, np.argsort(-cosines[0], kind="stable")] if entity >= 0]
    agreeing = [entity for entity in voters if answer in index.answers(entity, relation)]
    if not agreeing:
        return []
    names = ", ".join(index.facts.names[entity] for entity in agreeing[:3])
    value = f"{index.facts.relations[relation]} = {index.facts.names[answer]}"
    text = f"{len(agreeing)} of the {len(voters)} {who} have {value}, such as {names}"
    facts = tuple(index.fact(entity, relation, answer) for entity in agreeing[:3])
    return [Citation(text, 0.8 * len(agreeing) / (len(voters) + 3), facts, len(agreeing), len(voters))]


def search_among(profiles: csr_array, among: Array, count: int) -> Search:
    postings = profiles[among].T.tocsr()
    asked, posted = rows_of(profiles), rows_of(postings)

    def nearest(subjects: Array) -> tuple[Array, Array]:
        return _nearest(subjects, asked, profiles.data, posted, postings.data, among, count)

    return nearest


def votes_of(index: Index, relation: int, subjects: Array, neighbours: Array, cosines: Array) -> Retrieval:
    ids, values = blank_votes(len(subjects), len(VOTES))
    _vote(index.adjacency, relation, subjects, neighbours, cosines, ids, values)
    return from_votes(ids, values, index.entities, RETRIEVED)


@kernel
def _nearest(
    subjects: Array, asked: Rows, weights: Array, postings: Rows, posted: Array, among: Array, count: int
) -> tuple[Array, Array]:
    ids = np.full((len(subjects), count), -1, np.int32)
    cosines = np.zeros((len(subjects), count), np.float32)
    sums = np.zeros(len(among), np.float32)
    touched = np.empty(len(among), np.int32)
    for i in range(len(subjects)):
        n = 0
        for j in range(asked[0][subjects[i]], asked[0][subjects[i] + 1]):
            trait = asked[1][j]
            for cell in sample(postings[0][trait], postings[0][trait + 1], 2000):
                other = postings[1][cell]
                if among[other] != subjects[i]:
                    if sums[other] == 0:
                        touched[n] = other
                        n += 1
                    sums[other] += weights[j] * posted[cell]
        found = np.empty(n, np.float32)
        for j in range(n):
            found[j], sums[touched[j]] = sums[touched[j]], 0
        for rank, j in enumerate(strongest(found, count)):
            ids[i, rank], cosines[i, rank] = among[touched[j]], found[j]
    return ids, cosines


@kernel
def _vote(
    graph: Adjacency, relation: int, subjects: Array, neighbours: Array, cosines: Array, ids: Array, values: Array
) -> None:
    scratch = tally(len(graph[0]) - 1, values.shape[2])
    slot_of, entity_at, features = scratch
    for i in range(len(subjects)):
        total, close_total = 0.1, 1e-12
        for cosine in cosines[i]:
            total, close_total = total + cosine, close_total + cosine**6
        for j, neighbour in enumerate(neighbours[i]):
            if neighbour < 0:
                continue
            low, high = span(graph, neighbour, relation)
            for edge in sample(low, high, 200):
                row = features[slot(slot_of, entity_at, graph[2][edge])]
                row[SHARE] += cosines[i, j] / total
                row[NEAREST] = max(row[NEAREST], cosines[i, j])
                row[CLOSE_SHARE] += cosines[i, j] ** 6 / close_total
        settle(scratch, graph, subjects[i], relation, ids[i], values[i])
