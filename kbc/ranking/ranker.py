"""The combiner: gradient-boosted trees that weigh the witnesses.

A quick sifter shortlists each question's candidates and judges score the shortlist. Each judge is trained
without a third of the subjects, which gives out-of-fold scores to calibrate on; afterwards they are averaged.
A score is log-odds against "none of these", which is the right answer whenever a true one is not listed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.evidence.candidates import Answers, Hearing
from kbc.ranking.boosting import Examples, boost, threads_for
from kbc.ranking.openmp import lightgbm
from kbc.runtime import distributed, progress
from kbc.runtime.kernels import kernel
from kbc.settings import Settings

SHORTEST, LONGEST = 4, 24  # shortlist
HOPELESS = 6  # log-odds behind the sifter's favourite
FOLDS = 3
SIFTER_ROWS, MANY_ROWS = 500_000, 600_000
SIFTER_TREES, JUDGE_TREES = 40, 600  # at most
FEWEST_QUESTIONS = 60  # below this the trees would learn noise, and the witnesses' verdicts are just added up
VERDICT_WEIGHT, BASE = 1.0, -3.0


class Truth(NamedTuple):
    right: Array  # for each row
    hidden: Array  # for each question: how many true answers it has
    given: Array  # for each question: did the caller supply it? Those may differ from masked ones in kind.


@dataclass
class Ranker:
    features: list[tuple[str, str]]  # (witness, feature)
    sifter: lightgbm.Booster | None = None
    judges: list[lightgbm.Booster] = field(default_factory=list)

    def fit(self, hearing: Hearing, truth: Truth, settings: Settings) -> Array:
        """Returns out-of-fold scores."""
        if self._lone or np.count_nonzero(truth.hidden) < FEWEST_QUESTIONS:
            return self.score(hearing)
        with progress.stage("Fitting 3/4: the ranker", 1 + FOLDS) as advance:
            self.sifter = distributed.once(lambda: self._fitted_sifter(hearing, truth, settings))
            sifter_scores = self._predict([self.sifter], hearing, truth.given)
            keep = _shortlisted(hearing, sifter_scores)
            short = hearing.rows(keep)
            short_truth = truth._replace(right=truth.right[keep])

            def judges(folds: Sequence[int]) -> Iterator[lightgbm.Booster]:
                for fold in folds:
                    advance(1)
                    yield self._fitted_judge(short, short_truth, fold, settings.seed)

            self.judges = distributed.shared(judges, range(FOLDS))
            return _merge(hearing, keep, self._out_of_fold(short, truth.given), sifter_scores)

    def score(self, hearing: Hearing, given: bool = False) -> Array:
        """`given` is as in `Truth`."""
        if self._lone:
            return hearing.features[:, 1].astype(np.float64)
        flags = np.full(len(hearing.sizes), given)
        if self.sifter is None:
            return self._predict([], hearing, flags)
        sifter_scores = self._predict([self.sifter], hearing, flags)
        keep = _shortlisted(hearing, sifter_scores)
        judged = self._predict(self.judges, hearing.rows(keep), flags)
        return _merge(hearing, keep, judged, sifter_scores)

    def contributions(self, hearing: Hearing) -> dict[str, Array]:
        """For each witness and row, its part of the judges' score. The parts add up to the score."""
        if self._lone:
            return {self.features[0][0]: self.score(hearing)}
        rows = self.inputs(hearing, np.zeros(len(hearing.sizes), bool))
        parts = np.zeros((len(rows), rows.shape[1] + 1))
        for judge in self.judges:
            parts += np.asarray(judge.predict(rows, pred_contrib=True)) / len(self.judges)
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

    def inputs(self, hearing: Hearing, given: Array) -> Array:
        """Features, the lead of each helpful one over the best rival, and the question's context."""
        context = np.column_stack([given, hearing.context[:, ::-1]]).astype(np.float32)
        # torch converts half precision many times faster than NumPy.
        features, top_two = (torch.from_numpy(part).float().numpy() for part in (hearing.features, hearing.top_two))
        return _with_leads(features, top_two, context, hearing.question, np.array(self._helpful))

    def _prior(self, rows: Array) -> Array:
        return BASE + VERDICT_WEIGHT * rows[:, self._verdicts].sum(axis=1, dtype=np.float64)

    def _predict(self, boosters: list[lightgbm.Booster], hearing: Hearing, given: Array) -> Array:
        scores = [np.empty(0)]
        block = hearing.sizes.cumsum() // 200_000
        for part in (block == b for b in np.unique(block)):
            rows = self.inputs(hearing.questions(part), given[part])
            votes = [booster.predict(rows, num_threads=threads_for(rows)) for booster in boosters if len(rows)]
            scores.append(self._prior(rows) + (np.mean(votes, axis=0) if votes else 0))
        return np.concatenate(scores)

    def _out_of_fold(self, hearing: Hearing, given: Array) -> Array:
        scores = np.empty(len(hearing.candidates))
        for fold, judge in enumerate(self.judges):
            held = _folds(hearing.subjects) == fold
            scores[held[hearing.question]] = self._predict([judge], hearing.questions(held), given[held])
        return scores

    def _fitted_sifter(self, hearing: Hearing, truth: Truth, settings: Settings) -> lightgbm.Booster:
        taught = truth.hidden > 0
        lots = np.random.default_rng(settings.seed).random(len(taught))
        sample = taught & (lots * hearing.sizes[taught].sum() < settings.effort * SIFTER_ROWS)
        options = {"num_leaves": 15, "learning_rate": 0.3, "seed": settings.seed}
        return boost(self._examples(hearing, truth, sample), None, options, SIFTER_TREES)

    def _fitted_judge(self, short: Hearing, truth: Truth, fold: int, seed: int) -> lightgbm.Booster:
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
        return boost(train, check, options, JUDGE_TREES)

    def _examples(self, hearing: Hearing, truth: Truth, questions: Array) -> Examples:
        own = hearing.questions(questions)
        rows = self.inputs(own, truth.given[questions])
        return Examples(
            rows, self._prior(rows), own.sizes, truth.right[questions[hearing.question]], truth.hidden[questions]
        )


def _shortlisted(hearing: Hearing, scores: Array) -> Array:
    places = hearing.places(scores)
    behind = hearing.highest(scores)[hearing.question] - scores
    return (places < SHORTEST) | ((places < LONGEST) & (behind < HOPELESS)) | hearing.required


def _folds(subjects: Array) -> Array:
    return subjects % FOLDS


def _merge(answers: Answers, shortlisted: Array, judged: Array, sifted: Array) -> Array:
    """Rows off the shortlist keep the sifter's order, below all that are on it."""
    scores = np.full(len(sifted), np.inf)
    scores[shortlisted] = judged
    lowest = -answers.highest(-scores)
    best_left = answers.highest(np.where(shortlisted, -np.inf, sifted))
    left = answers.question[~shortlisted]
    scores[~shortlisted] = sifted[~shortlisted] + np.minimum(0, lowest[left] - 0.1 - best_left[left])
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
