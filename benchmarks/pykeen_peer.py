"""PyKEEN as the peer: its NTN's epoch, and the MRR that its best set-up reaches in a given time."""

import logging
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import NTN, ComplEx
from pykeen.training import LCWATrainingLoop, SLCWATrainingLoop, TrainingCallback
from pykeen.triples import CoreTriplesFactory

logging.disable(logging.WARNING)
warnings.simplefilter("ignore")


@dataclass(frozen=True)
class SetUp:
    """ComplEx with inverse triples, cross-entropy and an L3 penalty."""

    rank: int
    optimiser: str
    rate: float
    batch: int
    negatives: int | None  # None scores every entity
    penalty: float


class OutOfTime(Exception):
    pass


def factory(facts, inverse=False):
    triples = torch.as_tensor(facts.triples).long()
    return CoreTriplesFactory.create(triples, len(facts.keys), len(facts.relations), create_inverse_triples=inverse)


def ntn_epoch(facts, dimension, slices, corruptions, batch):
    triples = factory(facts)
    model = NTN(triples_factory=triples, embedding_dim=dimension, num_slices=slices, random_seed=0)
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=triples,
        optimizer=torch.optim.Adam(model.parameters(), fused=True),
        negative_sampler_kwargs={"num_negs_per_pos": corruptions},
        automatic_memory_optimization=False,
    )
    started = time.perf_counter()
    loop.train(triples, 1, batch, use_tqdm=False)
    return time.perf_counter() - started


def learning_curve(split, tests, set_up, checkpoints):
    """(seconds of training, MRR) at each checkpoint. Measuring does not count as time."""
    triples = factory(split.train, inverse=True)
    small = partial(torch.nn.init.normal_, std=0.01)
    model = ComplEx(
        triples_factory=triples,
        embedding_dim=set_up.rank,
        loss="crossentropy",
        regularizer="powersum",
        regularizer_kwargs={"p": 3.0, "weight": set_up.penalty},
        entity_initializer=small,
        relation_initializer=small,
        random_seed=0,
    )
    optimiser = getattr(torch.optim, set_up.optimiser)(model.parameters(), lr=set_up.rate, fused=True)
    common = {
        "model": model,
        "triples_factory": triples,
        "optimizer": optimiser,
        "automatic_memory_optimization": False,
    }
    loop = (
        SLCWATrainingLoop(**common, negative_sampler_kwargs={"num_negs_per_pos": set_up.negatives})
        if set_up.negatives
        else LCWATrainingLoop(**common)
    )
    known, curve = [torch.as_tensor(split.true).long()], []

    class Clock(TrainingCallback):
        started = time.perf_counter()

        def post_batch(self, *_, **__):
            if (spent := time.perf_counter() - self.started) < checkpoints[len(curve)]:
                return
            result = RankBasedEvaluator().evaluate(
                model, torch.as_tensor(tests).long(), 256, additional_filter_triples=known, use_tqdm=False
            )
            curve.append((spent, result.get_metric("both.realistic.inverse_harmonic_mean_rank")))
            model.train()
            self.started = time.perf_counter() - spent
            if len(curve) == len(checkpoints):
                raise OutOfTime

    with suppress(OutOfTime):
        loop.train(triples, 100_000, set_up.batch, use_tqdm=False, callbacks=[Clock()])
    return curve
