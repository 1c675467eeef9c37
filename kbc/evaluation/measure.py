"""Fit on a split and measure ranking, classification and calibration on its test facts."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from kbc.completion.model import Model
from kbc.data.candidates import Scored
from kbc.data.facts import Array
from kbc.evaluation.classification import Verdicts, examine
from kbc.evaluation.contestants import Fitted, MostFrequent
from kbc.evaluation.ranking import filtered_ranks
from kbc.evaluation.report import CurvePoint, Evaluation, Metrics, RelationMetrics
from kbc.evaluation.splits import Split
from kbc.models.devices import falling_back
from kbc.ranking.training_set import questions_of
from kbc.settings import Settings


@dataclass(frozen=True)
class _Results:
    relations: Array  # of each test fact
    ranks: Array  # [2, test facts]: tails, then heads
    verdicts: list[Verdicts]

    def metrics(self, relation: int | None = None) -> Metrics:
        def chosen(relations: Array) -> Array:
            return np.full(len(relations), True) if relation is None else relations == relation

        ranks = self.ranks[:, chosen(self.relations)]
        hits = [float((ranks <= k).mean()) for k in (1, 3, 10)]
        right = [correct[chosen(relations)] for relations, correct in self.verdicts]
        usual, hard = (float(correct.mean()) if len(correct) else None for correct in right)
        return Metrics(
            ranks.shape[1],
            float((1 / ranks).mean()),
            float((1 / ranks[0]).mean()),
            hits[0],
            hits[1],
            hits[2],
            usual,
            hard,
        )


def evaluate(split: Split, settings: Settings) -> Evaluation:
    return falling_back(partial(_evaluate, split), settings)


def _evaluate(split: Split, settings: Settings) -> Evaluation:
    started, facts = time.perf_counter(), split.train
    model = Model.fit(facts, settings, extra=split.valid)
    tests = facts.both_ways(split.test)
    true = facts.both_ways(split.true)
    questions = questions_of(tests)[0]

    def measured(contestant: Fitted | MostFrequent) -> tuple[_Results, Scored]:
        scored = contestant.answer(questions)
        ranks = filtered_ranks(facts, scored, tests, true).reshape(2, -1)
        return _Results(split.test[:, 1], ranks, examine(contestant.describe, split, settings.seed)), scored

    results, scored = measured(Fitted(model, either_end=split.test_wrong is not None))
    by_size = np.argsort(-(sizes := np.bincount(split.test[:, 1])), kind="stable")[: np.count_nonzero(sizes)]
    reliability, precision_yield = _curves(model, scored, true)
    return Evaluation(
        **vars(results.metrics()),
        model=settings.model,
        baseline=measured(MostFrequent(model.ensemble.index))[0].metrics(),
        relations=[RelationMetrics(**vars(results.metrics(r)), relation=facts.relations[r]) for r in by_size],
        reliability=reliability,
        precision_yield=precision_yield,
        vector_coverage=model.ensemble.vector_coverage(),
        seconds=round(time.perf_counter() - started, 1),
    )


def _curves(model: Model, scored: Scored, true: Array) -> tuple[list[CurvePoint], list[CurvePoint]]:
    facts, aliases = model.facts, model.schema.aliases
    empty = (scored.known == 0) & (scored.relations < len(facts.relations))
    scored = scored.questions(empty)
    best = scored.places(scored.scores) == 0
    in_usual_spelling = aliases.canonicalised(true)
    confidence = model.confidence.of_hidden_facts(scored)[best]
    right = facts.among(scored.edges[best], in_usual_spelling)
    bins = [np.floor(confidence * 10) == k for k in range(10)]
    cuts = [(cut, confidence >= cut) for cut in (np.arange(50) / 50).tolist()]
    return (
        [CurvePoint(float(confidence[b].mean()), float(right[b].mean()), int(b.sum())) for b in bins if b.any()],
        [CurvePoint(cut, float(right[b].mean()), int(b.sum())) for cut, b in cuts if b.any()],
    )
