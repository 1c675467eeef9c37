"""Properties as evidence and as targets, and gaps at either end."""

import random
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest
from graphs import small_graphs
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError, Settings
from kbc.cache.model_files import ModelFiles
from kbc.completion import shards
from kbc.completion.completer import Completer
from kbc.completion.restating import unrestated
from kbc.completion.support import is_supported, naming_both
from kbc.data.facts import Facts
from kbc.data.index import Index
from kbc.data.measurements import Measurements
from kbc.data.properties import Property
from kbc.data.sources import NODE, VALUE_KEY
from kbc.evaluation.splits import Split
from kbc.evidence.differences import Differences
from kbc.evidence.forest import Forest
from kbc.evidence.stored_vectors import StoredVectors
from kbc.graph.listed_properties import with_listed_properties
from kbc.settings import Request

SETTINGS = Settings(epochs=1)
WRONG = ("o200", "shipCountry")
small_cells = st.lists(
    st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("pq"), st.sampled_from(["a", "x", "X.", "1"])), min_size=1
)


def graph(edges, cells):
    """A key's first letter is its label."""
    facts = Facts.from_triples(edges).with_entities(key for key, _, _ in cells)
    labels, kinds = np.unique([key[0] for key in facts.keys], return_inverse=True)
    return with_listed_properties(replace(facts, labels=[[label] for label in labels.tolist()], kinds=kinds), cells)


def as_model_sees(facts):
    return shards.Shards(facts).shard(0)


def shop():
    """Orders copy their customer's country, phone and first day. Returns edges, properties, and what was left out."""
    rng, edges, cells = random.Random(0), [], []
    for c in range(40):
        own = {"Country": f"land {c % 7}", "Phone": f"555-01{c:02}", "Day": str(date(2020, 1, 1) + timedelta(9 * c))}
        cells += [(f"c{c}", name.lower(), value) for name, value in own.items()]
        for o in range(c, 280, 40):
            edges.append((f"c{c}", "PURCHASED", f"o{o}"))
            cells += [(f"o{o}", f"ship{name}", value) for name, value in own.items()]
            cells.append((f"o{o}", "freight", f"{100 * rng.random():.3f}"))
    names = ["PURCHASED", "shipCountry", "shipPhone", "shipDay", "freight"]
    slots = {(f"o{o}", names[o // 8]) for o in range(40)}
    hidden = {fact for fact in edges + cells if fact[:2] in slots or fact[:0:-1] in slots}
    cells = [(*WRONG, "land 3") if cell[:2] == WRONG else cell for cell in cells]
    return *([fact for fact in own if fact not in hidden] for own in (edges, cells)), hidden


@pytest.fixture(scope="module")
def completer(tmp_path_factory):
    return Completer(graph(*shop()[:2]), SETTINGS, ModelFiles(tmp_path_factory.mktemp("models")))


def test_copies_and_heads_are_proposed_and_no_number_is_estimated(completer):
    proposals = completer.propose(Request(), []).proposals
    assert {p.triple for p in proposals} == {fact for fact in shop()[2] if fact[1] != "freight"}
    assert {(p.relation == "PURCHASED", p.kind, p.single_valued) for p in proposals} == {
        (True, "edge", False),
        (False, "property", True),
    }
    (copy,) = (p for p in proposals if p.head == "o8")
    assert copy.reason.startswith("(c8 PURCHASED o8), (c8 country land 1): ")
    assert not any("555" in p.reason.replace(p.tail, "") for p in proposals)
    named = completer.propose(Request(("freight",), min_confidence=0), [])
    assert (named.proposals, named.guesses, named.relations[0].gaps) == ([], [], 8)
    with pytest.raises(KbcError, match="Did you mean shipCountry"):
        completer.propose(Request(("shipcountry",)), [])


def test_questions_are_asked_and_answered_in_the_users_terms(completer):
    questions = [(None, "PURCHASED", "o1"), ("o8", "shipCountry", None), ("o33", "freight", None)]
    head, country, freight, day = completer.predict([*questions, ("o24", "shipDay", None)], 30)
    assert (head.tail, head.answers[0].entity, {a.entity[0] for a in head.answers}) == ("o1", "c1", {"c"})
    assert (country.answers[0].entity, country.answers[0].kind, country.note) == ("land 1", "property", None)
    assert (freight.answers, len(day.answers)) == ([], 1)
    assert "never estimated" in freight.note

    found = completer.explain(("c1", "PURCHASED", "o1"))
    assert (found.head, found.tail, found.stored, found.confidence > 0.9) == ("c1", "o1", False, True)
    assert "555" not in repr(found)
    assert "\uffff" not in str([end for item in found.evidence for fact in item.facts for end in fact])
    assert completer.explain(("o50", "shipCountry", "land 3")).stored


def test_audit_finds_the_wrong_property_alone(completer):
    assert [(s.head, s.relation, s.tail, s.instead) for s in completer.audit(5).suspects] == [
        (*WRONG, "land 3", "land 0")
    ]


def test_a_changed_property_refreshes_the_model_and_a_rejected_one_stays_rejected(completer):
    completer.train(refit=False)
    edges, cells, _ = shop()
    assert Completer(graph(edges, cells), SETTINGS, completer.saved).train(refit=False)[0] == "reused"
    facts = graph(edges, [*cells, ("o9", "shipCountry", "land 2")])
    changed = Completer(replace(facts, rejected_values=[["o8", "shipCountry", "land 1"]]), SETTINGS, completer.saved)
    assert changed.train(refit=False)[0] == "refreshed"
    assert {p.head for p in changed.propose(Request(("shipCountry",)), []).proposals} == {
        f"o{o}" for o in range(10, 16)
    }


def test_a_hidden_value_takes_its_range_and_its_number_with_it():
    facts = as_model_sees(graph(*shop()[:2]))
    order, day = facts.entity_ids["o50"], facts.relation_ids["shipDay"]
    whole = Index(facts)
    masked = whole.with_triples(facts.triples[(facts.triples[:, :2] != [order, day]).any(axis=1)])
    for index, visible in ((whole, 1), (masked, 0)):
        table = Measurements.of(index)
        assert len(index.answers(order, facts.relation_ids["shipDay range"])) == visible
        assert np.isfinite(table.values[order, table.names.index("shipDay")]) == visible


def test_accepted_properties_are_no_labels_and_bulk_ones_no_evidence():
    accepted = [["o50", "shipDay", "bulk"], ["o51", "shipDay", "review"]]
    facts = as_model_sees(replace(graph(*shop()[:2]), accepted_properties=accepted))
    bulk, reviewed, seen = (
        {fact[:2] for fact in facts.decode(own)} for own in (facts.bulk, facts.reviewed, facts.triples)
    )
    assert (bulk, reviewed) == tuple({(key, "shipDay"), (key, "shipDay range")} for key in ("o50", "o51"))
    assert reviewed <= seen
    assert not bulk & seen


@given(small_graphs, small_cells)
def test_each_property_is_owned_by_one_shard_and_its_values_have_no_gaps(monkeypatch, edges, cells):
    monkeypatch.setattr(shards, "LARGEST_WHOLE", 8)
    monkeypatch.setattr(shards, "OWNED", 8)
    facts = graph(edges, cells)
    facts = replace(facts, properties=[replace(column, kind="category") for column in facts.properties])
    cut, owned = shards.Shards(facts), []
    for shard in map(cut.shard, range(cut.count)):
        own = shard.decode(shard.triples[~np.isin(shard.triples[:, 0], shard.foreign)])
        owned += [(head, name, tail.removeprefix(VALUE_KEY)) for head, name, tail in own if name in ("p", "q")]
        assert (shard.sorts[Index(shard).empty_slots(0)] == NODE).all()
    assert sorted(owned) == sorted(set(cells))


@given(small_graphs)
def test_plain_triples_reach_the_model_as_they_are(edges):
    assert as_model_sees(Facts.from_triples(edges)).same_as(Facts.from_triples(edges))


def test_names_and_near_equal_values_link_nodes():
    edges = [(f"c{c}", "PURCHASED", f"o{c}") for c in range(30)]
    cells = [(f"o{c}", "buyer", f"c{c}") for c in range(30)] + [("o99", "buyer", "Ç-1")]
    facts = as_model_sees(graph(edges, cells))
    path = [("c1", "name", VALUE_KEY + "c1"), (VALUE_KEY + "Ç-1", "resembles", VALUE_KEY + "c1")]
    assert set(path) <= set(facts.decode(facts.triples))


def best_answers(kind, facts, relation, subjects, feature=0):
    """By one witness alone, and the first one's reason."""
    index, relation = Index(facts), facts.relation_ids[relation]
    assert kind.suits(index, SETTINGS)
    witness, ids = kind(index, SETTINGS, {}), np.array([facts.entity_ids[key] for key in subjects], np.int32)
    found = witness.retrieve(relation, ids)
    best = found.retrieved[np.arange(len(ids)), found.describe(found.retrieved)[..., feature].argmax(axis=1)]
    return [facts.names[i] for i in best], witness.cite(ids[0], relation, best[0])[0].text


def test_a_usual_difference_finds_the_other_end():
    cells = [
        (f"{end}{i}", "year", str(1000 + 10 * i + later)) for i in range(60) for end, later in (("a", 0), ("b", 3))
    ]
    facts = as_model_sees(graph([(f"a{i}", "NEXT", f"b{i}") for i in range(2, 60)], cells))
    answers, reason = best_answers(Differences, facts, "NEXT", ["a0", "a1"])
    assert answers == ["b0", "b1"]
    assert reason.startswith("the year of b0 minus the year of a0 is 3;")


def test_numbers_settle_a_category_together():
    points = np.random.default_rng(0).random((400, 2)).round(4)
    cells = [(f"p{i}", name, str(x)) for i, point in enumerate(points) for name, x in zip("xy", point, strict=True)]
    sides = ["same" if (x < 0.5) == (y < 0.5) else "other" for x, y in points]
    facts = as_model_sees(graph([], cells + [(f"p{i}", "side", sides[i]) for i in range(50, 400)]))
    answers, _ = best_answers(Forest, facts, "side", [f"p{i}" for i in range(50)])
    assert np.mean(np.array(answers) == sides[:50]) >= 0.9


@pytest.mark.parametrize("dimension", [8, 300])
def test_stored_vectors_find_neighbours(dimension):
    facts = graph(
        [], [(f"p{i:02}", "topic", f"t{i % 3}") for i in range(3, 60)] + [(f"p0{i}", "new", "yes") for i in range(3)]
    )
    rng = np.random.default_rng(0)
    vectors = 5 + np.tile(rng.normal(size=(3, dimension)), (20, 1)) + 0.1 * rng.normal(size=(60, dimension))
    embedding = Property("embedding", "vector", np.arange(60), np.arange(60), [], numbers=vectors)
    facts = as_model_sees(replace(facts, properties=[*facts.properties, embedding]))
    assert best_answers(StoredVectors, facts, "topic", ["p00", "p01", "p02"])[0] == ["t0", "t1", "t2"]


def test_an_extracted_graph_gets_no_second_wording_of_a_link():
    edges = [(f"a{i}", f"ONCE_{i}", f"b{i}") for i in range(30)] + [("p", "DIRECTED", "f"), ("p", "AFFECT", "q")]
    edges += [(f"p{i}", name, f"{end}{i}") for i in range(12) for name, end in (("DIRECTED", "f"), ("WROTE", "f"))]
    edges += [(f"p{i}", name, f"q{i}") for i in range(12) for name in ("AFFECT", "AFFECTS")]
    facts = Facts.from_triples(edges)
    passes = unrestated(Index(facts), facts.triples)
    verdicts = {
        ("a0", "ONCE_1", "b0"): False,
        ("b0", "WROTE", "a0"): False,
        ("f", "DIRECTED", "p"): False,
        ("p", "AFFECTS", "q"): False,
        ("p", "WROTE", "f"): True,
        ("a0", "ONCE_1", "b1"): True,
        ("b1", "ONCE_2", "a0"): False,
    }
    assert [passes(*row) for row in facts.encode(verdicts).tolist()] == list(verdicts.values())


def test_a_free_wording_needs_a_sentence_or_a_rule_that_counts_all_nodes():
    edges = [(f"a{i}", "LISTED_IN", "Index") for i in range(7)] + [(f"a{i}", "TRADED_ON", "Market") for i in range(6)]
    text = "Bo left. Later, Bo acquired Acme at last. Bo admired Zenith. Acmeist poets acquired Zenith."
    edges += [("Bo", "KNOWS", "Ann"), ("Ann", "ACQUIRES", "Acme"), ("Ann", "ACQUIRES", "Zenith")]
    facts = Facts.from_triples(edges).with_texts({"Bo": text, "Acme": text})
    verdicts = {
        ("Bo", "ACQUIRES", "Acme"): True,
        ("Bo", "ACQUIRES", "Zenith"): False,
        ("Acme", "ACQUIRES", "Zenith"): False,
        ("a6", "TRADED_ON", "Market"): True,
        ("Bo", "TRADED_ON", "Market"): False,
    }
    index, rows = Index(facts), facts.encode(verdicts).tolist()
    assert [is_supported(index, *row) for row in rows] == list(verdicts.values())
    assert naming_both(index, *rows[0][::2]) == "Later, Bo acquired Acme at last"


def test_a_graph_with_nothing_to_learn_says_so(tmp_path):
    facts = graph([], [(f"p{i}", "weight", str(i / 7)) for i in range(50)])
    with pytest.raises(KbcError, match="no edges and no categories"):
        Completer(facts, SETTINGS, ModelFiles(tmp_path)).propose(Request(), [])


def test_a_split_keeps_its_ids_when_it_gets_properties():
    edges, cells, _ = shop()
    split = Split.of_graph(Facts.from_triples(edges), 0)
    grown = split.with_properties(with_listed_properties(split.train, cells))
    assert grown.train.decode(grown.test) == split.train.decode(split.test)
    assert not grown.train.among(grown.test, grown.train.triples).any()
    assert "country" in grown.train.relations
    with pytest.raises(KbcError, match="they have nobody"):
        with_listed_properties(split.train, [("nobody", "age", "3")])
