"""The combiner: gradient-boosted trees that weigh the witnesses.

A quick first_stage shortlists each question's candidates and rerankers score the shortlist. Each reranker is trained
without a third of the subjects, which gives out-of-fold scores to calibrate on; afterwards they are averaged.
A score is log-odds against "none of these", which is the right answer whenever a true one is not listed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.evidence.candidates import CandidateFeatures, Candidates
from kbc.ranking.boosting import Examples, boost, threads_for
from kbc.ranking.openmp import lightgbm
from kbc.runtime import distributed, progress
from kbc.runtime.kernels import kernel
from kbc.settings import Settings

SHORTEST, LONGEST = 4, 24  # shortlist
HOPELESS = 6  # log-odds behind the first_stage's favourite
FOLDS = 3
FIRST_STAGE_ROWS, MANY_ROWS = 500_000, 600_000
FIRST_STAGE_TREES, RERANKER_TREES = 40, 600  # at most
FEWEST_QUESTIONS = 60  # below this the trees would learn noise, and the witnesses' verdicts are just added up
VERDICT_WEIGHT, BASE = 1.0, -3.0


class Truth(NamedTuple):
    right: Array  # for each row
    hidden: Array  # for each question: how many true answers it has
    given: Array  # for each question: did the caller supply it? Those may differ from masked ones in kind.


@dataclass
class Ranker:
    features: list[tuple[str, str]]  # (witness, feature)
    first_stage: lightgbm.Booster | None = None
    rerankers: list[lightgbm.Booster] = field(default_factory=list)

    def fit(self, featurised: CandidateFeatures, truth: Truth, settings: Settings) -> Array:
        """Returns out-of-fold scores."""
        if self._lone or np.count_nonzero(truth.hidden) < FEWEST_QUESTIONS:
            return self.score(featurised)
        with progress.stage("Fitting 3/4: the ranker", 1 + FOLDS) as advance:
            self.first_stage = distributed.once(lambda: self._fitted_first_stage(featurised, truth, settings))
            first_stage_scores = self._predict([self.first_stage], featurised, truth.given)
            keep = _shortlisted(featurised, first_stage_scores)
            short = featurised.rows(keep)
            short_truth = truth._replace(right=truth.right[keep])

            def rerankers(folds: Sequence[int]) -> Iterator[lightgbm.Booster]:
                for fold in folds:
                    advance(1)
                    yield self._fitted_reranker(short, short_truth, fold, settings.seed)

            self.rerankers = distributed.shared(rerankers, range(FOLDS))
            return _merge(featurised, keep, self._out_of_fold(short, truth.given), first_stage_scores)

    def score(self, featurised: CandidateFeatures, given: bool = False) -> Array:
        """`given` is as in `Truth`."""
        if self._lone:
            return featurised.features[:, 1].astype(np.float64)
        flags = np.full(len(featurised.sizes), given)
        if self.first_stage is None:
            return self._predict([], featurised, flags)
        first_stage_scores = self._predict([self.first_stage], featurised, flags)
        keep = _shortlisted(featurised, first_stage_scores)
        judged = self._predict(self.rerankers, featurised.rows(keep), flags)
        return _merge(featurised, keep, judged, first_stage_scores)

    def contributions(self, featurised: CandidateFeatures) -> dict[str, Array]:
        """For each witness and row, its part of the rerankers' score. The parts add up to the score."""
        if self._lone:
            return {self.features[0][0]: self.score(featurised)}
        rows = self.inputs(featurised, np.zeros(len(featurised.sizes), bool))
        parts = np.zeros((len(rows), rows.shape[1] + 1))
        for reranker in self.rerankers:
            parts += np.asarray(reranker.predict(rows, pred_contrib=True)) / len(self.rerankers)
        parts[:, self._verdicts] += VERDICT_WEIGHT * rows[:, self._verdicts].astype(np.float64)
        parts[:, -1] += BASE
        owners = [witness for witness, _ in self.features]
        owners += [owners[i] for i in self._helpful]
        owner = np.array(owners + ["base rate"] * (parts.shape[1] - len(owners)))
        return {name: parts[:, owner == name].sum(axis=1) for name in dict.fromkeys(owner.tolist())}

    @property
    def _lone(self) -> bool:
        return self.features[0][0] == self.features[-1][0]

    @property
    def _helpful(self) -> list[int]:
        return [i for i, (_, feature) in enumerate(self.features) if feature.startswith("+")]

    @property
    def _verdicts(self) -> list[int]:
        return [i for i, (witness, _) in enumerate(self.features) if witness != self.features[i - 1][0]]

    def inputs(self, featurised: CandidateFeatures, given: Array) -> Array:
        """Features, the lead of each helpful one over the best rival, and the question's context."""
        context = np.column_stack([given, featurised.context[:, ::-1]]).astype(np.float32)
        # torch converts half precision many times faster than NumPy.
        features, top_two = (
            torch.from_numpy(part).float().numpy() for part in (featurised.features, featurised.top_two)
        )
        return _with_leads(features, top_two, context, featurised.question, np.array(self._helpful))

    def _prior(self, rows: Array) -> Array:
        return BASE + VERDICT_WEIGHT * rows[:, self._verdicts].sum(axis=1, dtype=np.float64)

    def _predict(self, boosters: list[lightgbm.Booster], featurised: CandidateFeatures, given: Array) -> Array:
        scores = [np.empty(0)]
        block = featurised.sizes.cumsum() // 200_000
        for part in (block == b for b in np.unique(block)):
            rows = self.inputs(featurised.questions(part), given[part])
            votes = [booster.predict(rows, num_threads=threads_for(rows)) for booster in boosters if len(rows)]
            scores.append(self._prior(rows) + (np.mean(votes, axis=0) if votes else 0))
        return np.concatenate(scores)

    def _out_of_fold(self, featurised: CandidateFeatures, given: Array) -> Array:
        scores = np.empty(len(featurised.candidates))
        for fold, reranker in enumerate(self.rerankers):
            held = _folds(featurised.subjects) == fold
            scores[held[featurised.question]] = self._predict([reranker], featurised.questions(held), given[held])
        return scores

    def _fitted_first_stage(self, featurised: CandidateFeatures, truth: Truth, settings: Settings) -> lightgbm.Booster:
        taught = truth.hidden > 0
        draws = np.random.default_rng(settings.seed).random(len(taught))
        sample = taught & (draws * featurised.sizes[taught].sum() < settings.effort * FIRST_STAGE_ROWS)
        options = {"num_leaves": 15, "learning_rate": 0.3, "seed": settings.seed}
        return boost(self._examples(featurised, truth, sample), None, options, FIRST_STAGE_TREES)

    def _fitted_reranker(self, short: CandidateFeatures, truth: Truth, fold: int, seed: int) -> lightgbm.Booster:
        taught = truth.hidden > 0
        held = _folds(short.subjects) == fold
        many = len(truth.right) > MANY_ROWS
        options = {
            "num_leaves": int(np.clip(np.sqrt(taught.sum()) / 4, 4, 48)),
            "learning_rate": 0.1 if many else 0.15,
            "feature_fraction": 0.3,
            "extra_trees": not many,  # smoother, but slower to converge
            "seed": seed,
        }
        train, check = (self._examples(short, truth, taught & part) for part in (~held, held))
        return boost(train, check, options, RERANKER_TREES)

    def _examples(self, featurised: CandidateFeatures, truth: Truth, questions: Array) -> Examples:
        own = featurised.questions(questions)
        rows = self.inputs(own, truth.given[questions])
        return Examples(
            rows, self._prior(rows), own.sizes, truth.right[questions[featurised.question]], truth.hidden[questions]
        )


def _shortlisted(featurised: CandidateFeatures, scores: Array) -> Array:
    places = featurised.places(scores)
    behind = featurised.highest(scores)[featurised.question] - scores
    return (places < SHORTEST) | ((places < LONGEST) & (behind < HOPELESS)) | featurised.required


def _folds(subjects: Array) -> Array:
    return subjects % FOLDS


def _merge(answers: Candidates, shortlisted: Array, judged: Array, first_scores: Array) -> Array:
    """Rows off the shortlist keep the first_stage's order, below all that are on it."""
    scores = np.full(len(first_scores), np.inf)
    scores[shortlisted] = judged
    lowest = -answers.highest(-scores)
    best_left = answers.highest(np.where(shortlisted, -np.inf, first_scores))
    left = answers.question[~shortlisted]
    scores[~shortlisted] = first_scores[~shortlisted] + np.minimum(0, lowest[left] - 0.1 - best_left[left])
    return scores


@kernel
def _with_leads(features: Array, top_two: Array, context: Array, question: Array, helpful: Array) -> Array:
    n = features.shape[1]
    rows = np.empty((len(features), n + len(helpful) + context.shape[1]), np.float32)
    for i, q in enumerate(question):
        for j in range(n):
            rows[i, j] = features[i, j]
        for k, j in enumerate(helpful):
            rows[i, n + k] = features[i, j] - top_two[q, 1 if features[i, j] >= top_two[q, 0, j] else 0, j]
        for j in range(context.shape[1]):
            rows[i, n + len(helpful) + j] = context[q, j]
    return rows
