"""A model is a pipeline that scores candidates, and the confidences that go with its scores."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from kbc.completion.restating import is_extracted
from kbc.confidence.calibration import Calibration
from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.estimator import Confidence
from kbc.data.facts import Array, Facts
from kbc.data.index import Index
from kbc.data.schema import Schema
from kbc.data.texts import FEWEST_TEXTS, Texts
from kbc.evidence.ensemble import Ensemble
from kbc.evidence.witness import State
from kbc.ranking.pipeline import Pipeline
from kbc.ranking.ranker import Ranker
from kbc.ranking.training_set import draw_training_set
from kbc.runtime import progress
from kbc.settings import Settings

MOST_DRIFT = 0.1  # share of facts changed since the last full fit, past which a refresh will not do


class Weighing(NamedTuple):
    """What is learned from masks. It names no entity, so it serves a changed graph and other shards too."""

    ranker: Ranker
    held_out: CalibrationSet
    calibration: Calibration


@dataclass(frozen=True, eq=False)
class Model:
    confidence: Confidence
    drift: float = 0.0
    memo: dict[object, Any] = field(default_factory=dict)  # candidates and reasons, which no target changes

    @classmethod
    def of(cls, ensemble: Ensemble, weighing: Weighing, drift: float = 0, schema: Schema | None = None) -> Model:
        schema = schema or Schema(ensemble.index)
        pipeline = Pipeline(ensemble, weighing.ranker, schema.aliases)
        return cls(Confidence(pipeline, schema, weighing.held_out, weighing.calibration), drift)

    @classmethod
    def fit(cls, facts: Facts, settings: Settings, extra: Array | None = None) -> Model:
        """`extra` are true triples outside the graph, such as a validation set. They reach no witness."""
        ensemble, training = draw_training_set(Ensemble(Index(facts), settings), extra)
        with progress.stage("Fitting 3/4: the ranker"):
            ranker, scores = Ranker(ensemble.features).fit(
                training.featurised, training.labels, ensemble.index.relations, settings
            )
        with progress.stage("Fitting 4/4: calibrating"):
            schema = Schema(ensemble.index)
            held_out = CalibrationSet.of_training(training, training.featurised.scored(scores), schema.aliases)
            calibration = Calibration.fit(held_out, schema.single_valued, training.rate)
            model = cls.of(ensemble, Weighing(ranker, held_out, calibration), schema=schema)
            return model._heeding_rejections() if len(facts.rejected) else model

    @classmethod
    def for_shard(cls, facts: Facts, settings: Settings, weighing: Weighing) -> Model:
        """New witnesses, weighed and calibrated as another shard's are."""
        states: dict[str, State] = {witness: {} for witness, _ in weighing.ranker.features}
        model = cls.of(Ensemble(Index(facts), settings, states).fit(), weighing)
        return model._heeding_rejections() if len(facts.rejected) else model

    def refreshed(self, facts: Facts) -> Model | None:
        """Brought up to date with slightly different facts; None if they differ too much."""
        old = self.facts
        if _layout(facts) != _layout(old):
            return None
        fresh = facts.triples[~facts.among(facts.triples, facts.translate(old.triples, old.keys, old.relations))]
        drift = self.drift + (2 * len(fresh) + len(old.triples) - len(facts.triples)) / len(old.triples)
        drift += _changed_texts(old, facts)
        if drift > MOST_DRIFT:
            return None
        model = Model.of(self.ensemble.with_index(Index(facts)).fit(fresh), self.weighing, drift)
        return model._heeding_rejections() if len(facts.rejected) or len(old.rejected) else model

    @property
    def pipeline(self) -> Pipeline:
        return self.confidence.pipeline

    @property
    def ensemble(self) -> Ensemble:
        return self.pipeline.ensemble

    @property
    def schema(self) -> Schema:
        return self.confidence.schema

    @property
    def index(self) -> Index:
        return self.ensemble.index

    @property
    def facts(self) -> Facts:
        return self.index.facts

    @cached_property
    def is_extracted(self) -> bool:
        return is_extracted(self.index)

    @property
    def weighing(self) -> Weighing:
        return Weighing(self.pipeline.ranker, self.confidence.held_out, self.confidence.calibration)

    def _heeding_rejections(self) -> Model:
        return Model(self.confidence.recalibrated(), self.drift)


def _layout(facts: Facts) -> object:
    """What settles the relations' meanings, and which witnesses there are."""
    return facts.relations, facts.sources, Texts(facts).usable, [(c.name, c.kind) for c in facts.properties]


def _changed_texts(old: Facts, new: Facts) -> float:
    """As a share of all texts."""
    before, after = (set(filter(None, facts.texts)) for facts in (old, new))
    return len(after - before) / max(len(after), FEWEST_TEXTS / MOST_DRIFT)
