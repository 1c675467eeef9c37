"""A random forest over the subject's own numbers, dates and values. Rules see one range at a time; it sees them all."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from sklearn.ensemble import ExtraTreesClassifier

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.measurements import Measurements, measured
from kbc.evidence.witness import Citation, Retrieval, Witness, from_votes
from kbc.runtime.memo import cached_method
from kbc.runtime.wording import some
from kbc.settings import Settings

FEWEST, SAMPLED = 40, 10_000  # facts of one relation whose subjects have a number or date
ANSWERS, VALUES = 50, 64  # the commonest, of the relation and of the subjects' other relations
TREES, LEAVES = 64, 1000
RETRIEVED = 5
OTHER = -1  # the class of the rarer answers


@dataclass(frozen=True)
class _Fitted:
    trees: ExtraTreesClassifier
    columns: Array  # of the measurements
    values: Array  # directed relations and their answers, as `_codes` gives them

    @cached_property
    def importances(self) -> list[int]:
        """The inputs, the most used first."""
        return list(np.argsort(-self.trees.feature_importances_, kind="stable"))


class Forest(Witness):
    name = "forest"
    features = ("+probability", "+log probability")
    cites_below = 0.45

    @classmethod
    def suits(cls, index: Index, settings: Settings) -> bool:
        return any(len(column.entities) >= FEWEST for column in measured(index.facts))

    @cached_property
    def _table(self) -> Measurements:
        return Measurements.of(self.index)

    @cached_method(4)
    def _fitted(self, relation: int) -> _Fitted | None:
        index, numbers = self.index, self._table.values
        if relation >= index.relations // 2 or not index.source(relation).is_estimated:
            return None
        subjects, answers = index.pairs(relation)
        rows = np.random.default_rng(self.settings.seed).permutation(len(subjects))[:SAMPLED]
        subjects, answers = subjects[rows], answers[rows]
        columns = np.flatnonzero(np.isfinite(numbers[subjects]).sum(axis=0) >= FEWEST)
        common = np.isin(answers, _commonest(answers, ANSWERS))
        if not len(columns) or common.mean() < 0.5:
            return None
        edges = index.edges[np.isin(index.edges[:, 0], subjects)]
        useful = np.array([index.source(r).is_estimated and r != relation for r in range(index.relations)])
        values = _commonest(_codes(edges[useful[edges[:, 1]]]), VALUES)
        trees = ExtraTreesClassifier(
            TREES, max_features=0.5, min_samples_leaf=2, max_leaf_nodes=LEAVES, random_state=self.settings.seed
        )
        trees.fit(self._inputs(subjects, columns, values), np.where(common, answers, OTHER))
        return _Fitted(trees, columns, values)

    def _inputs(self, subjects: Array, columns: Array, values: Array) -> Array:
        has = [np.isin(subjects, self.index.answers(value, self.index.inverse(r))) for r, value in map(_pair, values)]
        return np.column_stack([self._table.ranks[subjects][:, columns], *has])

    def _probabilities(self, fitted: _Fitted, subjects: Array) -> Array:
        return np.asarray(fitted.trees.predict_proba(self._inputs(subjects, fitted.columns, fitted.values)))

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        ids = np.full((len(subjects), ANSWERS + 1), -1, np.int32)
        values = np.zeros((*ids.shape, len(self.features)), np.float32)
        if fitted := self._fitted(relation):
            chances = self._probabilities(fitted, subjects)
            ids[:, : chances.shape[1]] = fitted.trees.classes_
            values[:, : chances.shape[1]] = np.stack([chances, np.log1p(100 * chances)], axis=2)
        return from_votes(ids, values, self.index.entities, RETRIEVED)

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        if not (fitted := self._fitted(relation)) or answer not in fitted.trees.classes_:
            return []
        chance = self._probabilities(fitted, np.array([subject]))[0, fitted.trees.classes_ == answer].item()
        names = [self._table.names[column] for column in fitted.columns.tolist()]
        names += [self.index.source(_pair(value)[0]).name for value in fitted.values]
        chief = list(dict.fromkeys(names[i] for i in fitted.importances))[:3]
        text = f"decision trees that go mostly by {some(chief)} give {self.index.facts.names[answer]} {chance:.0%}"
        return [Citation(text, self.cites_below * chance)]


def _codes(edges: Array) -> Array:
    return (edges[:, 1].astype(np.int64) << 32) + edges[:, 2]


def _pair(code: int) -> tuple[int, int]:
    return divmod(int(code), 1 << 32)


def _commonest(items: Array, count: int) -> Array:
    """Of those that occur more than once."""
    distinct, uses = np.unique_counts(items)
    return distinct[np.argsort(-uses, kind="stable")[: min(count, np.count_nonzero(uses > 1))]]
