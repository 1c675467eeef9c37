import random
from xml.etree import ElementTree

import numpy as np
import pytest
from graphs import small_graphs, taxonomy
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from kbc.data.candidates import Scored
from kbc.data.facts import Facts
from kbc.evaluation.classification import best_threshold, corrupt
from kbc.evaluation.ranking import filtered_ranks
from kbc.ranking.training_set import questions_of

KEYS = {"mrr", "tail_mrr", "hits_at_1", "hits_at_10", "accuracy", "seconds", "relations"}


@given(small_graphs, st.integers(0, 99))
def test_ranks_are_filtered_and_ties_get_their_expected_rank(triples, seed):
    facts = Facts.from_triples(triples)
    rng = np.random.default_rng(seed)
    true = facts.both_ways(facts.triples)
    tests = true[::2]
    questions, position = questions_of(tests)
    dense = rng.choice([-np.inf, -1, 0, 2], (len(questions), len(facts.keys)))
    listed = np.isfinite(dense)
    scored = Scored(
        *questions.T,
        *np.zeros((2, len(questions))),
        listed.sum(1),
        np.nonzero(listed)[1],
        0 * dense[listed],
        dense[listed],
    )
    expected = []
    for (subject, relation, answer), row in zip(tests, dense[position], strict=True):
        wrong = np.delete(row, true[(true[:, 0] == subject) & (true[:, 1] == relation), 2])
        expected.append(rankdata(-np.append(wrong, row[answer]))[-1])
    assert filtered_ranks(facts, scored, tests, true).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1))
def test_no_threshold_is_more_accurate_than_the_one_chosen(pairs):
    scores, labels = (np.array(column) for column in zip(*pairs, strict=True))
    accuracy = ((scores >= best_threshold(scores, labels)) == labels).mean()
    assert accuracy == max(((scores >= cut) == labels).mean() for cut in range(7))


@given(small_graphs, st.booleans())
def test_wrong_tails_are_never_true(triples, same_relation):
    facts = Facts.from_triples(triples)
    wrong = corrupt(facts, facts.triples, facts.triples, same_relation, np.random.default_rng(0))
    wrong = facts.decode(wrong[wrong[:, 2] >= 0])
    assert not set(wrong) & set(triples)
    assert not same_relation or {fact[1:] for fact in wrong} <= {fact[1:] for fact in triples}


@pytest.fixture
def folder(tsv, tmp_path):
    facts = [(h, r.replace("门", "$门<b>&$"), t) for h, r, t in taxonomy(species=400)[1]]
    random.Random(0).shuffle(facts)
    for name, part in {"train": facts[240:], "valid": facts[:120], "test": facts[120:240]}.items():
        tsv(part, f"{name}.tsv")
    return tmp_path


def test_the_ensemble_beats_a_lone_model_which_beats_the_baseline(kbc, folder, monkeypatch):
    monkeypatch.setenv("KBC_HOME", str(folder / "home"))
    ensemble, lone = (kbc("evaluate", "--data", folder, "--model", model, "--json") for model in ("ensemble", "ntn"))
    assert ensemble.keys() >= KEYS
    assert ensemble["tail_mrr"] > lone["tail_mrr"] > lone["baseline"]["tail_mrr"] + 0.2
    assert lone["accuracy"] > lone["same_relation_accuracy"] > lone["baseline"]["same_relation_accuracy"]
    assert sum(relation["test_facts"] for relation in lone["relations"]) == 120
    assert not (folder / "home").exists()


def test_the_plot_keeps_labels_as_text(kbc, folder):
    arguments = ["evaluate", "--data", folder, "--model", "rescal", "--epochs", 2, "--plot", folder / "plot.svg"]
    kbc(*arguments)
    text = "".join(ElementTree.parse(folder / "plot.svg").getroot().itertext())
    assert all(label in text for label in ("$门<b>&$ (", "科 (", "Reliability", "Precision and yield"))
    assert "exists" in kbc(*arguments, fails=True)


def test_coverage_of_pretrained_vectors_is_reported(kbc, folder):
    (folder / "v.txt").write_text("科 1 2 3\n目 3 2 1\n无关 0 0 1\n", encoding="utf-8")
    arguments = ["evaluate", "--data", folder, "--model", "ntn", "--epochs", 1, "--vectors", folder / "v.txt"]
    assert 0 < kbc(*arguments, "--json")["vector_coverage"] < 0.02
    assert "none of" in kbc(*arguments, "--unit", "entity", fails=True)


def test_a_sparse_graph_gives_a_result_and_a_tiny_one_says_so(kbc, base, tsv):
    leaves = [(f"leaf {i}", "kind", f"kind {i % 5}") for i in range(200)]
    kbc("import", tsv(leaves[:20]))
    assert "too little to measure" in kbc("evaluate", fails=True)
    kbc("import", tsv(leaves))
    assert kbc("evaluate", "--json")["test_facts"] == 20


def test_a_benchmarks_properties_are_evidence_and_never_test_facts(kbc, folder, tsv):
    heads = sorted({line.split("\t")[0] for line in (folder / "train.tsv").read_text("utf-8").splitlines()})
    properties = tsv([(head, ("height", "age")[i % 2], str(i % 37)) for i, head in enumerate(heads)], "properties.tsv")
    result = kbc("evaluate", "--data", folder, "--properties", properties, "--quick", "--json")
    assert (result["test_facts"], len(result["relations"])) == (120, 3)
    assert "--data" in kbc("evaluate", "--properties", properties, fails=True)
