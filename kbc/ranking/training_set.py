"""Questions with known answers, on which the ranker and the confidences are fitted."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from kbc.data.candidates import CandidateFeatures
from kbc.data.facts import Array, no_triples, positions
from kbc.evidence.ensemble import Ensemble
from kbc.evidence.witness import State
from kbc.ranking.loss import Labels
from kbc.ranking.masks import AT_RANDOM, Mask, draw_masks
from kbc.runtime import progress
from kbc.runtime.distributed import in_processes

MOST_ROUNDS = 6
FACTS_FITTED = 140_000  # over all rounds, which bounds their cost
TWO_ROUNDS = 75_000  # facts, up to which one mask would hide too few for each relation
CONTROLS = 2000


@dataclass(frozen=True)
class TrainingSet:
    featurised: CandidateFeatures
    right: Array  # for each candidate
    truth: Array  # rows of (question, hidden answer)
    disturbed: Array  # for each question: did it lose answers other than at random?
    absent: Array  # for each question: were all its answers' values hidden whole?
    weight: Array  # for each question: how many it stands for
    rate: float  # see Mask.rate

    @property
    def labels(self) -> Labels:
        return Labels(self.right, np.bincount(self.truth[:, 0], minlength=len(self.weight)))


def is_among(question: Array, answers: Array, truth: Array) -> Array:
    """Whether each pair is one of the rows of (question, answer)."""
    return positions((truth[:, 0] << 32) + truth[:, 1])((question.astype(np.int64) << 32) + answers) >= 0


def questions_of(edges: Array) -> tuple[Array, Array]:
    """The distinct (subject, relation) rows, sorted by relation, and each edge's row among them."""
    codes, position = np.unique((edges[:, 1].astype(np.int64) << 32) + edges[:, 0], return_inverse=True)
    return np.column_stack([codes & 0xFFFFFFFF, codes >> 32]), position


def draw_training_set(ensemble: Ensemble, extra: Array | None = None) -> tuple[Ensemble, TrainingSet]:
    """Also fits the ensemble. `extra` are true triples outside the graph, such as a validation set.

    Embeddings cannot forget, so each masked graph gets new witnesses. The last then learn the rest.
    """
    index, settings = ensemble.index, ensemble.settings
    rng = np.random.default_rng(settings.seed)
    thorough = settings.model == "ensemble" and not settings.quick
    # A lone model has no ranker to teach, and a quick one little time, so the caller's questions are enough.
    masks = draw_masks(index, _rounds(ensemble), rng, settings.effort) if extra is None or thorough else []
    for witness in ensemble.witnesses:
        witness.prepare()
    work = partial(_on_masked_graph, ensemble, masks)
    done = in_processes("Fitting 1/4: masked graphs", work, range(len(masks)))
    parts = [asked for asked, _ in done]
    with progress.stage("Fitting 2/4: the whole graph"):
        if masks:
            ensemble = Ensemble(index, settings, done[-1][1]).fit(index.triples[masks[-1].hidden])
        else:
            ensemble.fit()
    if extra is not None or not parts:
        parts.append(ask_about(ensemble, no_triples() if extra is None else extra, None, 1, rng))
    return ensemble, _joined(parts)


def _rounds(ensemble: Ensemble) -> int:
    costly = ensemble.settings.model != "ensemble" or any(witness.costly for witness in ensemble.witnesses)
    facts, effort = len(ensemble.index.triples), ensemble.settings.effort
    budget = effort * FACTS_FITTED / (2 if costly else 1)
    rounds = int(np.clip(budget // facts, 1 + (facts <= TWO_ROUNDS * effort), MOST_ROUNDS - 2 * costly))
    return max(1, rounds - rounds % 2)  # so that no core waits for an odd one


def _on_masked_graph(ensemble: Ensemble, masks: list[Mask], round_: int) -> tuple[TrainingSet, dict[str, State]]:
    index, settings = ensemble.index, ensemble.settings
    mask, rng = masks[round_], np.random.default_rng([settings.seed, round_])
    masked = ensemble.unfitted(index.with_triples(index.triples[~mask.hidden])).fit()
    asked = ask_about(masked, index.triples[mask.hidden], mask, int(settings.effort * CONTROLS / len(masks)), rng)
    return asked, masked.states if round_ == len(masks) - 1 else {}


def ask_about(
    ensemble: Ensemble, hidden: Array, mask: Mask | None, controls: int, rng: np.random.Generator
) -> TrainingSet:
    """Also asks some subjects from which nothing was hidden, or every complete list would look open.

    Thinned subjects and absent values imitate real gaps, so they are answers only to the slots that they left empty.
    To any other question only the facts hidden at random are, and the rest count as neither right nor wrong.
    """
    index = ensemble.index
    studied = index.studied[hidden[:, 1]] | (mask is None)
    edges = index.facts.both_ways(hidden[studied])
    at_random, of_absent_value = (
        (np.tile(kind[mask.hidden][studied], 2) for kind in (mask.at_random, mask.absent))
        if mask
        else (np.ones(len(edges), bool), np.zeros(len(edges), bool))
    )
    emptied = (edges[:, 1] < index.relations // 2) & ~index.is_filled(edges)
    answers, ignored = edges[at_random | emptied], edges[~(at_random | emptied)]
    filled = questions_of(index.edges[index.studied[index.edges[:, 1]]])[0]
    control = filled[rng.permutation(len(filled))[:controls]]
    questions, position = questions_of(np.concatenate([answers[:, :2], control]))
    truth = np.column_stack([position[: len(answers)], answers[:, 2]]).astype(np.int64)

    def count(flags: Array) -> Array:
        """Of each question's hidden edges."""
        asked = positions((questions[:, 1] << 32) + questions[:, 0])((edges[:, 1].astype(np.int64) << 32) + edges[:, 0])
        return np.bincount(asked[(asked >= 0) & flags], minlength=len(questions))

    lost = count(np.ones(len(edges), bool))
    disturbed = (count(at_random) < lost) | (mask is None)
    absent = (count(of_absent_value) == lost) & (lost > 0)
    weight = np.where(lost > 0, 1, len(filled) / max(len(control), 1))
    featurised = ensemble.featurise(questions, lambda batch: batch, ignored)
    right = is_among(featurised.question, featurised.candidates, truth)
    return TrainingSet(featurised, right, truth, disturbed, absent, weight, mask.rate if mask else AT_RANDOM)


def _joined(parts: list[TrainingSet]) -> TrainingSet:
    firsts = np.cumsum([0] + [len(part.weight) for part in parts[:-1]])
    truth = np.concatenate([part.truth + np.array([first, 0]) for part, first in zip(parts, firsts, strict=True)])
    names = ("right", "disturbed", "absent", "weight")
    columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    featurised = CandidateFeatures.join([part.featurised for part in parts])
    return TrainingSet(featurised, truth=truth, rate=parts[0].rate, **columns)
