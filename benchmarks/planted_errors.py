"""How many of 100 wrong 目 or 科 values among 8,000 species are in audit's first 100.

planted_errors.py FOLDER [SEED]
"""

import random
import sys
import time

from common import split_of

from kbc import Settings
from kbc.completion.audit import audit
from kbc.completion.model import Model
from kbc.data.facts import Facts


def main(folder, seed=0):
    train, rng = split_of(folder).train, random.Random(int(seed))
    triples = train.decode(train.triples)
    species = set(rng.sample(sorted({head for head, _, _ in triples}), 8000))
    triples = [fact for fact in triples if fact[0] in species]
    planted = {}
    for fact in rng.sample([fact for fact in triples if fact[1] in ("目", "科")], 100):
        planted[fact] = (*fact[:2], rng.choice([t for _, r, t in triples if r == fact[1] and t != fact[2]]))
    started = time.perf_counter()
    suspects = audit(
        Model.fit(Facts.from_triples(planted.get(fact, fact) for fact in triples), Settings()), 100
    ).suspects
    found = sum((s.head, s.relation, s.tail) in planted.values() for s in suspects)
    repaired = sum((s.head, s.relation, s.instead) in planted for s in suspects)
    print(f"found {found}, {repaired} with the right value, in {time.perf_counter() - started:.0f} s with the fit")


if __name__ == "__main__":
    main(*sys.argv[1:])
