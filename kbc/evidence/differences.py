"""How the two ends' numbers and dates differ along a relation: a parent is born 20 to 40 years before the child."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.measurements import Measurements, measured
from kbc.data.sources import NODE
from kbc.evidence.witness import Citation, Retrieval, Witness
from kbc.runtime.memo import cached_method
from kbc.settings import Settings

FEWEST, SAMPLED = 20, 2000  # facts whose ends have both properties
TRIED, KEPT = 60, 8  # pairs of properties for each relation
INFORMATIVE = 0.05  # nats, beyond what chance gives
RETRIEVED = 10  # for each of the two best pairs
BAND = (0.05, 0.95)  # quantiles that a reason names


@dataclass(frozen=True)
class _Pair:
    """The answer's property minus the subject's, along facts and between ends drawn at random."""

    own: int
    other: int
    linked: Array  # sorted
    random: Array

    @cached_property
    def _histogram(self) -> tuple[Array, Array]:
        """Cuts, and each bin's log-odds of a link. The commonest difference has a bin to itself."""
        levels = np.linspace(0, 1, int(np.clip(len(self.linked) ** 0.5 / 2, 3, 12)))
        cuts = np.concatenate([np.quantile(own, levels, method="nearest") for own in (self.linked, self.random)])
        cuts = np.unique([*cuts, np.nextafter(self.usual, np.inf), self.usual, np.nextafter(self.linked[-1], np.inf)])
        linked, random = (
            np.bincount(cuts.searchsorted(own, "right"), minlength=len(cuts) + 1) for own in (self.linked, self.random)
        )
        return cuts, np.log((linked + 1) / (random + 1))

    @property
    def usual(self) -> float:
        return float(self.linked[len(self.linked) // 2])

    @cached_property
    def information(self) -> float:
        return float(self.log_odds(self.linked).mean()) - len(self._histogram[1]) / len(self.linked)

    def log_odds(self, differences: Array) -> Array:
        cuts, odds = self._histogram
        return np.where(np.isnan(differences), 0, odds[cuts.searchsorted(differences, "right")])


class Differences(Witness):
    name = "differences"
    features = ("+likelier", "+sum", "+best", "+worst", "+closeness", "compared")

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        has = np.zeros(index.entities, bool)
        for column in measured(index.facts):
            has[column.entities] = True
        return bool(np.count_nonzero(has[index.triples[:, 0]] & has[index.triples[:, 2]]) >= FEWEST)

    @cached_property
    def _table(self) -> Measurements:
        return Measurements.of(self.index)

    @cached_method(1000)
    def _pairs(self, relation: int) -> list[_Pair]:
        """The most informative first."""
        rng, table = np.random.default_rng(self.settings.seed), self._table
        subjects, answers = self.index.pairs(relation)
        if self.index.source(relation).answers != NODE:
            return []
        chosen = rng.permutation(len(subjects))[:SAMPLED]
        left, right = table.values[subjects[chosen]], table.values[answers[chosen]]
        support = (
            np.isfinite(left).T.astype(np.float32) @ np.isfinite(right) * (table.is_date[:, None] == table.is_date)
        )
        merit = (support * (1 + 9 * np.eye(len(support)))).ravel()  # like is compared with like first
        pairs = []
        for own, other in (divmod(int(i), len(support)) for i in np.argsort(-merit, kind="stable")[:TRIED]):
            if support[own, other] >= FEWEST:
                known = np.isfinite(left[:, own]) & np.isfinite(right[:, other])
                a, b = left[known, own], right[known, other]
                pairs.append(_Pair(own, other, np.sort(b - a), np.sort(rng.permutation(b) - a)))
        return sorted((p for p in pairs if p.information >= INFORMATIVE), key=lambda p: -p.information)[:KEPT]

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        pairs, values = self._pairs(relation), self._table.values

        def describe(candidates: Array) -> Array:
            if not pairs:
                return np.zeros((*candidates.shape, len(self.features)), np.float32)
            apart = np.stack([values[candidates, p.other] - values[subjects, p.own][:, None] for p in pairs])
            odds = np.stack([pair.log_odds(own) for pair, own in zip(pairs, apart, strict=True)])
            spread = np.abs(pairs[0].random - pairs[0].usual).mean() + 1e-9
            closeness = np.nan_to_num(1 / (1 + 100 * np.abs(apart[0] - pairs[0].usual) / spread))
            best, total = odds.max(axis=0), odds.sum(axis=0)
            columns = [-np.expm1(-best.clip(min=0) / 4), total, best, odds.min(axis=0), closeness]
            return np.stack([*columns, np.isfinite(apart).sum(axis=0)], axis=2).astype(np.float32)

        nearest = [self._nearest(relation, subjects, pair) for pair in pairs[:2]]
        return Retrieval(np.hstack([np.full((len(subjects), 1), -1), *nearest]), describe)

    def _nearest(self, relation: int, subjects: Array, pair: _Pair) -> Array:
        """The entities that differ from each subject by about the usual amount."""
        values, pool = self._table.values, self.index.pool(relation)
        pool = pool[np.isfinite(values[pool, pair.other])]
        pool = pool[np.argsort(values[pool, pair.other], kind="stable")]
        wanted = values[subjects, pair.own] + pair.usual
        places = values[pool, pair.other].searchsorted(wanted)[:, None] + np.arange(RETRIEVED) - RETRIEVED // 2
        return np.where(np.isnan(wanted)[:, None], -1, pool.take(places, mode="clip"))

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        table, names = self._table, self.index.facts.names
        for pair in self._pairs(relation):
            apart = table.values[answer, pair.other] - table.values[subject, pair.own]
            low, high = np.quantile(pair.linked, BAND, method="nearest")
            right, by_chance = (int(((low <= own) & (own <= high)).sum()) for own in (pair.linked, pair.random))
            if low <= apart <= high and 2 * by_chance <= right:
                unit, total = " days" if table.is_date[pair.own] else "", len(pair.linked)
                text = (
                    f"the {table.names[pair.other]} of {names[answer]} minus the {table.names[pair.own]} of "
                    f"{names[subject]} is {apart:g}{unit}; it is between {low:g} and {high:g} for {right} of {total} "
                    f"{self.index.source(relation).name} edges, and for {by_chance} of as many random pairs"
                )
                return [Citation(text, 0.6 * (1 - by_chance / right), (), right, total)]
        return []
