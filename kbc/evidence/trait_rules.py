"""Rules from one trait to one answer: 纲 = 昆虫纲 => 门 = 节肢动物门; name ends in 蛾 => 目 = 鳞翅目.

They are counted when asked, for the traits of the subjects at hand, so there is nothing to fit or refresh.
Only entities that have the relation are counted: how many lack it would tell a masked value from a really absent one.
"""

from abc import abstractmethod

import numpy as np
from scipy.sparse import csr_array
from scipy.special import bdtrc

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.traits import KINDS, Traits, rows_of, sampled_rows
from kbc.evidence.witness import Citation, Retrieval, Witness, blank_votes, from_votes
from kbc.runtime.kernels import Adjacency, Rows, keep_two_best, kernel, quick_log2, sample, settle, slot, span, tally
from kbc.runtime.memo import cached_method
from kbc.settings import Settings

UNSEEN = 3  # confidence = right / (cases + UNSEEN)
RETRIEVED = 25
MOST_ANSWERS = 100
SURPRISING = 0.01  # expected coincidences, below which a name rule is taken to be none
BY_CHANCE = 0.2  # what is left of another's strength as a reason
COUNTED = ("+best", "+second", "+sum", "cases", "+lift", "unopposed", "+kind 1", "+kind 2", "+kind 3")
BEST, SECOND, SUM, CASES, LIFT, UNOPPOSED, CHAINS, *_ = range(len(COUNTED))
REVERSED = ("+best reversed", "+sum reversed", "+best fit", "+mean fit")
BEST_REVERSED, SUM_REVERSED, BEST_FIT, MEAN_FIT = range(len(REVERSED))


class TraitRules(Witness):
    features = (*COUNTED, *REVERSED)

    @property
    @abstractmethod
    def traits(self) -> Traits: ...

    @cached_method(4)
    def _tables(self, relation: int) -> tuple[csr_array, csr_array, Array]:
        """[traits, holders], [holders, answers], and how many of the relation's values have each trait."""
        index = self.index
        shared = self.traits.shared
        holders = self.index.holders(relation)
        in_range = np.bincount(shared[index.holders(index.inverse(relation))].indices, minlength=shared.shape[1])
        return shared[holders].T.tocsr(), sampled_rows(index.matrix(relation)[holders], MOST_ANSWERS), in_range

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        index, shared = self.index, self.traits.shared
        holders = index.holders(relation)
        by_trait, answers, in_range = self._tables(relation)
        asked = shared[subjects]
        needed, local = np.unique(asked.indices, return_inverse=True)
        of_holders = by_trait[needed]
        table = of_holders @ answers
        # A subject is no evidence about itself.
        owner = np.repeat(np.arange(len(subjects)), np.diff(asked.indptr))
        cases = np.diff(of_holders.indptr)[local] - (index.counts(relation)[subjects] > 0)[owner]
        order = np.lexsort((-cases, owner))
        uses = index.counts(index.inverse(relation))
        ids, values = blank_votes(len(subjects), len(COUNTED))
        _apply(
            index.adjacency, relation, subjects,
            (asked.indptr.astype(np.int64), local[order].astype(np.int32)), cases[order], self.traits.kinds[needed],
            rows_of(table), table.data, uses / max(len(holders), 1), ids, values,
        )  # fmt: skip
        votes = from_votes(ids, values, index.entities, RETRIEVED)

        def describe(candidates: Array) -> Array:
            backwards = _from_answers(
                index.adjacency, relation, subjects, candidates, rows_of(shared), self.traits.frequency, in_range, uses
            )
            return np.concatenate([votes.describe(candidates), backwards], axis=2)

        return Retrieval(votes.retrieved, describe)

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        """The best rule, counted over the whole graph with nothing sampled."""
        index, own = self.index, self.traits.of(subject)
        traits, owners = self._traits_of_agreeing(relation, answer)
        first = traits.searchsorted(own)
        stored = index.answers(subject, relation)
        right = traits.searchsorted(own, "right") - first - (answer in stored)
        total = self._holders_by_trait(relation)[own] - (len(stored) > 0)
        if not right.any():
            return []
        share = len(index.answers(answer, index.inverse(relation))) / len(index.holders(relation))
        strength = self._strength(right, total, share)
        best = int(np.argmax(strength))
        n, of = int(right[best]), int(total[best])
        example = int(owners[first[best] + (owners[first[best]] == subject)])
        name = index.facts.relations[relation]
        value = index.facts.names[answer]
        text = f"{n} of {of} entities {self.traits.phrase(own[best])} and whose {name} is known have {value}"
        return [Citation(text, float(strength[best]), (index.fact(example, relation, answer),), n, of)]

    def _strength(self, right: Array, total: Array, share: float) -> Array:
        """Of each of a subject's rules as a reason, where `share` of all subjects have the answer."""
        return right / (total + UNSEEN)

    @cached_method(4)
    def _holders_by_trait(self, relation: int) -> Array:
        return np.bincount(self.traits.matrix[self.index.holders(relation)].indices, minlength=len(self.traits.kinds))

    @cached_method(64)
    def _traits_of_agreeing(self, relation: int, answer: int) -> tuple[Array, Array]:
        """Every trait of the subjects that have this answer, sorted, and whose it is."""
        subjects = self.index.answers(answer, self.index.inverse(relation))
        matrix = self.traits.matrix
        starts = matrix.indptr[subjects]
        lengths = matrix.indptr[subjects + 1] - starts
        traits = matrix.indices[np.repeat(starts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())]
        order = np.argsort(traits, kind="stable")
        return traits[order], np.repeat(subjects, lengths)[order]


class ValueRules(TraitRules):
    name = "value rules"

    @property
    def traits(self) -> Traits:
        return self.index.traits


class NameRules(TraitRules):
    name = "name rules"

    @property
    def traits(self) -> Traits:
        return self.index.names.traits

    def _strength(self, right: Array, total: Array, share: float) -> Array:
        """A name has dozens of pieces, so some fit by chance: both people called Nat died in Los Angeles."""
        coincidences = np.count_nonzero(total) * bdtrc(right - 1, total, share)
        return super()._strength(right, total, share) * np.where(coincidences < SURPRISING, 1, BY_CHANCE)


class TextRules(NameRules):
    """The text has 香港 => 对白语言 = 粤语."""

    name = "text rules"

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return index.texts.usable

    def prepare(self) -> None:
        _ = self.traits.shared

    @property
    def traits(self) -> Traits:
        return self.index.texts.traits


@kernel
def _apply(
    graph: Adjacency, relation: int, subjects: Array, asked: Rows, cases: Array, kinds: Array,
    table: Rows, rights: Array, prior: Array, ids: Array, values: Array,
) -> None:  # fmt: skip
    """Each subject's traits come commonest first."""
    scratch = tally(len(prior), values.shape[2])
    slot_of, entity_at, features = scratch
    for i in range(len(subjects)):
        first, last = asked[0][i], asked[0][i + 1]
        # Within a kind, each trait smooths the next rarer one: 蛾 backs 卷蛾, which backs 小卷蛾.
        weights, left = np.zeros(last - first), np.ones(KINDS)
        for j in range(last - 1, first - 1, -1):
            kind = kinds[asked[1][j]]
            weights[j - first] = left[kind] / (cases[j] + 1)
            left[kind] /= cases[j] + 1
        for j in range(first, last):
            trait = asked[1][j]
            if cases[j] <= 0:
                continue
            for cell in sample(table[0][trait], table[0][trait + 1], 4096):
                answer, right = table[1][cell], rights[cell]
                row = features[slot(slot_of, entity_at, answer)]
                confidence = right / (cases[j] + UNSEEN)
                if confidence > row[BEST]:
                    row[CASES] = cases[j]
                keep_two_best(row, confidence)
                row[SUM] += confidence
                row[LIFT] += quick_log2(np.float32(1 + right / (10 * prior[answer])))
                row[CHAINS + kinds[trait]] += weights[j - first] * right
                if row[UNOPPOSED] == j - first:
                    row[UNOPPOSED] += 1
        for n in range(1, entity_at[0] + 1):
            # How often the answer was due, but never came, with the commonest trait that excludes it.
            j = first + int(features[n, UNOPPOSED])
            features[n, UNOPPOSED] = 1 / (1 + cases[j] * prior[entity_at[n]]) if j < last else 1
            features[n, LIFT] /= last - first
        settle(scratch, graph, subjects[i], relation, ids[i], values[i])


@kernel
def _from_answers(
    graph: Adjacency, relation: int, subjects: Array, candidates: Array,
    traits: Rows, frequency: Array, in_range: Array, uses: Array,
) -> Array:  # fmt: skip
    """How far a candidate shares traits with the subject's known answers, and with all of the relation's."""
    found = np.zeros((*candidates.shape, len(REVERSED)), np.float32)
    starts, columns = traits
    known = np.zeros(len(frequency), np.float32)
    for i in range(len(subjects)):
        low, high = span(graph, subjects[i], relation)
        for edge in sample(low, high, 500):
            for cell in range(starts[graph[2][edge]], starts[graph[2][edge] + 1]):
                known[columns[cell]] += 1
        for j, candidate in enumerate(candidates[i]):
            if candidate < 0:
                continue
            row, itself = found[i, j], uses[candidate] > 0
            for cell in range(starts[candidate], starts[candidate + 1]):
                trait = columns[cell]
                others = in_range[trait] - itself
                confidence = known[trait] / (others + UNSEEN)
                fit = others / (frequency[trait] + 1)
                row[BEST_REVERSED], row[SUM_REVERSED] = (
                    max(row[BEST_REVERSED], confidence),
                    row[SUM_REVERSED] + confidence,
                )
                row[BEST_FIT], row[MEAN_FIT] = max(row[BEST_FIT], fit), row[MEAN_FIT] + fit
            row[MEAN_FIT] /= max(1, starts[candidate + 1] - starts[candidate])
        for edge in sample(low, high, 500):
            for cell in range(starts[graph[2][edge]], starts[graph[2][edge] + 1]):
                known[columns[cell]] = 0
    return found
