"""kbc's ranks against PyKEEN's evaluator on the same tied scores: uv run --with pykeen pykeen_agreement.py FOLDER"""

import sys

import numpy as np
import torch
from common import header, row, split_of
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import MarginalDistributionBaseline
from pykeen.triples import CoreTriplesFactory

from kbc.data.candidates import Scored
from kbc.evaluation.ranking import filtered_ranks
from kbc.ranking.training_set import questions_of


def main(folder):
    split = split_of(folder)
    facts, relations = split.train, len(split.train.relations)
    train, valid, test = (torch.as_tensor(rows).long() for rows in (facts.triples, split.valid, split.test))
    # Relation frequencies as scores: most candidates tie.
    model = MarginalDistributionBaseline(
        CoreTriplesFactory.create(train, len(facts.keys), relations), entity_margin=False
    )
    model.register_buffer("placed", torch.zeros(1))  # the evaluator reads a model's device from its tensors
    theirs = RankBasedEvaluator().evaluate(model, test, 256, additional_filter_triples=[train, valid], use_tqdm=False)
    questions = questions_of(facts.both_ways(split.test))[0]
    tails, heads = (torch.as_tensor(questions[(questions[:, 1] >= relations) == side]) for side in (False, True))
    dense = torch.cat([model.predict_t(tails), model.predict_h(heads.flip(1) - torch.tensor([relations, 0]))]).numpy()
    listed = dense > 0
    scored = Scored(*questions.T, *np.zeros((2, len(questions))), listed.sum(1), np.nonzero(listed)[1], dense[listed])
    ranks = filtered_ranks(facts, scored, facts.both_ways(split.test), facts.both_ways(split.true))
    ours = {
        "arithmetic_mean_rank": ranks.mean(),
        "inverse_harmonic_mean_rank": (1 / ranks).mean(),
        "hits_at_10": (ranks <= 10).mean(),
    }
    header("metric", "kbc", "PyKEEN")
    for metric, value in ours.items():
        row(metric, f"{value:.7g}", f"{theirs.get_metric(f'both.realistic.{metric}'):.7g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
