"""Training, beside PyKEEN and beside the machine's limit."""

import time

import numpy as np
import pykeen_peer
import torch
from common import header, row, split_of
from meters import measured
from torch.utils.flop_counter import FlopCounterMode

from kbc import Settings
from kbc.completion.model import Model
from kbc.data.index import Index
from kbc.evaluation.ranking import filtered_ranks
from kbc.models import margin, ntn
from kbc.models.embedding import Embedding
from kbc.ranking.training_set import questions_of

# The best of three set-ups each on validation data: all entities or sampled ones, Adam or Adagrad.
SET_UPS = {
    "anipla": pykeen_peer.SetUp(96, "Adagrad", 0.3, 512, None, 0.05),
    "wn18rr": pykeen_peer.SetUp(96, "Adagrad", 0.3, 2048, 16, 0.01),
}
CHECKPOINTS = (0.1, 0.2, 0.5, 1)  # shares of PyKEEN's time


def _epoch(index, model, dimension, edges):
    tokens = index.names.tokens(settings := Settings(model=model, unit="entity"))
    embedding = Embedding(settings, tokens, index.relations)
    embedding.fit(edges, 1, dimension)
    return lambda: embedding.fit(edges, 1, dimension)


def ntn_epoch(folder):
    facts = split_of(folder).train
    epoch = _epoch(Index(facts), "ntn", ntn.DIMENSION, facts.both_ways(facts.triples))
    header("NTN corruptions", "facts", "kbc s", "PyKEEN s", "ratio")
    peer = pykeen_peer.ntn_epoch(facts, ntn.DIMENSION, ntn.SLICES, 10, margin.BATCH)
    for corruptions in (10, ntn.NeuralTensorNetwork.corruptions):
        ntn.NeuralTensorNetwork.corruptions = corruptions
        # kbc's epoch reads each fact in both directions, and PyKEEN's in one.
        ours = min(measured(epoch).seconds for _ in range(3)) / 2
        row(f"{corruptions} against 10", f"{len(facts.triples):,}", ours, f"{peer:.1f}", round(peer / ours))


def _matmul_peak(dtype):
    matrix = torch.randn(2048, 2048, dtype=dtype)
    return 2 * 2048**3 / min(measured(lambda: matrix @ matrix).seconds for _ in range(5)) / 1e9


def share_of_peak(folder):
    index = Index(split_of(folder).train)
    peaks = {dtype: _matmul_peak(dtype) for dtype in (torch.float32, torch.bfloat16)}
    header("model", "dimension", "GFLOP/s", *(f"of {dtype} peak, {peak:.0f}" for dtype, peak in peaks.items()))
    for model, dimension in (("ntn", ntn.DIMENSION), ("complex", 64), ("complex", 512)):
        epoch = _epoch(index, model, dimension, index.edges)
        with FlopCounterMode(display=False) as counter:
            epoch()
        rate = counter.get_total_flops() / measured(epoch).seconds / 1e9
        row(model, dimension, round(rate), *(f"{rate / peak:.0%}" for peak in peaks.values()))


def _fit_and_rank(split, settings):
    started = time.perf_counter()
    model = Model.fit(split.train, settings, split.valid)
    facts = split.train
    seconds = time.perf_counter() - started
    tests = facts.both_ways(split.test)
    scored = model.pipeline.score(questions_of(tests)[0])
    return seconds, float(np.mean(1 / filtered_ranks(facts, scored, tests, facts.both_ways(split.true))))


def race(folder, seconds):
    """Both are timed while they fit, and not while they are measured."""
    split = split_of(folder)
    curve = pykeen_peer.learning_curve(split, split.test, SET_UPS[folder.name], [seconds * s for s in CHECKPOINTS])
    header(folder.name, "seconds", "test MRR")
    for spent, mrr in curve:
        row("PyKEEN", round(spent), mrr)
    spent, mrr = _fit_and_rank(split, Settings(quick=True))
    row("kbc `--quick`", round(spent), mrr)
