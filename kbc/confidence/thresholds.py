"""The lowest confidence at which a relation's proposals reach a target precision."""

from functools import cached_property

import numpy as np
from scipy.special import betaincinv

from kbc.confidence.absence import chance_absent
from kbc.confidence.curves import QUOTED, SCORE
from kbc.confidence.estimator import Confidence, unless_quoted
from kbc.data.facts import Array, positions

LOWEST = 0.5
CUTS = np.round(np.arange(LOWEST, 0.9951, 0.005), 3)
RISK, TOLERANCE = 0.1, 1.5  # at most this chance that the errors are more than so many times those allowed
BORROWED = 30  # entities' worth of evidence, up to which the other relations fill in
ALWAYS_TRIED = 50  # the largest relations
FEWEST_SUCCESSES, FAIR_TRIAL = 5, 100


class Thresholds:
    """From what would have been proposed for the masked gaps, unless the user has set a `min_confidence`."""

    def __init__(self, estimator: Confidence, precision: float, min_confidence: float | None) -> None:
        self.estimator, self.precision, self.min_confidence = estimator, precision, min_confidence
        self.floor = LOWEST if min_confidence is None else min_confidence
        held_out = estimator.labelled
        forwards = held_out.relations < len(estimator.index.facts.relations)
        proposable = held_out.leading | ~estimator.schema.single_valued[held_out.relations]
        self.held_out = held_out = held_out.where(held_out.empty_slot & forwards & proposable)
        self.confidence = estimator.calibration.confidence(held_out.inputs, held_out.relations, held_out.empty_slot)
        # A question's rows are in no order, and all share the ratio of its best one.
        leaders = np.flatnonzero(held_out.leading)
        leader = np.append(leaders, 0)[positions(held_out.questions[leaders])(held_out.questions)]
        self.ratios = estimator.calibration.absence.ratios(held_out.inputs, held_out.relations, held_out.degree)[leader]

    @cached_property
    def successes(self) -> Array:
        """For each directed relation, how many hidden facts were the best candidate, and more likely than not."""
        held_out = self.estimator.labelled
        found = held_out.right & held_out.leading & (held_out.inputs[:, SCORE] > 0)
        return np.bincount(held_out.relations[found], minlength=self.estimator.index.relations)

    def promising(self) -> list[int]:
        """The largest relations, and any other whose hidden facts the model could find."""
        index = self.estimator.index
        found = self.successes[: index.relations // 2] >= FEWEST_SUCCESSES
        return np.flatnonzero(index.among_largest(ALWAYS_TRIED) | found).tolist()

    def learnable(self, relation: int) -> bool:
        """Not if its hidden facts had a fair trial and were hardly ever found, as one-off values are not."""
        held_out = self.held_out
        tried = np.count_nonzero(held_out.leading & (held_out.relations == relation))
        return bool(self.successes[relation] >= FEWEST_SUCCESSES or tried < FAIR_TRIAL)

    def attainable(self, relation: int) -> bool:
        """Whether any cut could do, known without asking about the real gaps."""
        if self.min_confidence is not None:
            return True
        possible = self._applies_enough(relation) and self.learnable(relation)
        return possible and self._ever_sure(relation) and bool(self._vouched(relation, 0).any())

    def for_gaps(self, relation: int, confidences: Array) -> float | None:
        """`confidences` are those of the real gaps' candidates. None lets nothing pass."""
        if self.min_confidence is not None or not self.estimator.measured:
            return self.min_confidence
        if not self._applies_enough(relation):
            return None
        absent = self.estimator.absent_share(relation).overall
        for cut in CUTS[self._vouched(relation, absent)].tolist():
            passed = confidences[confidences >= cut]
            if not len(passed) or passed.mean() >= self.precision:
                return cut
        return None

    def for_lists(self, for_gaps: float | None) -> float | None:
        """An addition to a list has no held-out precision to bound, so each must reach the target alone."""
        if self.min_confidence is not None or not self.estimator.measured:
            return self.min_confidence
        return max(for_gaps or LOWEST, self.precision)

    def _ever_sure(self, relation: int) -> bool:
        """Not if none of its many hidden facts got a confidence near the target."""
        own = self.confidence[self.held_out.relations == relation]
        return len(own) < BORROWED or bool(own.max() >= 1 - TOLERANCE * (1 - self.precision))

    def _applies_enough(self, relation: int) -> bool:
        reader = self.estimator.pipeline.ensemble.reader
        return self.estimator.applies(relation) >= self.precision or bool(reader and reader.reads(relation))

    def _vouched(self, relation: int, share: float) -> Array:
        """For each cut, whether the held-out answers above it are right often enough, with this absent share."""
        held_out = self.held_out
        passed = np.searchsorted(
            CUTS,
            self.confidence * unless_quoted(1 - chance_absent(self.ratios, share), held_out.inputs[:, QUOTED]),
            side="right",
        )

        def counts(rows: Array) -> Array:
            ordinary, absent = (
                held_out.weight[rows & held_out.leading & kind].sum() for kind in (~held_out.absent, held_out.absent)
            )
            weight = held_out.weight * np.where(held_out.absent, share * ordinary / max(absent, 1), 1 - share)
            tallies = [
                np.bincount(passed, weight * (rows & verdict), len(CUTS) + 1)
                for verdict in (held_out.right, ~held_out.right)
            ]
            return np.cumsum(np.array(tallies)[:, ::-1], axis=1)[:, ::-1][:, 1:]

        own = counts(held_out.relations == relation)
        others = counts(held_out.relations != relation)
        borrowed = np.minimum(1, (BORROWED - own.sum(axis=0)).clip(min=0) / (others.sum(axis=0) + 1e-9))
        return 1 - betaincinv(*(own + borrowed * others + 0.5), RISK) <= TOLERANCE * (1 - self.precision)
