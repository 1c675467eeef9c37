"""The one home of the final confidence.

    calibrated score x P(the answer is in the graph) x P(the relation applies)

The first factor is fitted on masks (`Calibration`). The others are estimated from each relation's real gaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbc.confidence.absence import AbsentShare, chance_absent
from kbc.confidence.calibration import Calibration
from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.curves import inputs_of
from kbc.confidence.veto import Veto, find_veto
from kbc.data.candidates import Scored
from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.schema import Schema
from kbc.ranking.pipeline import Pipeline
from kbc.runtime.memo import cached_method

FEWEST_ENTITIES = 15  # held out, to call confidences measured
SURVEYED = 1000  # real gaps from which a relation's share of absent answers is estimated
VETOED = 0.05  # what is left of a confidence where the relation does not seem to apply


def unless_quoted(factor: Array, quoted: Array) -> Array:
    """A text that states the answer settles the doubt about whether the graph has it, or the relation applies."""
    return factor + (1 - factor) * np.minimum(1, 2 * quoted)


class Objection(NamedTuple):
    row: int
    text: str


@dataclass(frozen=True, eq=False)
class Confidence:
    """For one whole graph. It also judges scores from a view of that graph, with more entities or fewer facts."""

    pipeline: Pipeline
    schema: Schema
    held_out: CalibrationSet
    calibration: Calibration

    @property
    def index(self) -> Index:
        return self.schema.index

    @cached_property
    def measured(self) -> bool:
        """False when the graph is too small to measure confidences on."""
        empty = self.held_out.empty_slot & (self.held_out.relations < len(self.index.facts.relations))
        return len(np.unique(self.held_out.subjects[empty])) >= FEWEST_ENTITIES

    def of_hidden_facts(self, scored: Scored) -> Array:
        """For questions that are like the graph's own facts, hidden: the relation applies, and its values are there."""
        return self._calibrated(scored, self._inputs(scored))

    def of_gaps(self, scored: Scored) -> Array:
        """For real gaps that are not vetoed."""
        inputs, question = self._inputs(scored), scored.question
        empty = scored.known == 0
        forwards = scored.relations < len(self.index.facts.relations)
        leading = (scored.places(scored.scores) == 0) & (empty & forwards)[question]
        asked, absent = question[leading], np.zeros(len(empty))
        shares = [self.absent_share(relation).given(best) for _, relation, best in scored.edges[leading].tolist()]
        ratios = self.calibration.absence.ratios(inputs[leading], scored.relations[asked], scored.degree[asked])
        absent[asked] = chance_absent(ratios, np.array(shares))
        applies = np.ones(len(empty))
        for relation in np.unique(scored.relations[asked]).tolist():
            own = empty & (scored.relations == relation)
            doubted = np.isin(scored.subjects[own], self._left_to_the_text(relation))
            applies[own] = np.where(doubted, VETOED, self.applies(relation))
        return self._calibrated(scored, inputs) * unless_quoted(((1 - absent) * applies)[question], scored.quoted)

    def after_objections(self, index: Index, triples: Array, confidence: Array) -> tuple[Array, list[Objection]]:
        """For triples that nobody screened, as `predict` and `explain` get them. `index` has all their entities."""
        confidence, objections = confidence.copy(), []
        for row, left, text in self._objections(index, triples):
            confidence[row] *= left
            objections.append(Objection(row, text))
        return confidence, objections

    @cached_method(8)
    def veto(self, relation: int) -> Veto:
        return find_veto(self.index, self.schema, relation)

    @cached_method(100_000)
    def applies(self, relation: int) -> float:
        """The chance that the relation applies to a gap that is not vetoed."""
        return self.veto(relation).applies

    def open_gaps(self, relation: int) -> Array:
        """The entities whose slot is empty, and that are not vetoed, or only until their text says otherwise."""
        may_apply = self.veto(relation).cause < 0
        may_apply[self._left_to_the_text(relation)] = True
        return np.flatnonzero(self.index.empty_slots(relation) & may_apply)

    @cached_method(100_000)
    def absent_share(self, relation: int) -> AbsentShare:
        index, absence = self.index, self.calibration.absence
        gaps = np.setdiff1d(self.open_gaps(relation), self._left_to_the_text(relation))
        subjects = np.sort(np.random.default_rng(0).permutation(gaps)[:SURVEYED])
        if not len(subjects):
            return AbsentShare(0, {})
        scored = self.pipeline.score_slots(relation, subjects)
        inputs, best = self._inputs(scored), scored.places(scored.scores) == 0
        asked = scored.question[best]
        ratios = absence.ratios(inputs[best], scored.relations[asked], scored.degree[asked])
        claimed = np.bincount(
            scored.candidates[best], (self._calibrated(scored, inputs) * (1 - scored.quoted))[best], index.facts.width
        )[: index.entities]
        return absence.share(relation, ratios, scored.degree, claimed, index.counts(index.inverse(relation)))

    @cached_property
    def labelled(self) -> CalibrationSet:
        """With rejections as wrong answers. Accepted proposals are never labels: the model chose them."""
        rejected = self.index.facts.rejected
        if not len(rejected):
            return self.held_out
        scored = self.pipeline.score(rejected)
        wrong = CalibrationSet.all_wrong(scored, self.schema.aliases)
        return self.held_out + wrong.where(scored.candidates == rejected[scored.question, 2])

    def recalibrated(self) -> Confidence:
        """Heeding the graph's rejections as they now are."""
        return replace(
            self, calibration=Calibration.fit(self.labelled, self.schema.single_valued, self.calibration.rate)
        )

    def _left_to_the_text(self, relation: int) -> Array:
        reader = self.pipeline.ensemble.reader
        if not (reader and reader.reads(relation)):
            return np.empty(0, int)
        return np.flatnonzero(self.veto(relation).unlike_holders & (self.index.texts.lengths > 0))

    def _inputs(self, scored: Scored) -> Array:
        return inputs_of(scored, self.schema.aliases.is_variant(scored))

    def _calibrated(self, scored: Scored, inputs: Array) -> Array:
        return self.calibration.confidence(
            inputs, scored.relations[scored.question], (scored.known == 0)[scored.question]
        )

    def _objections(self, index: Index, triples: Array) -> Iterator[tuple[int, float, str]]:
        """From the nodes' labels, and from the veto."""
        for relation in np.unique(triples[:, 1]).tolist():
            own = triples[:, 1] == relation
            veto = self.veto(relation) if index is self.index else find_veto(index, self.schema, relation)
            joinable = (triples[:, 2] >= index.entities) | index.may_join(
                triples[:, 0], relation, triples[:, 2].clip(max=index.entities - 1)
            )
            for row in np.flatnonzero(own & ~joinable).tolist():
                yield row, 0, index.why_not_joined(*triples[row].tolist())
            vetoed = (veto.cause[triples[:, 0]] >= 0) & ~np.isin(triples[:, 0], self._left_to_the_text(relation))
            for row in np.flatnonzero(own & vetoed).tolist():
                yield (
                    row,
                    VETOED,
                    f"{index.facts.relations[relation]} does not seem to apply: {veto.reason(triples[row, 0])}",
                )
