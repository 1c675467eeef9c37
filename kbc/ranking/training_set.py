"""Questions with known answers, on which the ranker and the confidences are fitted."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from kbc.data.facts import Array, Facts, no_triples
from kbc.data.index import Index
from kbc.evidence.candidates import CandidateFeatures
from kbc.evidence.ensemble import Ensemble
from kbc.evidence.witness import State
from kbc.ranking.masks import AT_RANDOM, Mask, draw_masks
from kbc.runtime import progress
from kbc.runtime.threads import in_threads
from kbc.settings import Settings

MOST_ROUNDS = 8
FACTS_FITTED = 200_000  # over all rounds, which bounds their cost
CONTROLS = 6000


@dataclass(frozen=True)
class TrainingSet:
    featurised: CandidateFeatures
    truth: Array  # rows of (question, hidden answer)
    disturbed: Array  # for each question: did it lose answers other than at random?
    absent: Array  # for each question: were all its answers' values hidden whole?
    given: Array  # for each question: did the caller supply it?
    weight: Array  # for each question: how many it stands for
    rate: float  # see Mask.rate

    @property
    def hidden(self) -> Array:
        return np.bincount(self.truth[:, 0], minlength=len(self.weight))

    def is_right(self, question: Array, answers: Array) -> Array:
        return np.isin((question.astype(np.int64) << 32) + answers, (self.truth[:, 0] << 32) + self.truth[:, 1])


def questions_of(edges: Array) -> tuple[Array, Array]:
    """The distinct (subject, relation) rows, sorted by relation, and each edge's row among them."""
    codes, position = np.unique((edges[:, 1].astype(np.int64) << 32) + edges[:, 0], return_inverse=True)
    return np.column_stack([codes & 0xFFFFFFFF, codes >> 32]), position


def draw_training_set(facts: Facts, settings: Settings, given: Array | None) -> tuple[Ensemble, TrainingSet]:
    """Embeddings cannot forget, so each masked graph gets new witnesses. The last then learn the rest."""
    index = Index(facts)
    rng = np.random.default_rng(settings.seed)
    effort = settings.effort
    thorough = settings.model == "ensemble" and not settings.quick
    budget = effort * FACTS_FITTED / (1 if settings.model == "ensemble" else 2)  # a lone model trains longer
    rounds = int(np.clip(budget // len(facts.triples), 1, MOST_ROUNDS))
    # A lone model has no combiner to teach, and a quick one little time, so the caller's questions are enough.
    masks = draw_masks(index, rounds, rng, effort) if given is None or thorough else []

    def on_masked_graph(round_: int) -> tuple[TrainingSet, dict[str, State]]:
        mask = masks[round_]
        own_rng = np.random.default_rng([settings.seed, round_])
        masked = Ensemble(index.with_triples(facts.triples[~mask.hidden]), settings).fit()
        asked = ask_about(masked, facts.triples[mask.hidden], mask, int(effort * CONTROLS / len(masks)), own_rng)
        return asked, masked.states if mask is masks[-1] else {}

    step = "Fitting 1/4: masked graphs"
    with progress.stage(step) if len(masks) == 1 else nullcontext():  # `in_threads` announces only several
        done = in_threads(step, on_masked_graph, range(len(masks)))
    parts = [asked for asked, _ in done]
    ensemble = Ensemble(index, settings, done[-1][1] if done else None)
    with progress.stage("Fitting 2/4: the whole graph"):
        ensemble.fit(facts.triples[masks[-1].hidden] if masks else None)
    if given is not None or not parts:
        parts.append(ask_about(ensemble, no_triples() if given is None else given, None, 1, rng))
    return ensemble, _joined(parts)


def ask_about(
    ensemble: Ensemble, hidden: Array, mask: Mask | None, controls: int, rng: np.random.Generator
) -> TrainingSet:
    """Also asks some subjects from which nothing was hidden, or every complete list would look open."""
    index = ensemble.index
    studied = index.studied[hidden[:, 1]] | (mask is None)
    edges = index.facts.both_ways(hidden[studied])
    filled = questions_of(index.edges[index.studied[index.edges[:, 1]]])[0]
    control = filled[rng.permutation(len(filled))[:controls]]
    questions, position = questions_of(np.concatenate([edges[:, :2], control]))
    truth = np.column_stack([position[: len(edges)], edges[:, 2]]).astype(np.int64)
    asked = np.bincount(truth[:, 0], minlength=len(questions))
    given = np.full(len(questions), mask is None)
    disturbed, absent = given, np.zeros(len(questions), bool)
    if mask:
        at_random, of_absent_values = (
            np.bincount(truth[:, 0], np.tile(kind[mask.hidden][studied], 2), len(questions))
            for kind in (mask.at_random, mask.absent)
        )
        disturbed = at_random < asked
        absent = (of_absent_values == asked) & (asked > 0)
    weight = np.where(asked > 0, 1, len(filled) / len(control))
    featurised = ensemble.featurise(questions, lambda batch: batch)
    return TrainingSet(featurised, truth, disturbed, absent, given, weight, mask.rate if mask else AT_RANDOM)


def _joined(parts: list[TrainingSet]) -> TrainingSet:
    firsts = np.cumsum([0] + [len(part.weight) for part in parts[:-1]])
    truth = np.concatenate([part.truth + np.array([first, 0]) for part, first in zip(parts, firsts, strict=True)])
    by_question = ("disturbed", "absent", "given", "weight")
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in by_question}
    return TrainingSet(
        CandidateFeatures.join([part.featurised for part in parts]), truth, rate=parts[0].rate, **columns
    )
