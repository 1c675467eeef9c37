"""The NTN paper's tables 2 and 3, as means of three seeds: paper_tables.py CORPUS FOLDER..."""

import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import torch
from common import header, row, split_of

from kbc import KnowledgeBase, Settings
from kbc.data.index import Index
from kbc.evaluation.classification import examine
from kbc.evidence.embeddings import EmbeddingWitness

SEEDS = (0, 1, 2)
UNITS = ("word", "char")


def pretrain(corpus, unit, path):
    KnowledgeBase.vectors(corpus, output=path, settings=Settings(unit=unit))


@cache
def load(folder):
    split = split_of(folder)
    return split, Index(split.train)


def accuracies(folder, settings):
    split, index = load(folder)
    model = EmbeddingWitness(index, settings, {})
    model.fit(None)
    return [
        right.mean() for _, right in examine(lambda triples: model.score_edges(triples)[:, None], split, settings.seed)
    ]


def main(corpus, *folders):
    # Steps this small gain little from threads, so each core runs its own fit.
    pool = ProcessPoolExecutor(os.cpu_count(), initializer=torch.set_num_threads, initargs=(1,))
    with tempfile.TemporaryDirectory() as scratch, pool:
        vectors = {unit: Path(scratch, f"{unit}.vec") for unit in UNITS}
        list(pool.map(pretrain, [corpus] * 2, vectors, vectors.values()))
        starts = [
            {"unit": unit, "vectors": vectors[unit] if ready else None} for unit, ready in product(UNITS, (False, True))
        ]
        models = {"single-layer": starts, "ntn": starts, "rescal": [{"unit": "entity"}]}
        header("data", "model", "word, random", "word, pre-trained", "char, random", "char, pre-trained")
        for folder, (model, variants) in product(folders, models.items()):
            runs = [Settings(model=model, seed=seed, **variant) for variant in variants for seed in SEEDS]
            results = np.reshape(list(pool.map(accuracies, [folder] * len(runs), runs)), (len(variants), len(SEEDS), 2))
            row(Path(folder).name, model, *(f"{usual:.1f} ({hard:.1f})" for usual, hard in 100 * results.mean(axis=1)))


if __name__ == "__main__":
    main(*sys.argv[1:])
