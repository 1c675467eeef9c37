"""A triple is a sentence of two slots: the relation is their pairwise pattern; relation=value describes the head."""

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag

from kbc.data.aliases import Aliases
from kbc.data.facts import Array, Facts
from kbc.data.index import Index
from kbc.data.traits import label_traits
from kbc.data.values import is_informative
from kbc.ontology.corpus import Corpus, Pattern
from kbc.ontology.sparse import distinct, incidence

ROLES = ("subject", "object")
MOST_VALUES = 5000


def corpus_of_facts(facts: Facts) -> Corpus:
    """The patterns are each relation, then its two sides, then the values; the slots all heads, then all tails."""
    triples = np.unique(Aliases(Index(facts)).canonicalised(facts.triples), axis=0)
    heads, relations, tails = triples.T
    values, value_of = distinct(triples[:, 1:])
    chosen = _classifying(values, np.bincount(value_of), facts)
    patterns = [Pattern(name, name) for name in facts.relations]
    patterns += [Pattern(name, name, side) for side in (0, 1) for name in facts.relations]
    for relation, value in values[chosen].tolist():
        name, text = facts.relations[relation], facts.names[value]
        patterns.append(Pattern(f"{name}={text}", name, value=text, key=f"{name}={facts.keys[value]}"))

    count = len(facts.relations)
    slots = np.arange(2 * len(triples))
    sentences = np.arange(len(triples))
    side = np.repeat([0, 1], len(triples))
    relation_of = np.tile(relations, 2)
    sides = np.column_stack([slots, (1 + side) * count + relation_of])
    valued = np.column_stack([sentences, 3 * count + chosen.cumsum()[value_of] - 1])[chosen[value_of]]
    unary = incidence(np.concatenate([sides, valued]), (len(slots), len(patterns)))
    pairs = np.column_stack([slots, relation_of, side, np.append(tails, heads)])
    nouns = np.append(heads, tails)
    corpus = Corpus(facts.keys, facts.names, patterns, nouns, unary, pairs, np.tile(sentences, 2), from_text=False)
    return _with_labels(corpus, facts) if facts.labels else corpus


def _with_labels(corpus: Corpus, facts: Facts) -> Corpus:
    """A node's labels are a sentence of one slot. kbc's own label says nothing."""
    labels, has = label_traits(facts, without={"Entity"})
    nouns = np.flatnonzero(has.sum(axis=1))
    return replace(
        corpus,
        patterns=corpus.patterns + [Pattern(f":{label}", value=label, key=f":{label}") for label in labels],
        nouns=np.append(corpus.nouns, nouns),
        unary=block_diag([corpus.unary, has[nouns]], format="csr"),
        sentences=np.append(corpus.sentences, corpus.sentences.max() + 1 + np.arange(len(nouns))),
    )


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
