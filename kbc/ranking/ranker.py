"""The ranker weighs the witnesses' features. A score is log-odds against "none of these candidates".

A small first stage shortlists each question's candidates, and a larger reranker scores the shortlist. The reranker is
trained four times, each time without a quarter of the subjects. That gives out-of-fold scores to calibrate on;
afterwards the four are averaged.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from kbc.data.candidates import CandidateFeatures, Candidates
from kbc.data.facts import Array
from kbc.ranking.loss import Labels
from kbc.ranking.network import Inputs, Network, Schedule
from kbc.ranking.scaling import Scaler
from kbc.runtime.kernels import kernel
from kbc.runtime.threads import in_threads
from kbc.settings import Settings

SHORTEST, LONGEST = 4, 48  # shortlist
HOPELESS = 7  # log-odds behind the first stage's favourite
FOLDS = 4
ALWAYS_SEEN, STRIDE = 8, 4  # in training: a question's first rows, and one in so many of the rest
FEWEST_QUESTIONS = 60  # below this a network would learn noise, and the witnesses' verdicts are just added up
BASE = -3.0  # the score of a candidate that no witness supports, before any training
BLOCK = 8000  # rows scored at once
FIRST_STAGE_QUESTIONS = 6000
FIRST_STAGE = Schedule(widths=(32,), steps=500, batch=16, rate=0.01, decay=0.01, dropout=0)
RERANKER = Schedule(widths=(64, 32), steps=2000, batch=128, rate=0.011, decay=0.2, dropout=0.1)
EPOCHS, FEWEST_STEPS = 8, 100  # of the reranker, within its steps


@dataclass(frozen=True)
class Stage:
    """Networks with the scaling of their inputs."""

    features: Scaler
    context: Scaler
    networks: list[Network] = field(default_factory=list)

    @classmethod
    def scaled_to(cls, featurised: CandidateFeatures) -> Stage:
        return cls(Scaler.fit(featurised.features), Scaler.fit(featurised.context))


@dataclass(frozen=True)
class Ranker:
    features: list[tuple[str, str]]  # (witness, feature)
    first_stage: Stage | None = None
    reranker: Stage | None = None

    def fit(
        self, featurised: CandidateFeatures, labels: Labels, relations: int, settings: Settings
    ) -> tuple[Ranker, Array]:
        """The fitted ranker, and out-of-fold scores. It learns from the questions that have a hidden answer."""
        taught = labels.hidden > 0
        if self._lone or taught.sum() < FEWEST_QUESTIONS:
            return self, self.score(featurised)
        ranker = replace(self, first_stage=self._fitted_first_stage(featurised, labels, relations, settings))
        first_scores = np.concatenate(in_threads("Shortlisting", ranker._first_scores, _blocks(featurised)))
        keep = _shortlisted(featurised, first_scores)
        short, labels = featurised.rows(keep), labels._replace(right=labels.right[keep])
        stage = Stage.scaled_to(short)
        fold, leading = _folds(short.subjects, taught), short.places(first_scores[keep]) < ALWAYS_SEEN

        # Long shortlists mean hard questions, which take longer to learn.
        epochs = EPOCHS * (2 if np.median(short.sizes[taught]) >= LONGEST / 2 else 1)

        def fitted(held_out: int) -> Network:
            seed, chosen = settings.seed + held_out, taught & (fold != held_out)
            # A sample of the weaker wrong rows stands for them all (sampled softmax).
            certain, drawn = leading | labels.right, np.random.default_rng(seed).random(len(leading)) < 1 / STRIDE
            rows = (certain | drawn) & chosen[short.question]
            inputs = self._inputs(short.rows(rows).questions(chosen), stage, self._helpful)
            inputs.prior[~certain[rows]] += np.log(STRIDE)
            steps = int(np.clip(epochs * chosen.sum() // RERANKER.batch, FEWEST_STEPS, RERANKER.steps))
            own_labels = Labels(labels.right[rows], labels.hidden[chosen])
            network = Network.fit(inputs, own_labels, RERANKER._replace(steps=steps), relations, seed)
            own = self._inputs(short.questions(fold == held_out), stage, self._helpful)
            out_of_fold[(fold == held_out)[short.question]] = network.score(own)
            return network

        out_of_fold = np.empty(len(short.candidates))
        networks = in_threads("Training the reranker", fitted, range(FOLDS))
        ranker = replace(ranker, reranker=replace(stage, networks=networks))
        return ranker, _merged(featurised, keep, out_of_fold, first_scores)

    def score(self, featurised: CandidateFeatures) -> Array:
        if self._lone:
            return featurised.features[:, self._column("+score")].astype(np.float64)
        if not (self.first_stage and self.reranker):
            return self._prior(featurised).astype(np.float64)
        first_scores = np.concatenate([self._first_scores(block) for block in _blocks(featurised)])
        keep = _shortlisted(featurised, first_scores)
        inputs = self._inputs(featurised.rows(keep), self.reranker, self._helpful)
        reranked = np.mean([network.score(inputs) for network in self.reranker.networks], axis=0)
        return _merged(featurised, keep, reranked, first_scores)

    def contributions(self, featurised: CandidateFeatures) -> dict[str, Array]:
        """For each witness and row, its part of the score. With the "base rate", the parts add up to the score."""
        total = self.score(featurised)
        if self._lone:
            return {self.features[0][0]: total}
        parts = np.zeros((len(total), len(self.features)))
        parts[:, self._verdicts] = featurised.features[:, self._verdicts]
        if self.reranker:
            inputs = self._inputs(featurised, self.reranker, self._helpful)
            learned = np.mean([network.attributions(inputs) for network in self.reranker.networks], axis=0)
            parts += learned[:, : len(self.features)]
            parts[:, self._helpful] += learned[:, len(self.features) :]
        owner = np.array([witness for witness, _ in self.features])
        by_witness = {name: parts[:, owner == name].sum(axis=1) for name in dict.fromkeys(owner.tolist())}
        return by_witness | {"base rate": total - parts.sum(axis=1)}

    def describe(self, featurised: CandidateFeatures) -> Array:
        """A row for each candidate, with its features, their leads and its question's context, for other learners."""
        rows = _with_leads(
            featurised.features.astype(np.float32),
            featurised.top_two.astype(np.float32),
            featurised.question,
            self._helpful,
        )
        return np.hstack([rows, featurised.context[featurised.question]])

    @property
    def _lone(self) -> bool:
        return self.features[0][0] == self.features[-1][0]

    @cached_property
    def _helpful(self) -> Array:
        return np.flatnonzero([feature.startswith("+") for _, feature in self.features])

    @cached_property
    def _verdicts(self) -> Array:
        """Each witness's first feature."""
        return np.flatnonzero([witness != self.features[i - 1][0] for i, (witness, _) in enumerate(self.features)])

    def _column(self, name: str) -> int:
        return [feature for _, feature in self.features].index(name)

    def _prior(self, featurised: CandidateFeatures) -> Array:
        return BASE + featurised.features[:, self._verdicts].sum(axis=1, dtype=np.float32)

    def _inputs(self, featurised: CandidateFeatures, stage: Stage, leads: Array | None = None) -> Inputs:
        """`leads` are the features whose lead over the best rival is an input too."""
        rows = stage.features(featurised.features)
        if leads is not None:
            rows = _with_leads(rows, stage.features(featurised.top_two), featurised.question, leads)
        context = np.hstack([stage.context(featurised.context), np.ones((len(featurised.sizes), 1), np.float32)])
        return Inputs(rows, self._prior(featurised), context, featurised.relations, featurised.sizes)

    def _first_scores(self, featurised: CandidateFeatures) -> Array:
        assert self.first_stage
        return self.first_stage.networks[0].score(self._inputs(featurised, self.first_stage)).astype(np.float64)

    def _fitted_first_stage(
        self, featurised: CandidateFeatures, labels: Labels, relations: int, settings: Settings
    ) -> Stage:
        taught = labels.hidden > 0
        drawn = taught & (
            np.random.default_rng(settings.seed).random(len(taught)) * taught.sum() < FIRST_STAGE_QUESTIONS
        )
        sample, own = (
            featurised.questions(drawn),
            Labels(labels.right[drawn[featurised.question]], labels.hidden[drawn]),
        )
        stage = Stage.scaled_to(sample)
        steps = int(np.clip(2 * drawn.sum() // FIRST_STAGE.batch, FEWEST_STEPS, FIRST_STAGE.steps))
        network = Network.fit(
            self._inputs(sample, stage),
            own,
            FIRST_STAGE._replace(steps=steps),
            relations,
            settings.seed,
        )
        return replace(stage, networks=[network])


def _folds(subjects: Array, taught: Array) -> Array:
    """Dealt in turn among the taught subjects. With too few of those, its questions are dealt instead."""
    distinct = np.unique(subjects[taught])
    return (np.searchsorted(distinct, subjects) if len(distinct) >= FOLDS else taught.cumsum()) % FOLDS


def _blocks(featurised: CandidateFeatures) -> list[CandidateFeatures]:
    """Of about BLOCK rows each, so that temporaries stay in the processor's cache."""
    ends = np.append(0, featurised.sizes.cumsum())
    cuts = np.unique([0, *np.searchsorted(ends, np.arange(BLOCK, ends[-1], BLOCK)), len(ends) - 1]).tolist()
    return [featurised.taking(slice(low, high), slice(ends[low], ends[high])) for low, high in pairwise(cuts)]


def _shortlisted(featurised: CandidateFeatures, scores: Array) -> Array:
    places = featurised.places(scores)
    behind = featurised.highest(scores)[featurised.question] - scores
    return (places < SHORTEST) | ((places < LONGEST) & (behind < HOPELESS)) | featurised.required


def _merged(candidates: Candidates, shortlisted: Array, reranked: Array, first_scores: Array) -> Array:
    """Rows off the shortlist keep the first stage's order, below all that are on it."""
    scores = np.full(len(first_scores), np.inf)
    scores[shortlisted] = reranked
    lowest = -candidates.highest(-scores)
    best_left = candidates.highest(np.where(shortlisted, -np.inf, first_scores))
    left = candidates.question[~shortlisted]
    scores[~shortlisted] = first_scores[~shortlisted] + np.minimum(0, lowest[left] - 0.1 - best_left[left])
    return scores


@kernel
def _with_leads(features: Array, top_two: Array, question: Array, helpful: Array) -> Array:
    n = features.shape[1]
    rows = np.empty((len(features), n + len(helpful)), np.float32)
    for i, q in enumerate(question):
        for j in range(n):
            rows[i, j] = features[i, j]
        for k, j in enumerate(helpful):
            rows[i, n + k] = features[i, j] - top_two[q, 1 if features[i, j] >= top_two[q, 0, j] else 0, j]
    return rows
