"""From rules over numbers to a hierarchy that a person can read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csr_array

from kbc.data.facts import Array
from kbc.data.hierarchy import Attribute, Concept, Hierarchy
from kbc.ontology.corpus import Corpus
from kbc.ontology.from_triples import ROLES
from kbc.ontology.naming import names_of
from kbc.ontology.rules import Ontology, Rules
from kbc.ontology.sparse import join

WEAK = 0.35  # a learned rule with less than this share of its concept's strongest only fine-tunes the likelihood


def describe(ontology: Ontology, corpus: Corpus) -> Hierarchy:
    """A noun's own concept is shown as the noun alone, unless other nouns are kinds of it."""
    ontology = _without_weak_rules(ontology)
    sizes = (ontology.rows.sizes @ ontology.extents).astype(int)
    shown = sizes >= np.where(ontology.definitions >= 0, 1, 2)
    concepts = np.flatnonzero(shown)
    named = dict(zip(concepts.tolist(), names_of(ontology, corpus, concepts), strict=True))
    members, parents = _skipping(ontology, shown)
    found = {concept: Concept(key, name, int(sizes[concept])) for concept, (key, name) in named.items()}
    for concept, parent, weight in zip(parents.row.tolist(), parents.col.tolist(), parents.data.tolist(), strict=True):
        found[concept].parents[named[parent][0]] = _rounded(weight)
    rule, nouns = join(members.row, ontology.rows.of)
    order = np.lexsort((-corpus.frequency[nouns], -members.data[rule].round(1)))
    for noun, concept, weight in zip(
        *(x[order].tolist() for x in (nouns, members.col[rule], members.data[rule])), strict=True
    ):
        found[concept].members[corpus.keys[noun]] = _rounded(weight)
    for concept, attribute in _attributes(ontology, corpus, {concept: key for concept, (key, _) in named.items()}):
        found[concept].attributes.append(attribute)
    for record in found.values():
        record.attributes.sort(key=lambda attribute: (-attribute.weight, attribute.name))
    names = {
        corpus.keys[noun]: corpus.names[noun] for noun in nouns.tolist() if corpus.keys[noun] != corpus.names[noun]
    }
    return Hierarchy(sorted(found.values(), key=lambda concept: (-concept.size, concept.key)), names)


def _rounded(weight: float) -> float:
    return round(min(max(weight, 0.001), 1), 3)


def _without_weak_rules(ontology: Ontology) -> Ontology:
    def strong(rules: Rules) -> Rules:
        strongest = np.zeros(ontology.concepts)
        np.maximum.at(strongest, rules.links[:, 1], rules.weights)
        return rules.where(rules.stated | (rules.weights >= WEAK * strongest[rules.links[:, 1]]))

    return replace(ontology, members=strong(ontology.members), parents=strong(ontology.parents)).reduced()


def _skipping(ontology: Ontology, shown: Array) -> tuple[coo_array, coo_array]:
    """The β of nouns and of concepts, passing through the concepts that are not shown."""
    step = ontology.parents.matrix(ontology.concepts, ontology.concepts)

    def onward(paths: csr_array) -> coo_array:
        arrived = paths.multiply(shown)
        while (paths := paths.multiply(~shown).tocsr() @ step).nnz:
            arrived = arrived + paths.multiply(shown)
        arrived.eliminate_zeros()
        return arrived.tocoo()

    return onward(ontology.members.matrix(len(ontology.rows), ontology.concepts)), onward(
        step.multiply(shown[:, None]).tocsr()
    )


def _attributes(ontology: Ontology, corpus: Corpus, keys: dict[int, str]) -> Iterator[tuple[int, Attribute]]:
    """Each at the highest concept that has it."""
    patterns = defaultdict(list)
    alpha = ontology.alpha.where(np.argsort(-ontology.alpha.weights, kind="stable"))
    for pattern, attribute in alpha.links.tolist():
        patterns[attribute].append(corpus.patterns[pattern].name)
    lineage = [set(row) for row in ontology.ancestors.tolil().rows]

    def highest(links: Array, weights: Array) -> list[tuple[tuple[int, ...], int, float]]:
        rules = [(tuple(link[:-1]), link[-1], w) for link, w in zip(links.tolist(), weights.tolist(), strict=True)]
        rules = [rule for rule in rules if keys.keys() >= set(rule[0])]
        holders = defaultdict(list)
        for ends, attribute, _ in rules:
            holders[attribute].append(ends)
        return [
            (ends, attribute, weight)
            for ends, attribute, weight in rules
            if not any(
                o != ends and all(a in lineage[c] for a, c in zip(o, ends, strict=True)) for o in holders[attribute]
            )
        ]

    def record(attribute: int, weight: float, side: int | None, other: int | None) -> Attribute:
        names = list(dict.fromkeys(patterns[attribute]))
        role = None if side is None else ROLES[side]
        return Attribute(names[0], names, _rounded(weight), role, None if other is None else keys[other])

    unary = highest(ontology.gamma.links, ontology.gamma.weights)
    seen = set()
    for ends, attribute, weight in highest(ontology.composites.links, ontology.composites.weights):
        for side in (0, 1):
            seen.add((ends[side], corpus.patterns[attribute].name, side, ends[1 - side]))
            yield ends[side], record(attribute, weight, side, ends[1 - side])
    # One side of a relation is a composite concept whose other side is wherever the relation's other side hangs.
    sides = {
        (corpus.patterns[attribute].relation, corpus.patterns[attribute].side): concept
        for (concept,), attribute, _ in sorted(unary, key=lambda rule: rule[2])
    }
    for (concept,), attribute, weight in unary:
        pattern = corpus.patterns[attribute]
        other = None if pattern.side is None else sides.get((pattern.relation, 1 - pattern.side))
        if (concept, pattern.name, pattern.side, other) not in seen:
            yield concept, record(attribute, weight, pattern.side, other)
