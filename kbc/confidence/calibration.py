"""From scores to the chance of being right. Empty slots and lists with entries are calibrated apart."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kbc.confidence.absence import Absence
from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.curves import Curve, fit_curve
from kbc.data.facts import Array

HIGHEST = 0.999
SECOND_VALUE = 0.02  # at most, for a single-valued slot that is filled
EXCEPTIONS = 0.01  # even the surest evidence fails this often for each fact, in a graph that lacks nothing
MOST_OMISSIONS = 0.5  # for each fact. A lower ceiling is as well explained by rules that are often wrong.


@dataclass(frozen=True)
class Calibration:
    empty: Curve
    filled: Curve
    absence: Absence
    rate: float  # at which facts were hidden
    single_valued: Array  # for each directed relation

    @classmethod
    def fit(cls, held_out: CalibrationSet, single_valued: Array, rate: float) -> Calibration:
        relations = len(single_valued)

        def curve(rows: Array, hiding_rate: float | None) -> Curve:
            own = held_out.where(rows & ~held_out.absent)
            return fit_curve(own.inputs, own.relations, own.right, own.weight, relations, hiding_rate=hiding_rate)

        lists = ~held_out.empty_slot & ~single_valued[held_out.relations]
        empty = curve(held_out.empty_slot, None)
        filled = curve(lists, rate)
        return cls(empty, filled, Absence.fit(held_out, relations), rate, single_valued)

    def confidence(self, inputs: Array, relations: Array, empty_slot: Array) -> Array:
        """For gaps whose answers are as often in the graph as those of its facts; see `Absence` for the rest.

        For a list, the labels only tell hidden facts from all others, which include facts really missing. The
        share of sure candidates that turn out to be hidden levels off below 1, and that ceiling tells how much
        is missing (learning from positive and unlabelled data). Where nothing is, no list gets one more guess.
        """
        true = expit(self.filled.logits(inputs, relations))
        omissions = self.filled.omissions(relations)
        ceiling = self.rate / (self.rate + omissions)
        really_missing = np.maximum(omissions - EXCEPTIONS, 0.1 * omissions).clip(max=MOST_OMISSIONS) / (
            self.rate + omissions
        )
        for_list = np.where(
            self.single_valued[relations], SECOND_VALUE * true, really_missing * true / (1 - ceiling * true)
        )
        return HIGHEST * np.where(empty_slot, expit(self.empty.logits(inputs, relations)), for_list)
