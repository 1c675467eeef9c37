"""The model against the paper's definition, and the search against planted ontologies."""

from dataclasses import replace
from pathlib import Path

import networkx
import numpy as np
import pytest
import torch
from graphs import small_graphs, taxonomy
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from treebanks import ANIMAL_VERBS, EATS, KINDS, planted

from kbc import KbcError
from kbc.data.facts import Facts
from kbc.loaders.conllu import parse_conllu
from kbc.ontology import likelihood, moves, rules
from kbc.ontology.corpus import Corpus, Pattern, Rows
from kbc.ontology.fitting import fit
from kbc.ontology.induction import induce
from kbc.ontology.rules import Ontology, Rules

NOUNS, CONCEPTS, PATTERNS, SLOTS = 7, 5, 6, 30


def random_model(seed):
    rng = np.random.default_rng(seed)

    def some(share, *shape, where=True):
        links = np.argwhere((rng.random(shape) < share) & where)
        return Rules(links, rng.uniform(0.1, 0.9, len(links)), np.zeros(len(links), bool))

    unary = csr_array((rng.random((SLOTS, PATTERNS)) < rng.random(PATTERNS) / 2).astype(np.float32))
    pairs = np.column_stack([rng.integers(n, size=40) for n in (SLOTS, PATTERNS, 2, NOUNS)])
    names = list("abcdefg")
    patterns = [Pattern(str(i)) for i in range(PATTERNS)]
    corpus = Corpus(names, names, patterns, rng.integers(NOUNS, size=SLOTS), unary, pairs, np.arange(SLOTS), True)
    row_of = np.array([0, 1, 2, 3, 4, 4, 0])
    return corpus, Ontology(
        Rows(row_of, np.bincount(row_of), csr_array((5, PATTERNS))),
        definitions=np.full(CONCEPTS, -1),
        members=some(0.25, 5, CONCEPTS),
        parents=some(0.5, CONCEPTS, CONCEPTS, where=np.triu(np.ones((CONCEPTS, CONCEPTS), bool), 1)),
        gamma=some(0.2, CONCEPTS, PATTERNS),
        composites=some(0.04, CONCEPTS, CONCEPTS, PATTERNS),
        alpha=some(0.3, PATTERNS, PATTERNS),
    )


def enumerated_scores(corpus, ontology, weights):
    """[slots, nouns]: equation 3 for every path from a slot's patterns to a noun, added up."""

    def listed(kind):
        return [
            (*link, weight) for link, weight in zip(getattr(ontology, kind).links.tolist(), weights[kind], strict=True)
        ]

    members, parents, gammas, composites, alphas = map(listed, rules.KINDS)

    def paths(noun, concept):
        direct = [w for row, c, w in members if (row, c) == (ontology.rows.of[noun], concept)]
        return direct + [w * path for child, c, w in parents if c == concept for path in paths(noun, child)]

    down = {(noun, c): paths(noun, c) for noun in range(NOUNS) for c in range(CONCEPTS)}

    def score(slot, noun):
        total = 0 * sum(w.sum() for w in weights.values())
        for pattern, attribute, alpha in alphas:
            for concept, held, gamma in gammas if corpus.unary[slot, pattern] else ():
                total = total + sum(alpha * gamma * path for path in down[noun, concept] if held == attribute)
            for _, _, side, other in corpus.pairs[(corpus.pairs[:, :2] == (slot, pattern)).all(axis=1)]:
                for *ends, held, gamma in composites:
                    both = [(a, b) for a in down[noun, ends[side]] for b in down[other, ends[1 - side]]]
                    total = total + sum(alpha * gamma * a * b for a, b in both if held == attribute)
        return total

    return torch.stack([torch.stack([score(slot, noun) for noun in range(NOUNS)]) for slot in range(SLOTS)])


@given(st.integers(0, 10**6), st.sampled_from([0, 0.25, 1]))
@settings(max_examples=12)
def test_scores_likelihood_and_gradient_match_enumerated_paths(monkeypatch, seed, frequent):
    monkeypatch.setattr(likelihood, "FREQUENT", frequent)
    corpus, ontology = random_model(seed)
    weights = {kind: torch.tensor(getattr(ontology, kind).weights, requires_grad=True) for kind in rules.KINDS}
    offsets = likelihood.offsets_of(corpus)
    scores = enumerated_scores(corpus, ontology, weights)
    dense = torch.nn.functional.cross_entropy(
        scores + torch.tensor(offsets).log(), torch.tensor(corpus.nouns), reduction="sum"
    )

    sparse = likelihood.Likelihood(ontology, corpus, offsets)
    terms = sparse.terms(weights)
    loss, gradients = sparse.loss(*terms)
    assert sparse.slot_scores().toarray()[:, ontology.rows.of] == pytest.approx(scores.detach().numpy())
    assert loss == pytest.approx(dense.item())
    found = torch.autograd.grad(terms, list(weights.values()), gradients, materialize_grads=True)
    assert torch.cat(found) == pytest.approx(torch.cat(torch.autograd.grad(dense, list(weights.values()))), abs=1e-8)


@given(st.integers(0, 10**6))
@settings(max_examples=8)
def test_a_weak_penalty_fits_and_a_strong_one_removes_every_rule(seed):
    corpus, ontology = random_model(seed)

    def quality(model):
        return likelihood.Likelihood(model, corpus, likelihood.offsets_of(corpus)).mean()

    assert quality(fit(ontology, corpus, 0.01, 30)) >= quality(ontology) - 0.01
    assert moves.prune(fit(ontology, corpus, 1000, 30)).edges == 0


def test_attributes_with_one_profile_merge_and_keep_their_scores():
    gamma = Rules(
        np.array([[0, 0], [1, 0], [0, 1], [1, 1], [1, 2], [2, 2]]), np.array([4, 2, 8, 4, 5, 5]) / 10, np.zeros(6, bool)
    )
    rows = Rows(np.arange(3), np.ones(3), csr_array((3, 3)))
    apart = Ontology(rows, 0, np.full(3, -1), gamma=gamma, alpha=Rules.of(np.array([[0, 0], [1, 1], [2, 2]]), 2))
    merged = moves.merge_attributes(apart)
    assert merged.alpha.links.tolist() == [[0, 0], [1, 0], [2, 2]]
    assert merged.profiles.toarray() == pytest.approx(apart.profiles.toarray())


def test_siblings_get_a_parent_that_takes_their_shared_attributes():
    shared = [(concept, attribute) for concept in range(6) for attribute in range(6)]
    gamma = Rules.of(np.array(shared + [(concept, concept + 6) for concept in range(200)]), 0.5)
    grown = moves.add_parents(
        Ontology(Rows(np.arange(1), np.ones(1), csr_array((1, 206))), 0, np.full(200, -1), gamma=gamma), 10
    )
    assert grown.parents.links.tolist() == [[concept, 200] for concept in range(6)]
    assert grown.gamma.links[grown.gamma.links[:, 1] < 6].tolist() == [[200, attribute] for attribute in range(6)]


def test_a_planted_ontology_is_recovered_from_text():
    induced = induce(parse_conllu(planted(), Path("planted")), False, 2000, 0)
    hierarchy = induced.hierarchy
    by_members = {frozenset(hierarchy.whole(concept.key).members): concept for concept in hierarchy.concepts}
    found = {kind: by_members[frozenset(nouns)] for kind, (nouns, _) in KINDS.items()}
    animal = by_members[frozenset(KINDS["pet"][0] + KINDS["livestock"][0])]

    def patterns(concept):
        return {pattern for attribute in concept.attributes for pattern in attribute.patterns}

    assert induced.held_out > induced.by_frequency + 1
    assert len(hierarchy.concepts) <= len(KINDS) + 3
    assert {f"{verb} X" for verb in ANIMAL_VERBS} <= patterns(animal)
    for kind, (_, verbs) in KINDS.items():
        assert {f"{verb} X" for verb in verbs} <= patterns(found[kind])
        assert any(verb in found[kind].name for verb in verbs)
    for eater, food in EATS.items():
        assert animal.key in found[eater].parents
        assert "feed X" not in patterns(found[eater])
        for own, role, other in ((eater, "subject", food), (food, "object", eater)):
            pairwise = [(a.name, a.role, a.range) for a in found[own].attributes if a.role]
            assert pairwise == [("X eat Y", role, found[other].key)]


def class_edges(hierarchy):
    names = {concept.key: concept.name for concept in hierarchy.concepts if "=" in concept.key}
    return {(names[c], names[p]) for c, p in hierarchy.to_networkx().edges if c in names and p in names}


def test_a_taxonomy_is_recovered_from_incomplete_triples():
    truth, kept = taxonomy(species=900, kept=0.7)
    value = {fact[:2]: fact[2] for fact in truth}
    expected = {(value[head, a], value[head, b]) for head, _ in value for a, b in ("科目", "目门")}
    assert class_edges(induce(Facts.from_triples(kept), False, 2000, 0).hierarchy) == expected


def test_tags_that_mix_freely_are_siblings_and_relations_hang_on_their_classes():
    rng, triples = np.random.default_rng(0), []
    for i in range(300):
        genres = rng.choice(40, 3, p=(odds := 1 / np.arange(1, 41) ** 1.5) / odds.sum())
        triples += [(f"film {i}", "type", tag) for tag in ("film", *(f"genre {genre}" for genre in genres))]
        triples += [(f"person {i}", "type", "person"), (f"person {i}", "directs", f"film {i}")]
    hierarchy = induce(Facts.from_triples(triples), False, 2000, 0).hierarchy
    assert np.mean([parent == "film" for _, parent in class_edges(hierarchy)]) > 0.9
    assert ("directs", "subject", "type=film") in [
        (a.name, a.role, a.range) for a in hierarchy.find("person").attributes
    ]


def test_having_a_fact_filled_in_is_no_kind_of_its_own():
    hierarchy = induce(Facts.from_triples(taxonomy(species=300, kept=0.9)[1]), False, 2000, 0).hierarchy
    (species,) = (concept for concept in hierarchy.concepts if concept.name.startswith("has "))
    assert {attribute.name for attribute in species.attributes} >= {"科", "目", "门"}


def test_no_node_is_under_a_label_that_it_lacks():
    triples = [(f"singer {i}", "genre", "pop" if i % 2 else "jazz") for i in range(200)]
    triples += [("a studio", "genre", "pop"), *((f"studio {i}", "owns", f"studio {i + 1}") for i in range(200))]
    facts = Facts.from_triples(triples)
    kinds = np.array([0 if "singer" in key else 1 if "studio" in key else 2 for key in facts.keys])
    labelled = replace(facts, labels=[["Person"], ["Company"], ["Genre"]], kinds=kinds)
    hierarchy = induce(labelled, False, 2000, 0).hierarchy
    assert set(hierarchy.whole("Person").members) == {key for key in facts.keys if "singer" in key}
    assert list(hierarchy.find("jazz").parents) == [":Person"]


@given(small_graphs)
@settings(max_examples=25)
def test_any_graph_gives_an_acyclic_hierarchy_or_a_message(triples):
    try:
        hierarchy = induce(Facts.from_triples(triples), False, 2000, 0).hierarchy
    except KbcError as error:
        assert "more facts" in str(error)
        return
    assert networkx.is_directed_acyclic_graph(hierarchy.to_networkx())
    assert [concept.size for concept in hierarchy.concepts] == [
        len(hierarchy.whole(key).members) for key in hierarchy.by_key
    ]
