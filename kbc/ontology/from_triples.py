"""A triple is a sentence of two slots: the relation is their pairwise pattern; relation=value describes the head."""

import numpy as np

from kbc.completion.spellings import Spellings
from kbc.evidence.index import Index
from kbc.facts import Array, Facts
from kbc.ontology.corpus import Corpus, Pattern
from kbc.ontology.sparse import distinct, incidence
from kbc.values import is_informative

ROLES = ("subject", "object")
MOST_VALUES = 5000


def corpus_of_facts(facts: Facts) -> Corpus:
    triples = np.unique(Spellings(Index(facts)).respelled(facts.triples), axis=0)
    heads, relations, tails = triples.T
    values, value_of = distinct(triples[:, 1:])
    chosen = _classifying(values, np.bincount(value_of), facts)
    count, first, second = len(facts.relations), np.arange(len(triples)), len(triples) + np.arange(len(triples))
    patterns = [Pattern(name, name) for name in facts.relations]
    patterns += [Pattern(name, name, side) for side in (0, 1) for name in facts.relations]
    patterns += [
        Pattern(f"{facts.relations[relation]}={facts.names[value]}", facts.relations[relation], value=value)
        for relation, value in values[chosen].tolist()
    ]
    valued = np.column_stack([first, 3 * count + chosen.cumsum()[value_of] - 1])[chosen[value_of]]
    sides = np.column_stack([np.append(first, second), np.append(count + relations, 2 * count + relations)])
    pairs = np.column_stack(
        [np.append(first, second), np.tile(relations, 2), np.repeat([0, 1], len(triples)), np.append(tails, heads)]
    )
    unary = incidence(np.concatenate([sides, valued]), (2 * len(triples), len(patterns)))
    return Corpus(facts.keys, facts.names, patterns, np.append(heads, tails), unary, pairs, np.tile(first, 2), False)


def _classifying(values: Array, uses: Array, facts: Facts) -> Array:
    """Which (relation, value) rows define a class.

    Where few facts have a value of their own, the relation sorts things into kinds and even a rare value is one.
    Elsewhere a value has to recur, the more often the more one-off values there are.
    """
    relations = values[:, 0]
    one_off = (np.bincount(relations, uses == 1) / np.bincount(relations, uses).clip(min=1))[relations]
    # In a small graph every value is rare, so less is asked.
    support = np.minimum(np.ceil(30 * one_off), np.maximum(2, np.log2(np.bincount(relations, uses)[relations]) - 2))
    chosen = (uses >= support) & np.array([is_informative(facts.names[value]) for value in values[:, 1].tolist()])
    chosen[np.argsort(-uses * chosen, kind="stable")[MOST_VALUES:]] = False
    return chosen
