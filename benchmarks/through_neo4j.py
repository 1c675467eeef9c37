"""Tail MRR of `predict` on an imported graph, after a refresh and after a full fit: through_neo4j.py FOLDER

The refresh follows an import of the last twentieth of the training facts. No validation facts are used.
"""

import random
import sys

import numpy as np
from common import private_base, split_of, timed

from kbc.loaders.exports import write_rows
from kbc.loaders.headers import ENDS


def main(folder):
    split = split_of(folder)
    train, test, true = (split.train.decode(rows) for rows in (split.train.triples, split.test, split.true))
    random.Random(0).shuffle(train)
    true = set(true)

    def reciprocal_rank(fact, prediction):
        listed = [a.entity for a in prediction.answers if a.entity == fact[2] or (*fact[:2], a.entity) not in true]
        return 1 / (1 + listed.index(fact[2])) if fact[2] in listed else 0

    with private_base() as base:
        for part in (train[len(train) // 20 :], train):
            write_rows(base.home / "facts.tsv", ENDS, [dict(zip(ENDS, fact, strict=True)) for fact in part])
            base.import_files(base.home / "facts.tsv")
            if part is not train:
                base.train()
        for refit in (False, True):
            how = timed("train", lambda: base.train(refit=refit)).how  # noqa: B023
            predictions = base.predict([(head, relation, None) for head, relation, _ in test], top=100)
            print(f"{how}: tail MRR {np.mean(list(map(reciprocal_rank, test, predictions, strict=True))):.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
