"""Witnesses keep one contract, and what they cite is true."""

import re
from dataclasses import replace

import numpy as np
import pytest
from graphs import SAMPLE, small_graphs
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc import Settings
from kbc.completion.explanations import explain
from kbc.completion.proposals import propose
from kbc.data.facts import NEW_VALUES, Facts
from kbc.data.index import Index
from kbc.data.names import name_pieces
from kbc.data.tokens import fold
from kbc.evidence.ensemble import ENSEMBLE, Ensemble
from kbc.evidence.path_mining import LONGEST
from kbc.evidence.path_walks import count_rules
from kbc.evidence.trait_rules import NameRules
from kbc.ranking.masks import draw_masks
from kbc.runtime.kernels import strongest

QUESTIONS = [
    ("荔枝异形小卷蛾", "门", "节肢动物门"),
    ("从未见过松", "目", "松柏目"),
    ("荔枝巢蛾", "门", "节肢动物门"),
    ("荔枝异形小卷蛾", "纲", "鸟纲"),
]


@given(small_graphs)
@settings(max_examples=25)
def test_every_witness_describes_any_question_with_finite_features(triples):
    texts = {head: f"{head} has {relation} {tail}, or x" for head, relation, tail in triples}
    index = Index(Facts.from_triples(triples).with_entities(["stranger"]).with_texts(texts))
    ensemble = Ensemble(
        index, Settings(epochs=1), {kind.name: {} for kind in ENSEMBLE if kind.name != "NTN on text"}
    ).fit()
    questions = np.array([(s, r) for r in range(index.relations) for s in range(index.entities)])
    featurised = ensemble.featurise(questions, lambda batch: batch)
    assert featurised.features.shape[1] == len(ensemble.features)
    assert np.isfinite(featurised.features).all()
    assert not index.facts.among(featurised.edges, index.edges).any()
    assert (np.append(index.present, [False] * NEW_VALUES)[featurised.candidates] | (featurised.quoted > 0)).all()


@given(small_graphs, st.lists(st.integers(0, 5), min_size=1, max_size=3))
def test_path_counts_equal_those_of_enumerated_paths(triples, steps):
    index = Index(Facts.from_triples(triples))
    body = [step % index.relations for step in steps]
    edges, right, predicted = set(map(tuple, index.edges.tolist())), 0, 0
    for subject in index.holders(0).tolist():
        paths = [[subject]]
        for step in body:
            paths = [[*path, b] for path in paths for a, r, b in edges if (a, r) == (path[-1], step) and b != subject]
        ends = {path[-1] for path in paths if body[0] != 0 or path[1] != path[-1]}
        right = right + sum((subject, 0, end) in edges for end in ends)
        predicted = predicted + len(ends)
    bodies = np.array([body + [-1] * (LONGEST - len(body))], np.int32)
    assert count_rules(index.adjacency, 0, index.holders(0), bodies, True)[0, :2].tolist() == [right, predicted]


@given(st.lists(st.integers(-1, 9), max_size=30), st.integers(1, 8))
def test_strongest_keeps_the_largest(values, count):
    values = np.array(values, np.float32)
    assert sorted(values[strongest(values, count)]) == sorted(values)[-count:]


@given(st.text("荔枝蛾 aB1·Ｃ", max_size=12))
def test_each_piece_is_true_of_its_name(name):
    tests = {"$": str.endswith, "^": str.startswith}
    assert all(tests.get(piece[0], str.__contains__)(fold(name), piece[1:]) for piece in name_pieces(name))


def test_masks_hide_whole_values_and_never_a_reviewed_fact(sample_model):
    facts = replace(sample_model.facts, reviewed=sample_model.facts.triples[:300])
    masks = draw_masks(Index(facts), 8, np.random.default_rng(0))
    assert len(masks) == 8
    for mask in masks:
        assert 0.08 < mask.hidden.mean() < 0.2
        assert not mask.hidden[:300].any()
        gone, left = ({*map(tuple, facts.triples[300:][rows[300:], 1:])} for rows in (mask.absent, ~mask.hidden))
        assert gone
        assert not gone & left


@pytest.mark.parametrize("triple", QUESTIONS)
def test_contributions_add_up_and_cited_facts_exist(sample_model, triple):
    explanation = explain(sample_model, triple)
    assert sum(item.contribution for item in explanation.evidence) == pytest.approx(explanation.score, abs=1e-4)
    cited = {fact for item in explanation.evidence for fact in item.facts}
    assert cited <= set(SAMPLE) - {triple}
    assert explanation.stored == (triple in SAMPLE)
    assert explanation.against
    assert (explanation.confidence > 0.5) == (triple[2] != "鸟纲") == (explanation.rival.confidence < 0.5)


def test_every_reason_can_be_checked_against_the_facts(sample_model):
    facts, checked = set(SAMPLE), 0
    tests = {"ends in": str.endswith, "starts with": str.startswith, "contains": str.__contains__}
    rule = r"(\d+) of (\d+) entities whose (\S+) (ends in|starts with|contains|is) (\S+)"
    rule += r" and whose (\S+) is known have ([^;.]+)"
    for proposal in propose(sample_model, range(len(sample_model.facts.relations)), 0.9, None).proposals:
        assert {tuple(fact.split()) for fact in re.findall(r"\((\S+ \S+ \S+)\)", proposal.reason)} <= facts
        for right, total, trait, verb, text, relation, value in re.findall(rule, proposal.reason):
            holders = {h for h, r, _ in facts if r == relation and h != proposal.head}
            group = {h for h in holders if ((h, trait, text) in facts if verb == "is" else tests[verb](h, text))}
            assert (int(right), int(total)) == (sum((h, relation, value) in facts for h in group), len(group))
            checked += 1
    assert checked > 200


def test_a_name_is_a_weak_reason_where_it_could_fit_by_chance():
    def strength(namesakes):
        rows = [(f"nat {i}", "died in", "LA") for i in range(namesakes)]
        rows += [(f"someone {i}", "died in", "LA" if i % 4 == 0 else f"town {i % 4}") for i in range(100, 200)]
        facts = Facts.from_triples([*rows, ("nat cole", "plays", "piano")])
        rules = NameRules(Index(facts), Settings(), {})
        return rules.cite(*facts.encode([("nat cole", "died in", "LA")])[0].tolist())[0].strength

    assert strength(2) < 0.1 < 0.7 < strength(12)
