"""The lowest confidence at which a relation's proposals reach a target precision."""

from functools import cached_property

import numpy as np
from scipy.special import betaincinv

from kbc.completion.absence import chance_absent
from kbc.completion.curves import SCORE
from kbc.completion.model import Model
from kbc.facts import Array

CUTS = np.round(np.arange(0.5, 0.9951, 0.005), 3)
RISK = 0.1  # that the held-out precision is really below its lower bound
BORROWED = 30  # entities' worth of evidence, up to which the other relations fill in


FEWEST_SUCCESSES, FAIR_TRIAL = 5, 100


class Thresholds:
    """From what would have been proposed for the masked gaps."""

    def __init__(self, model: Model) -> None:
        self.model, lessons = model, model.all_lessons
        forwards = lessons.relations < len(model.facts.relations)
        proposable = lessons.leading | ~model.schema.single_valued[lessons.relations]
        self.lessons = lessons = lessons.where(lessons.empty_slot & forwards & proposable)
        self.confidence = model.calibration.confidence(lessons.inputs, lessons.relations, lessons.empty_slot)
        leader = np.maximum.accumulate(np.arange(len(lessons.leading)) * lessons.leading)
        self.ratios = model.calibration.absence.ratios(lessons.inputs, lessons.relations, lessons.degree)[leader]

    @cached_property
    def successes(self) -> Array:
        """For each directed relation, how many hidden facts were the best candidate, and more likely than not."""
        lessons = self.model.all_lessons
        found = lessons.right & lessons.leading & (lessons.inputs[:, SCORE] > 0)
        return np.bincount(lessons.relations[found], minlength=self.model.panel.index.relations)

    def learnable(self, relation: int) -> bool:
        """Not if its hidden facts had a fair trial and were hardly ever found, as one-off values are not."""
        lessons = self.lessons
        tried = np.count_nonzero(lessons.leading & (lessons.relations == relation))
        return bool(self.successes[relation] >= FEWEST_SUCCESSES or tried < FAIR_TRIAL)

    def attainable(self, relation: int, precision: float, named: bool) -> bool:
        """Whether any cut could do, known without asking about the real gaps. A `named` relation gets every chance."""
        possible = self.model.veto(relation).applies >= precision and (named or self.learnable(relation))
        return possible and bool((self._lower_bounds(relation, 0) >= precision).any())

    def of(self, relation: int, confidences: Array, precision: float) -> float | None:
        """`confidences` are those of the real gaps' candidates.

        Real gaps can be harder on the whole than held-out ones, even when each confidence is true, so their own
        mean has to reach the target too. It does so with a margin where answers are absent: on thinned graphs,
        errors then exceed the stated ones by about the absent share.
        """
        absent = self.model.absent_share(relation).overall
        for cut in CUTS[self._lower_bounds(relation, absent) >= precision].tolist():
            passed = confidences[confidences >= cut]
            if not len(passed) or (1 - passed.mean()) * (1 + absent) <= 1 - precision:
                return cut
        return None

    def _lower_bounds(self, relation: int, share: float) -> Array:
        """Of the held-out precision above each cut, with this share of absent answers."""
        lessons = self.lessons
        passed = np.searchsorted(CUTS, self.confidence * (1 - chance_absent(self.ratios, share)), side="right")

        def counts(rows: Array) -> Array:
            ordinary, absent = (
                lessons.weight[rows & lessons.leading & kind].sum() for kind in (~lessons.absent, lessons.absent)
            )
            weight = lessons.weight * np.where(lessons.absent, share * ordinary / max(absent, 1), 1 - share)
            tallies = [
                np.bincount(passed, weight * (rows & verdict), len(CUTS) + 1)
                for verdict in (lessons.right, ~lessons.right)
            ]
            return np.cumsum(np.array(tallies)[:, ::-1], axis=1)[:, ::-1][:, 1:]

        own, others = counts(lessons.relations == relation), counts(lessons.relations != relation)
        borrowed = np.minimum(1, (BORROWED - own.sum(axis=0)).clip(min=0) / (others.sum(axis=0) + 1e-9))
        return betaincinv(*(own + borrowed * others + 0.5), RISK)
