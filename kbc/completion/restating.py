"""A language model that extracts a graph words one link in many ways. A second wording is no new fact."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.sources import NODE
from kbc.data.tokens import characters, is_ideograph

ONE_OFFS = 0.1  # share of the edges whose type is used once, from which types are taken for free wordings
FEWEST_ONE_OFFS = 20
FEWEST_PAIRS, NORMAL = 10, 0.1  # that have two types, for both to be normal; and their share of the rarer type
MUTUAL = 0.5  # share of a type's edges that also run backwards, for that to be normal
STEM = 5  # letters
_EMPTY = ("with", "from", "into", "have")


def is_extracted(index: Index) -> bool:
    """Its edges have free wordings; or, as LightRAG's do, one type whose meaning is left to the texts."""
    return has_free_wordings(index) or (len(_edge_counts(index)) == 1 and index.texts.usable)


def has_free_wordings(index: Index) -> bool:
    sizes = _edge_counts(index)
    return bool((sizes == 1).sum() > max(ONE_OFFS * sizes.sum(), FEWEST_ONE_OFFS))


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
        alike = stems(index.source(relation).name) & stems(index.source(other).name)
        return together[relation, other] >= needed and not alike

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


def _edge_counts(index: Index) -> Array:
    return index.sizes[[r for r, source in enumerate(index.facts.sources) if not source.is_property]]


def stems(name: str) -> set[str]:
    """How the words of a type begin, so that AFFECT and AFFECTED_BY share one. Chinese has pairs of characters."""
    units = characters(name)
    pairs = {a + b for a, b in pairwise(units) if is_ideograph(a) and is_ideograph(b)}
    return pairs | {word[:STEM] for word in units if len(word) >= STEM - 1 and word not in _EMPTY}
