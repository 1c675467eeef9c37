"""Structure learning, which the paper leaves open: fitting alternates with moves, until held-out slots object."""

from dataclasses import dataclass

import numpy as np

from kbc.data.facts import Array
from kbc.ontology import grafting, moves
from kbc.ontology.corpus import Corpus
from kbc.ontology.fitting import fit
from kbc.ontology.likelihood import Likelihood, offsets_of
from kbc.ontology.residual import Residual
from kbc.ontology.rules import Ontology
from kbc.ontology.seeds import seeded
from kbc.runtime import progress

ROUNDS = 4
EDGE_COST = 2.0  # in log-likelihood
PENALTIES = (2.5, 3.5, 5.0, 7.0)  # λ1
TRIAL_ITERATIONS, FINAL_ITERATIONS = 20, 60
FINAL_PENALTY = 0.75  # of the search's, as no more structure is being chosen
HELD_OUT = 10  # one passage in this many
PASSAGE = 40  # sentences. Neighbouring ones repeat each other, so they are held out together.
WORTHWHILE = 0.005  # gain for each held-out slot
# Slots of a text on which moves are tried, and on which the result is fitted. Those of triples mostly coincide.
SEARCHED, FITTED = 80_000, 400_000


@dataclass(frozen=True)
class Found:
    ontology: Ontology
    l1: float
    held_out: float  # mean log pseudo-likelihood at the end of the search
    by_frequency: float  # the same, without any rule


def search(corpus: Corpus, most_concepts: int, seed: int) -> Found:
    train, held = split(_at_most(corpus, SEARCHED, seed), seed)

    def judged(ontology: Ontology) -> float:
        return Likelihood(ontology, held, offsets_of(train)).mean()

    def tried(ontology: Ontology, penalties: tuple[float, ...]) -> tuple[float, Ontology, float]:
        """The held-out score, the fit and the penalty, which rises for as long as that helps."""
        best = -np.inf, ontology, penalties[0]
        for penalty in penalties:
            ontology = moves.prune(fit(ontology, train, penalty, TRIAL_ITERATIONS))
            if (score := judged(ontology)) <= best[0]:
                break
            best = score, ontology, penalty
        return best

    with progress.stage("Inducing concepts", ROUNDS + 2) as advance:
        start = seeded(corpus, most_concepts)
        best, ontology, l1 = tried(_with_concepts(start, Residual(start, train), most_concepts), PENALTIES[:1])
        advance(1)
        for round_ in range(ROUNDS):
            # The first grafts are the most numerous, so they choose the penalty.
            score, moved, penalty = tried(_moved(ontology, train, l1, most_concepts), (l1,) if round_ else PENALTIES)
            gain = score - best
            if gain > 0 or (gain > -WORTHWHILE and moved.edges < ontology.edges):
                best, ontology, l1 = score, moved, penalty
            advance(1)
            if gain < WORTHWHILE:
                break
        corpus = _at_most(corpus, FITTED, seed)
        ontology = _grafted(moves.nest(ontology), corpus, Residual(ontology, corpus), l1)
        l1 *= FINAL_PENALTY
        ontology = moves.prune(fit(grafting.graft_sightings(ontology, corpus), corpus, l1, FINAL_ITERATIONS))
    return Found(ontology, l1, best, judged(Ontology(start.rows)))


def split(corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
    held = _draws(corpus, seed) % HELD_OUT == HELD_OUT - 1
    return corpus.where(~held), corpus.where(held)


def _draws(corpus: Corpus, seed: int) -> Array:
    """For each slot, its passage's place in a random order."""
    length = np.clip(corpus.sentences.max() // 200, 1, PASSAGE) if corpus.from_text else 1
    passages = corpus.sentences // length
    return np.random.default_rng(seed).permutation(passages.max() + 1)[passages]


def _at_most(corpus: Corpus, slots: int, seed: int) -> Corpus:
    if not corpus.from_text or len(corpus.nouns) <= slots:
        return corpus
    draws = _draws(corpus, seed)
    return corpus.where(draws <= np.partition(draws, slots)[slots])


def _room(ontology: Ontology, most_concepts: int) -> int:
    return max(0, most_concepts - int(np.count_nonzero(ontology.extents.sum(axis=0)[ontology.words :])))


def _with_concepts(ontology: Ontology, residual: Residual, most_concepts: int) -> Ontology:
    return moves.add_concepts(ontology, residual, EDGE_COST, _room(ontology, most_concepts))


def _grafted(ontology: Ontology, corpus: Corpus, residual: Residual, l1: float) -> Ontology:
    ontology = grafting.graft_attributes(ontology, residual, l1, EDGE_COST)
    ontology = grafting.graft_composites(ontology, corpus, EDGE_COST)
    return grafting.graft_hints(grafting.graft_members(ontology, residual, l1, EDGE_COST), corpus)


def _moved(ontology: Ontology, corpus: Corpus, l1: float, most_concepts: int) -> Ontology:
    residual = Residual(ontology, corpus)
    ontology = moves.merge_attributes(moves.add_parents(moves.nest(ontology), _room(ontology, most_concepts)))
    return _with_concepts(_grafted(ontology, corpus, residual, l1), residual, most_concepts)
