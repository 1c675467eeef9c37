"""How many of a relation's real gaps have an answer that is nowhere in the graph.

Masks teach what such a question looks like, but not how common it is. That is estimated from the real gaps
themselves, as the mixture of both kinds that explains them best (Saerens et al., 2002).
"""

from dataclasses import dataclass

import numpy as np

from kbc.completion.curves import Curve, fit_curve
from kbc.completion.lessons import Lessons
from kbc.facts import Array

BARENESS = 4  # gaps are compared with held-out subjects that have as many facts: 0, 1, 2 or more
DOUBT = 5  # imagined ordinary gaps, so that a few odd ones prove nothing


@dataclass(frozen=True)
class Absence:
    curve: Curve
    scale: Array  # [directed relations, BARENESS]; makes the ratio average 1 on ordinary held-out questions

    @classmethod
    def fit(cls, lessons: Lessons, relations: int) -> "Absence":
        lessons = lessons.where(lessons.leading & lessons.empty_slot & (lessons.relations < relations // 2))
        group, size = lessons.relations * BARENESS + _bareness(lessons.degree), relations * BARENESS
        ordinary, absent = (np.bincount(group, kind, size) for kind in (~lessons.absent, lessons.absent))
        # With both kinds weighing the same in each group, the fitted odds are a likelihood ratio.
        weight = np.minimum(ordinary, absent)[group] / np.where(
            lessons.absent, absent[group], ordinary[group]
        )
        curve = fit_curve(lessons.inputs, lessons.relations, ~lessons.absent, weight, relations, slope=0.2)
        ratios = np.exp(-curve.logits(lessons.inputs, lessons.relations).clip(-6, 6))
        scale = (ordinary + DOUBT) / (np.bincount(group, ratios * ~lessons.absent, size) + DOUBT)
        return cls(curve, scale.reshape(relations, BARENESS))

    def ratios(self, inputs: Array, relations: Array, degree: Array) -> Array:
        """How much likelier each question's best candidate is if the answer is absent than if it is not."""
        return (
            np.exp(-self.curve.logits(inputs, relations).clip(-6, 6))
            * self.scale[relations, _bareness(degree)]
        )


def chance_absent(ratios: Array, share: Array | float) -> Array:
    return share * ratios / (share * ratios + 1 - share)


def estimate_share(ratios: Array) -> float:
    share = 0.3
    for _ in range(300):
        share = chance_absent(ratios, share).sum() / (len(ratios) + DOUBT)
    return float(share)


def _bareness(degree: Array) -> Array:
    return np.minimum(degree, BARENESS - 1).astype(int)
