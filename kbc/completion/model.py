"""The one pipeline: witnesses, a ranker over them, and calibrated confidences."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbc.confidence.absence import AbsentShare, chance_absent
from kbc.confidence.calibration import Calibration
from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.curves import inputs_of
from kbc.confidence.veto import Veto, find_veto
from kbc.data.facts import Array, Facts
from kbc.data.index import Index
from kbc.data.schema import Schema
from kbc.evidence.candidates import CandidateFeatures, Scored
from kbc.evidence.ensemble import Ensemble
from kbc.ranking.ranker import Ranker, Truth
from kbc.ranking.training_set import draw_training_set
from kbc.runtime import distributed, progress
from kbc.runtime.memo import cached_method
from kbc.settings import Settings

MOST_DRIFT = 0.1  # share of facts changed since the last full fit, past which a refresh will not do
FEWEST_ENTITIES = 15  # held out, to call confidences measured
SURVEYED = 1000  # real gaps from which a relation's share of absent answers is estimated


@dataclass(frozen=True, eq=False)
class Model:
    ensemble: Ensemble
    schema: Schema
    ranker: Ranker
    held_out: CalibrationSet
    calibration: Calibration
    drift: float = 0.0
    whole: "Model | None" = None  # what this one is a view of, with other entities or fewer facts

    @classmethod
    def fit(cls, facts: Facts, settings: Settings, given: Array | None = None) -> "Model":
        """`given` are true triples outside the graph, such as a validation set. They reach no witness."""
        ensemble, training = draw_training_set(facts, settings, given)
        ranker, featurised = Ranker(ensemble.features), training.featurised
        right = training.is_right(featurised.question, featurised.candidates)
        scores = ranker.fit(featurised, Truth(right, training.hidden, training.given), settings)
        with progress.stage("Fitting 4/4: calibrating"):
            schema = Schema(ensemble.index)
            held_out = CalibrationSet.of_training(training, featurised.scored(scores), schema.aliases)
            calibration = distributed.once(lambda: Calibration.fit(held_out, schema.single_valued, training.rate))
            model = cls(ensemble, schema, ranker, held_out, calibration)
            return model._heeding_rejections() if len(facts.rejected) else model

    def refreshed(self, facts: Facts) -> "Model | None":
        """Brought up to date with slightly different facts; None if they differ too much."""
        old = self.facts
        if facts.relations != old.relations:
            return None
        fresh = facts.triples[~facts.among(facts.triples, facts.translate(old.triples, old.keys, old.relations))]
        drift = self.drift + (2 * len(fresh) + len(old.triples) - len(facts.triples)) / len(old.triples)
        if drift > MOST_DRIFT:
            return None
        index = Index(facts)
        model = replace(self, ensemble=self.ensemble.with_index(index).fit(fresh), schema=Schema(index), drift=drift)
        return model._heeding_rejections() if len(facts.rejected) or len(old.rejected) else model

    def applied_to(self, facts: Facts) -> "Model":
        """For another part of the same graph: new witnesses, weighed and calibrated like these."""
        ensemble = Ensemble(Index(facts), self.ensemble.settings).fit()
        model = Model(ensemble, Schema(ensemble.index), self.ranker, self.held_out, self.calibration)
        return model._heeding_rejections() if len(facts.rejected) else model

    def with_ensemble(self, ensemble: Ensemble) -> "Model":
        return replace(self, ensemble=ensemble, whole=self.whole or self)

    @property
    def facts(self) -> Facts:
        return self.ensemble.index.facts

    @cached_property
    def calibrated(self) -> bool:
        held_out = self.held_out.empty_slot & (self.held_out.relations < len(self.facts.relations))
        return len(np.unique(self.held_out.subjects[held_out])) >= FEWEST_ENTITIES

    def ask(self, questions: Array, given: bool = False) -> Scored:
        """See `Ensemble.featurise` for the rows and `Truth` for `given`. Answers keep the questions' order."""
        order = np.argsort(questions[:, 1], kind="stable")

        def digest(featurised: CandidateFeatures) -> Scored:
            return featurised.scored(self.ranker.score(featurised, given))

        return self.schema.aliases.pooled(
            self.ensemble.featurise(questions[order], digest).reordered(np.argsort(order))
        )

    def confidence(self, scored: Scored, real_gaps: bool = True) -> Array:
        """Without `real_gaps`, the questions are taken to be like the graph's own facts, hidden."""
        inputs = inputs_of(scored, self.schema.aliases.is_variant(scored))
        question = scored.question
        empty = scored.known == 0
        confidence = self.calibration.confidence(inputs, scored.relations[question], empty[question])
        if not real_gaps:
            return confidence
        forwards = scored.relations < len(self.facts.relations)
        leading = (scored.places(scored.scores) == 0) & (empty & forwards)[question]
        asked, absent = question[leading], np.zeros(len(empty))
        shares = [self.absent_share(relation).given(best) for _, relation, best in scored.edges[leading].tolist()]
        ratios = self.calibration.absence.ratios(inputs[leading], scored.relations[asked], scored.degree[asked])
        absent[asked] = chance_absent(ratios, np.array(shares))
        applies = np.ones(len(empty))
        for relation in np.unique(scored.relations[asked]).tolist():
            applies[empty & (scored.relations == relation)] = self.applies(relation)
        return confidence * ((1 - absent) * applies)[question]

    @cached_method(8)
    def veto(self, relation: int) -> Veto:
        return find_veto(self.ensemble.index, self.schema, relation)

    @cached_method(100_000)
    def applies(self, relation: int) -> float:
        """The chance that the relation applies to a gap that is not vetoed."""
        return self.whole.applies(relation) if self.whole else self.veto(relation).applies

    def gaps(self, relation: int) -> tuple[Array, Array]:
        """For each entity: whether its slot is empty, and whether the relation may apply to it."""
        index = self.ensemble.index
        filled = np.concatenate([self.facts.bulk, self.facts.elsewhere])
        empty = (index.counts(relation) == 0) & (index.degree > 0)
        empty[filled[filled[:, 1] == relation, 0]] = empty[self.facts.foreign] = False
        return empty, self.veto(relation).cause < 0

    @cached_method(100_000)
    def absent_share(self, relation: int) -> AbsentShare:
        return self.whole.absent_share(relation) if self.whole else self._survey(relation)

    @cached_property
    def all_held_out(self) -> CalibrationSet:
        """With rejections as wrong answers. Accepted proposals are never labels: the model chose them."""
        rejected = self.facts.rejected
        if not len(rejected):
            return self.held_out
        scored = self.ask(rejected)
        wrong = CalibrationSet.all_wrong(scored, self.schema.aliases)
        return self.held_out + wrong.where(scored.candidates == rejected[scored.question, 2])

    def _heeding_rejections(self) -> "Model":
        held_out, rate = self.all_held_out, self.calibration.rate
        calibration = distributed.once(lambda: Calibration.fit(held_out, self.schema.single_valued, rate))
        return replace(self, calibration=calibration)

    def _survey(self, relation: int) -> AbsentShare:
        index = self.ensemble.index
        subjects = np.flatnonzero(np.logical_and(*self.gaps(relation)))
        subjects = np.sort(np.random.default_rng(0).permutation(subjects)[:SURVEYED])
        if not len(subjects):
            return AbsentShare(0, {})
        scored = self.ask(np.column_stack([subjects, np.full(len(subjects), relation)]))
        best = scored.places(scored.scores) == 0
        absence = self.calibration.absence
        inputs = inputs_of(scored, self.schema.aliases.is_variant(scored))[best]
        asked = scored.question[best]
        ratios = absence.ratios(inputs, scored.relations[asked], scored.degree[asked])
        claimed = np.bincount(scored.candidates[best], self.confidence(scored, real_gaps=False)[best], index.entities)
        return absence.share(relation, ratios, scored.degree, claimed, index.counts(index.inverse(relation)))
