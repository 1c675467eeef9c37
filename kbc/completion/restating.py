"""A language model that extracts a graph words one link in many ways. A second wording is no new fact."""

from collections import Counter, defaultdict
from collections.abc import Callable

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.sources import NODE
from kbc.data.tokens import characters

ONE_OFFS = 0.1  # share of the edges whose type is used once, from which types are taken for free wordings
FEWEST_PAIRS, NORMAL = 10, 0.1  # that have two types, for both to be normal; and their share of the rarer type
MUTUAL = 0.5  # share of a type's edges that also run backwards, for that to be normal
STEM = 5  # letters


def is_extracted(index: Index) -> bool:
    """Its edges have many one-off types; or, as LightRAG's do, one type whose meaning is left to the texts."""
    sizes = index.sizes[[r for r, source in enumerate(index.facts.sources) if not source.is_property]]
    return bool((sizes == 1).sum() > ONE_OFFS * sizes.sum() or (len(sizes) == 1 and index.texts.usable))


def unrestated(index: Index, stated: Array) -> Callable[[int, int, int], bool]:
    """A test of whether a triple says more than those `stated` and those that passed it before."""
    if not is_extracted(index):
        return lambda *_: True
    links = _links(index, stated)
    together = Counter((a, b) for types in _links(index, index.triples).values() for a in types for b in types)

    def is_normal(relation: int, other: int) -> bool:
        if other == index.inverse(relation):
            return bool(together[relation, other] >= MUTUAL * index.sizes[relation] >= FEWEST_PAIRS)
        needed = max(FEWEST_PAIRS, NORMAL * index.sizes[[relation, other]].min())
        return together[relation, other] >= needed and not _alike(index.source(relation).name, index.source(other).name)

    def passes(head: int, relation: int, tail: int) -> bool:
        if index.source(relation).is_property or tail >= index.entities:
            return True
        if not all(is_normal(relation, other) for other in links[head, tail] - {relation}):
            return False
        links[head, tail].add(relation)
        links[tail, head].add(index.inverse(relation))
        return True

    return passes


def _links(index: Index, triples: Array) -> dict[tuple[int, int], set[int]]:
    """The directed relations from one node to another."""
    links = defaultdict(set)
    for head, relation, tail in index.facts.both_ways(triples[index.sorts[triples[:, 2]] == NODE]).tolist():
        links[head, tail].add(relation)
    return links


def _alike(name: str, other: str) -> bool:
    """As AFFECT and AFFECTED_BY are."""
    stems, others = ({word[:STEM] for word in characters(own) if len(word) >= STEM} for own in (name, other))
    return bool(stems & others)
