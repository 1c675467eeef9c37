"""Descriptions that were stored as facts, such as (云南松 简介 "云南松是松科松属常绿乔木……"), are texts too."""

from collections import defaultdict

import numpy as np

from kbc.data.facts import Facts, split_by_relation

_DESCRIBING = "简介 簡介 描述 摘要 介绍 介紹 概述 description desc summary abstract overview biography bio comment text"
DESCRIBING = frozenset(_DESCRIBING.split())
SHORT_PROSE, LONG_PROSE = 10, 80  # characters of the median value, under such a name and under any other
DISTINCT = 0.8  # share of a prose relation's values


def with_prose(facts: Facts) -> Facts:
    """Each subject's prose values follow its own text."""
    if not (relations := prose_relations(facts)):
        return facts
    pieces = defaultdict(list)
    for head, _, tail in facts.triples[np.isin(facts.triples[:, 1], relations)].tolist():
        pieces[head].append(facts.names[tail])
    own = facts.texts or [""] * len(facts.keys)
    return facts.with_texts(
        {facts.keys[head]: "\n".join(filter(None, [own[head], *more])) for head, more in pieces.items()}
    )


def prose_relations(facts: Facts) -> list[int]:
    lengths = np.fromiter(map(len, facts.names), np.int32, len(facts.names))
    least = np.array([SHORT_PROSE if _describes(name) else LONG_PROSE for name in facts.relations])
    relations, tails = facts.triples[:, 1], facts.triples[:, 2]
    long_enough = np.bincount(relations, lengths[tails] >= least[relations], len(least))
    likely = 2 * long_enough > np.bincount(relations, minlength=len(least))
    groups = split_by_relation(facts.triples[likely[relations]])
    return [int(rows[0, 1]) for rows in groups if len(np.unique(rows[:, 2])) >= DISTINCT * len(rows)]


def _describes(name: str) -> bool:
    """Also 剧情简介 and rdfs:comment."""
    return any(name.casefold().endswith(word) for word in DESCRIBING)
