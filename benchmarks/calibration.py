"""Stated against observed precision on graphs thinned in three ways: calibration.py FOLDER...

A cell gives the proposals checked, their mean confidence and the share right. A proposal is checked if the
whole graph has a value for its subject and relation. A graph is first cut to about FACTS facts, by subject.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import torch
from common import header, row, split_of

from kbc import Settings
from kbc.completion.model import Model
from kbc.completion.proposals import propose
from kbc.data.facts import Facts

FACTS = 12_000


def at_random(triples, rng):
    """A fifth of the facts go."""
    return [fact for fact in triples if rng.random() > 0.2]


def bare_entities(triples, rng):
    """Three subjects in ten keep one fact."""
    one = {triples[i][0]: triples[i] for i in rng.permutation(len(triples))}
    bare = {subject for subject in sorted(one) if rng.random() < 0.3}
    return [fact for fact in triples if fact[0] not in bare or one[fact[0]] == fact]


def absent_values(triples, rng):
    """A fifth of the values go whole, unless they fill a fifth of their relation; then a tenth of the facts."""
    uses = Counter(fact[1:] for fact in triples)
    sizes = Counter(fact[1] for fact in triples)
    gone = {value for value in sorted(uses) if rng.random() < 0.2 and uses[value] < 0.2 * sizes[value[0]]}
    return [fact for fact in triples if fact[1:] not in gone and rng.random() > 0.1]


def measure(folder, thin):
    split, rng = split_of(folder), np.random.default_rng(2)
    sampled = rng.random(len(split.train.keys)) < FACTS / len(split.true)
    whole = sorted(split.train.decode(split.true[sampled[split.true[:, 0]]]))
    kept = thin(whole, rng)
    facts = Facts.from_triples(kept, dict(zip(split.train.keys, split.train.names, strict=True)))
    model = Model.fit(facts, Settings())
    relations = range(len(facts.relations))
    truth = set(whole)
    answered = {fact[:2] for fact in whole}
    filled = {fact[:2] for fact in kept}

    def cell(proposals):
        checked = [(p.confidence, p.triple in truth) for p in proposals if p.triple[:2] in answered]
        return "{}: {:.3f}, {:.3f}".format(len(checked), *np.mean(checked, axis=0)) if checked else "none"

    default, likely = (propose(model, relations, 0.9, least).proposals for least in (None, 0.5))
    for_gaps, for_lists = ([p for p in likely if (p.triple[:2] in filled) == to_list] for to_list in (False, True))
    unchecked = sum(p.triple[:2] not in answered for p in default)
    return Path(folder).name, thin.__name__.replace("_", " "), cell(default), unchecked, cell(for_gaps), cell(for_lists)


if __name__ == "__main__":
    header("data", "thinning", "default", "not checked", "empty slots, from 0.5", "additions to lists, from 0.5")
    with ProcessPoolExecutor(initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for cells in pool.map(
            measure, *zip(*product(sys.argv[1:], (at_random, bare_entities, absent_values)), strict=True)
        ):
            row(*cells)
