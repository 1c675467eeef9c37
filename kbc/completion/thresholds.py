"""The lowest confidence at which a relation's proposals reach a target precision."""

import numpy as np
from scipy.special import betaincinv

from kbc.completion.calibration import Lessons
from kbc.facts import Array

CUTS = np.round(np.arange(0.5, 0.9951, 0.005), 3)
RISK = 0.1  # that the held-out precision is really below its lower bound
BORROWED = 30  # entities' worth of evidence from the other relations, at most


def held_out_threshold(lessons: Lessons, confidence: Array, relation: int, precision: float) -> float | None:
    """Counts entities, not masks: a question asked in three masks counts once."""
    own, weight = lessons.relations == relation, 1 / lessons.repeats

    def above_each_cut(rows: Array) -> Array:
        passed = np.searchsorted(CUTS, confidence[rows], side="right")
        return np.bincount(passed, weight[rows], len(CUTS) + 1)[::-1].cumsum()[::-1][1:]

    right, wrong = above_each_cut(own & lessons.right), above_each_cut(own & ~lessons.right)
    others_right, others_wrong = above_each_cut(~own & lessons.right), above_each_cut(~own & ~lessons.right)
    borrowed = np.minimum(1, np.maximum(BORROWED - right - wrong, 0) / (others_right + others_wrong + 1e-9))
    bound = betaincinv(right + borrowed * others_right + 0.5, wrong + borrowed * others_wrong + 0.5, RISK)
    return next(iter(CUTS[bound >= precision].tolist()), None)


def threshold_on_gaps(confidences: Array, least: float, precision: float) -> float:
    """Raise the cut until the proposals' own mean confidence reaches the target.

    Real gaps can be harder on the whole than held-out ones, even when each confidence is true.
    """
    for cut in CUTS[least <= CUTS].tolist():
        passed = confidences[confidences >= cut]
        if not len(passed) or passed.mean() >= precision:
            return cut
    return 1.0
