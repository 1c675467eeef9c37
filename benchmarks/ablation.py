"""The change in validation MRR when the ranker loses one witness's features: ablation.py FOLDER...

The ranker is fitted on the validation questions alone and scored out of fold. Candidates stay the same.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from common import header, row, split_of

from kbc import Settings
from kbc.data.index import Index
from kbc.evaluation.ranking import filtered_ranks
from kbc.evidence.ensemble import ENSEMBLE, Ensemble
from kbc.ranking.ranker import Ranker
from kbc.ranking.training_set import ask_about


def ablate(folder):
    split = split_of(folder)
    facts = split.train
    ensemble = Ensemble(Index(split.train), Settings()).fit()
    training = ask_about(ensemble, split.valid, None, 1, np.random.default_rng(0))
    batch = training.featurised

    def mrr(without):
        kept = [i for i, (witness, _) in enumerate(ensemble.features) if witness != without]
        featurised = replace(
            batch, features=batch.features.take(kept, axis=1), top_two=batch.top_two.take(kept, axis=2)
        )
        _, scores = Ranker([ensemble.features[i] for i in kept]).fit(
            featurised, training.labels, ensemble.index.relations, Settings()
        )
        return np.mean(
            1 / filtered_ranks(facts, batch.scored(scores), facts.both_ways(split.valid), facts.both_ways(split.true))
        )

    cores = torch.get_num_threads()
    with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        whole, *others = pool.map(mrr, [None, *(witness.name for witness in ENSEMBLE)])
    torch.set_num_threads(cores)
    return whole, *(f"{other - whole:+.3f}" for other in others)


if __name__ == "__main__":
    header("data", "all", *(witness.name for witness in ENSEMBLE))
    for folder in sys.argv[1:]:
        row(Path(folder).name, *ablate(folder))
