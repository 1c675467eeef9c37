"""The one pipeline: witnesses, a ranker over them, and calibrated confidences."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbc import progress
from kbc.completion.calibration import Calibration, Lessons, inputs_of
from kbc.completion.practice import Practice, practise, questions_of
from kbc.completion.ranker import Ranker
from kbc.completion.schema import Schema
from kbc.evidence.hearing import Hearing, Scored
from kbc.evidence.index import Index
from kbc.evidence.panel import Panel
from kbc.facts import Array, Facts
from kbc.settings import Settings

MOST_DRIFT = 0.1  # share of facts changed since the last full fit, past which a refresh will not do
CALIBRATED_ROWS = 8  # of each question
FEWEST_ENTITIES = 15  # held out, to call confidences measured


@dataclass(frozen=True, eq=False)
class Model:
    panel: Panel
    ranker: Ranker
    lessons: Lessons
    calibration: Calibration
    drift: float = 0.0

    @classmethod
    def fit(cls, facts: Facts, settings: Settings, given: Array | None = None) -> "Model":
        """`given` are true triples outside the graph, such as a validation set. They reach no witness."""
        panel, practice = practise(facts, settings, given)
        ranker, hearing = Ranker(panel.features), practice.hearing
        right = practice.is_right(hearing.question, hearing.candidates)
        scores = ranker.fit(hearing, right, practice.hidden, practice.given, settings.seed)
        with progress.stage("Calibrating"):
            lessons = _lessons(Schema(panel.index), practice, hearing.scored(scores))
            model = cls(
                panel, ranker, lessons, Calibration.fit(lessons, panel.index.relations, practice.rate)
            )
            return model._heeding_rejections() if len(facts.rejected) else model

    def refreshed(self, facts: Facts) -> "Model | None":
        """Brought up to date with slightly different facts; None if they differ too much."""
        old = self.facts
        if facts.relations != old.relations:
            return None
        fresh = facts.triples[
            ~facts.among(facts.triples, facts.translate(old.triples, old.keys, old.relations))
        ]
        drift = self.drift + (2 * len(fresh) + len(old.triples) - len(facts.triples)) / len(old.triples)
        if drift > MOST_DRIFT:
            return None
        model = replace(self, panel=self.panel.facing(Index(facts)).learn(fresh), drift=drift)
        return model._heeding_rejections() if len(facts.rejected) or len(old.rejected) else model

    def facing(self, index: Index) -> "Model":
        return replace(self, panel=self.panel.facing(index))

    @property
    def facts(self) -> Facts:
        return self.panel.index.facts

    @cached_property
    def schema(self) -> Schema:
        return Schema(self.panel.index)

    @property
    def calibrated(self) -> bool:
        held_out = self.lessons.empty_slot & (self.lessons.relations < len(self.facts.relations))
        return len(np.unique(self.lessons.subjects[held_out])) >= FEWEST_ENTITIES

    def ask(self, questions: Array, given: bool = False, taught: bool = False) -> Scored:
        """See `Panel.hear` for the rows and `Ranker.score` for the flags. Answers keep the questions' order."""
        order = np.argsort(questions[:, 1], kind="stable")

        def digest(hearing: Hearing) -> Scored:
            return hearing.scored(self.ranker.score(hearing, given, taught))

        return self.schema.spellings.pooled(
            self.panel.hear(questions[order], digest).reordered(np.argsort(order))
        )

    def confidence(self, scored: Scored) -> Array:
        inputs, question = inputs_of(scored, self.schema.spellings.is_variant(scored)), scored.question
        return self.calibration.confidence(inputs, scored.relations[question], scored.known[question] == 0)

    @cached_property
    def all_lessons(self) -> Lessons:
        """With rejections as wrong answers. Accepted proposals are never labels: the model chose them."""
        rejected = self.facts.rejected
        if not len(rejected):
            return self.lessons
        scored = self.ask(rejected)
        lessons = _as_lessons(self.schema, scored, np.zeros(len(scored.candidates), bool))
        return self.lessons + lessons.where(scored.candidates == rejected[scored.question, 2])

    def _heeding_rejections(self) -> "Model":
        return replace(
            self,
            calibration=Calibration.fit(self.all_lessons, self.panel.index.relations, self.calibration.rate),
        )


def _lessons(schema: Schema, practice: Practice, scored: Scored) -> Lessons:
    """Any spelling of a hidden value makes the usual one right."""
    scored, (asked, answers) = schema.spellings.pooled(scored), practice.truth.T
    truth = np.column_stack([asked, schema.spellings.usual(scored.relations[asked], answers)])
    question = scored.question
    lessons = _as_lessons(
        schema, scored, replace(practice, truth=truth).is_right(question, scored.candidates)
    )
    slot = questions_of(np.column_stack([scored.subjects, scored.relations]))[1]
    empty = scored.known == 0
    repeats = np.where(empty, np.bincount(slot, empty)[slot], 1)
    lessons = replace(
        lessons,
        thinned=practice.thinned[question],
        weight=practice.weight[question],
        repeats=repeats[question],
    )
    # Only facts hidden at random, at a known rate, tell how complete a list is.
    usable = empty | ~(practice.thinned | practice.given)
    return lessons.where(
        usable[question]
        & (scored.places(scored.scores) < CALIBRATED_ROWS)
        & ~schema.spellings.is_variant(scored)
    )


def _as_lessons(schema: Schema, scored: Scored, right: Array) -> Lessons:
    question, ones = scored.question, np.ones(len(right))
    return Lessons(
        inputs=inputs_of(scored, schema.spellings.is_variant(scored)),
        subjects=scored.subjects[question],
        relations=scored.relations[question],
        empty_slot=scored.known[question] == 0,
        leading=scored.places(scored.scores) == 0,
        thinned=ones > 0,
        right=right,
        weight=ones,
        repeats=ones,
    )
