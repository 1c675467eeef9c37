"""How many of a relation's real gaps have an answer that is nowhere in the graph.

Masks teach what such a question looks like, but not how common it is. That is estimated from the real gaps
themselves, as the mixture of both kinds that explains them best (Saerens et al., 2002).
"""

from dataclasses import dataclass

import numpy as np

from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.curves import Curve, fit_curve
from kbc.data.facts import Array

BARENESS = 4  # gaps are compared with held-out subjects that have as many facts: 0, 1, 2 or more
DOUBT = 5  # imagined ordinary gaps, so that a few odd ones prove nothing
# Where the two kinds look alike, gaps that are merely harder would pass for absent answers, so the estimate is
# trusted by how far apart the kinds lie (their total variation distance).
SEPARATION, TRUST = (0.42, 0.65), (0.0, 1.0)
NOTICEABLE = (0.15, 0.35)  # a smaller share is within how far any masks differ from real gaps
UNDERCOUNT = 1.35
CROWDED = 1.5  # times its fair share of the gaps, from which a value is standing in for an absent one


@dataclass(frozen=True)
class AbsentShare:
    overall: float
    crowded: dict[int, float]  # higher shares, among the gaps whose best candidate is this value

    def given(self, best_candidate: int) -> float:
        return self.crowded.get(best_candidate, self.overall)


@dataclass(frozen=True)
class Absence:
    curve: Curve
    scale: Array  # [directed relations, BARENESS]; makes the ratio average 1 on ordinary held-out questions
    separation: Array  # in the same shape

    @classmethod
    def fit(cls, held_out: CalibrationSet, relations: int) -> Absence:
        held_out = held_out.where(held_out.leading & held_out.empty_slot & (held_out.relations < relations // 2))
        group = held_out.relations * BARENESS + _bareness(held_out.degree)
        size = relations * BARENESS
        ordinary, absent = (np.bincount(group, kind, size) for kind in (~held_out.absent, held_out.absent))
        # With both kinds weighing the same in each group, the fitted odds are a likelihood ratio.
        weight = np.minimum(ordinary, absent)[group] / np.where(held_out.absent, absent[group], ordinary[group])
        curve = fit_curve(held_out.inputs, held_out.relations, ~held_out.absent, weight, relations, slope=0.2)
        ratios = _ratios(curve, held_out.inputs, held_out.relations)
        scale = (ordinary + DOUBT) / (np.bincount(group, ratios * ~held_out.absent, size) + DOUBT)
        apart = np.bincount(group, np.abs(1 - ratios * scale[group]) / 2 * ~held_out.absent, size) / ordinary.clip(
            min=1
        )
        return cls(curve, scale.reshape(relations, BARENESS), apart.reshape(relations, BARENESS))

    def ratios(self, inputs: Array, relations: Array, degree: Array) -> Array:
        """How much likelier each question's best candidate is if the answer is absent than if it is not."""
        return _ratios(self.curve, inputs, relations) * self.scale[relations, _bareness(degree)]

    def share(self, relation: int, ratios: Array, degree: Array, claimed: Array, uses: Array) -> AbsentShare:
        """From some real gaps. For each entity, `claimed` sums the confidence of the gaps that it would fill."""
        trust = float(np.interp(self.separation[relation, _bareness(degree)].mean(), SEPARATION, TRUST))
        overall = estimate_share(ratios)
        trust *= float(np.interp(overall, NOTICEABLE, (TRUST[0], 1)))
        # Even an estimate that is not trusted counts up to the share of one-off values (Good and Turing).
        least = min(overall, np.count_nonzero(uses == 1) / max(uses.sum(), 1))
        # Masks cannot hide large values, whose loss misleads most; on thinned graphs the estimate runs a quarter low.
        overall = max(overall, min(0.9, trust * UNDERCOUNT * overall))
        excess = _excess(claimed, uses).clip(max=min(0.9, 2.5 * overall))
        crowded = {value: trust * float(excess[value]) for value in np.flatnonzero(excess > overall).tolist()}
        return AbsentShare(max(trust * overall, least), crowded)


def chance_absent(ratios: Array, share: Array | float) -> Array:
    return share * ratios / (share * ratios + 1 - share)


def estimate_share(ratios: Array) -> float:
    share = 0.3
    for _ in range(300):
        share = chance_absent(ratios, share).sum() / (len(ratios) + DOUBT)
    return float(share)


def _excess(claimed: Array, uses: Array) -> Array:
    """Ordinary gaps fall to values in proportion to their uses; those of an absent value crowd its nearest one."""
    fair = np.ones(len(uses), bool)
    for _ in range(8):
        due = claimed[fair].sum() / max(uses[fair].sum(), 1) * (uses + 0.5)
        fair = claimed <= CROWDED * due + np.sqrt(CROWDED * due) + 0.5
    return np.where(fair, 0, 1 - due / claimed.clip(min=1e-9))


def _ratios(curve: Curve, inputs: Array, relations: Array) -> Array:
    return np.exp(-curve.logits(inputs, relations).clip(-6, 6))


def _bareness(degree: Array) -> Array:
    return np.minimum(degree, BARENESS - 1).astype(int)
