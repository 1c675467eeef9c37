"""Train, validation and test facts, from a benchmark folder or drawn from a graph."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from kbc.data.facts import Array, Facts
from kbc.data.property_facts import PropertyFacts
from kbc.errors import KbcError
from kbc.loaders.benchmark import Benchmark

FEWEST = 10  # test facts


@dataclass(frozen=True)
class Split:
    train: Facts  # lists every entity, but holds the training triples only
    valid: Array
    test: Array
    valid_wrong: Array | None = None
    test_wrong: Array | None = None

    @property
    def true(self) -> Array:
        return np.concatenate([self.train.triples, self.train.bulk, self.valid, self.test])

    def with_properties(self, train: Facts) -> Split:
        """`train` is its own with properties, which become facts. The nodes and relations keep their ids."""
        properties = PropertyFacts(train)
        return replace(self, train=properties.applied(properties.facts))

    @classmethod
    def of_benchmark(cls, benchmark: Benchmark) -> Split:
        facts = Facts.from_triples(chain(*benchmark.parts.values()), benchmark.names).with_texts(benchmark.texts)
        parts = {name: facts.encode(triples) for name, triples in benchmark.parts.items()}
        train = replace(facts, triples=np.unique(parts["train"], axis=0))
        return cls(train, parts["valid"], parts["test"], parts.get("valid_neg"), parts.get("test_neg"))

    @classmethod
    def of_graph(cls, facts: Facts, seed: int) -> Split:
        """A tenth each for validation and test. Accepted proposals are never held out: the model chose them."""
        estimated = np.array([source.is_estimated for source in facts.sources])[facts.triples[:, 1]]
        eligible = np.flatnonzero(estimated & ~facts.among(facts.triples, facts.reviewed))
        eligible = np.random.default_rng(seed).permutation(eligible)
        size = min(len(eligible) // 10, 20_000)
        if size < FEWEST:
            raise KbcError(
                f"There is too little to measure: {len(eligible)} facts, where {10 * FEWEST} are needed. Import more."
            )
        train = replace(facts, triples=np.delete(facts.triples, eligible[: 2 * size], axis=0))
        return cls(train, facts.triples[eligible[:size]], facts.triples[eligible[size : 2 * size]])
