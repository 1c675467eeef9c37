"""Held-out candidates with their verdicts: what confidences and thresholds are fitted on."""

from dataclasses import dataclass, fields, replace

import numpy as np

from kbc.confidence.curves import inputs_of
from kbc.data.aliases import Aliases
from kbc.data.candidates import Scored
from kbc.data.facts import Array
from kbc.ranking.training_set import TrainingSet, is_among, questions_of

ROWS = 8  # of each question
HOPELESS_STRIDE = 7


@dataclass(frozen=True)
class CalibrationSet:
    """One candidate a row."""

    inputs: Array
    questions: Array  # a number that the rows of one question share
    subjects: Array
    relations: Array
    degree: Array
    empty_slot: Array
    leading: Array  # the best candidate of its question
    absent: Array  # the answer's value was hidden whole
    right: Array
    weight: Array  # how many it stands for. A question that three masks ask counts once.

    def __add__(self, other: CalibrationSet) -> CalibrationSet:
        other = replace(other, questions=other.questions + self.questions.max(initial=0) + 1)
        return CalibrationSet(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))

    def where(self, keep: Array) -> CalibrationSet:
        return CalibrationSet(*(getattr(self, f.name)[keep] for f in fields(self)))

    @classmethod
    def all_wrong(cls, scored: Scored, aliases: Aliases) -> CalibrationSet:
        question = scored.question
        return cls(
            inputs=inputs_of(scored, aliases.is_variant(scored)),
            questions=question,
            subjects=scored.subjects[question],
            relations=scored.relations[question],
            degree=scored.degree[question],
            empty_slot=scored.known[question] == 0,
            leading=scored.places(scored.scores) == 0,
            absent=np.zeros(len(question), bool),
            right=np.zeros(len(question), bool),
            weight=np.ones(len(question)),
        )

    @classmethod
    def of_training(cls, training: TrainingSet, scored: Scored, aliases: Aliases) -> CalibrationSet:
        """Any spelling of a hidden value makes the usual one right."""
        scored, (asked, answers) = aliases.pooled(scored).plausible(), training.truth.T
        truth = np.column_stack([asked, aliases.canonical(scored.relations[asked], answers)])
        question, empty = scored.question, scored.known == 0
        slot = 2 * questions_of(np.column_stack([scored.subjects, scored.relations]))[1] + training.absent
        repeats = np.where(empty, np.bincount(slot, empty)[slot], 1)
        held_out = replace(
            cls.all_wrong(scored, aliases),
            absent=training.absent[question],
            right=is_among(question, scored.candidates, truth),
            weight=(training.weight / repeats)[question],
        )
        # Only facts hidden at random, at a known rate, tell how complete a list is.
        usable = (empty | ~training.disturbed)[question]
        place = scored.places(scored.scores)
        # Most rows are hopeless runners-up, of which a sample says as much.
        stride = np.where(
            (place > 0) & (scored.scores < scored.highest(scored.scores)[question] - 4), HOPELESS_STRIDE, 1
        )
        kept = usable & (place < ROWS) & (question % stride == 0) & ~aliases.is_variant(scored)
        return replace(held_out, weight=held_out.weight * stride).where(kept)
