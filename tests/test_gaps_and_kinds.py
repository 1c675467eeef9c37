"""Proposals whose gap is the tail's, and the kinds of proposal and suspect that are no plain edge."""

from dataclasses import replace

import pytest
from graphs import snapshot, write_proposals
from test_decisions import in_a_terminal, press
from test_value_proposals import HEADER, run_saved, undecided

from kbc import KbcError
from kbc.completion.translation import Translation
from kbc.data.sources import VALUE_KEY, Source
from kbc.graph.proposals import replace_proposals, writable
from kbc.graph.reading import read_facts
from kbc.records import Proposal, Proposed, RelationOutcome, Spelling, Suspect

SHOP = """CREATE (:Customer {id: 'a', name: 'Ann', city: 'Ely', size: 3})-[:PURCHASED]->(:Order {id: 1}),
    (:Customer {id: 'b', name: 'Bo'}), (:Order {id: 2}), (:Order {id: 3}), (:Order {id: 4})"""
TRANSLATION = Translation(["incoming PURCHASED", "city"], [Source("PURCHASED", "turned"), Source("city", "category")])


@pytest.fixture
def shop(base):
    base.graph.write(SHOP)
    base.adopt()
    return base


def proposal(head, relation, tail, confidence=0.9, **fields):
    return replace(Proposal(head, relation, tail, confidence, 0.5, "why", True, head, tail), **fields)


def propose_heads(base, pairs):
    """As a model gives them, which reads the edge from its tail."""
    found = [proposal(tail, "incoming PURCHASED", head, 0.9 - i / 10) for i, (head, tail) in enumerate(pairs)]
    proposals = TRANSLATION.proposed(Proposed(found, [], [], True, [])).proposals
    replace_proposals(base.graph, proposals, None, {"model": "ntn"})
    return [own.triple for own in proposals]


def purchases(base):
    return [x for (x,) in base.graph.read("MATCH (c)-[:PURCHASED]->(o) RETURN c.id + toString(o.id) AS x ORDER BY x")]


def in_the_graph(base):
    return base.graph.read("MATCH ()-[p:PROPOSED]->() RETURN count(p)")[0][0]


def test_an_order_that_has_got_a_customer_gets_no_second(shop):
    proposed = propose_heads(shop, ["a2", "a3", "a4", "b4"])
    shop.graph.write("MATCH (c {id: 'b'}), (o {id: 2}) CREATE (c)-[:PURCHASED]->(o)")
    before = snapshot(shop)
    assert (shop.accept(proposed[:1]).decided, run_saved(shop, "accept-one", proposed[0])) == ([], [])
    assert shop.accept(proposed[2:]).decided == proposed[2:3]
    shop.import_triples([("b", "PURCHASED", "3")])
    assert (purchases(shop), in_the_graph(shop)) == (["a1", "a4", "b2", "b3"], 0)
    shop.undo()
    shop.undo()
    assert (snapshot(shop), undecided(shop)) == (before, proposed[1:])


def test_its_correction_is_the_right_head_unless_it_could_be_either_end(shop, tsv):
    proposed = propose_heads(shop, ["a2", "a3", "ab"])
    with pytest.raises(KbcError, match="could be meant for Ann or for Bo"):
        shop.decide(tsv([HEADER, (*proposed[2], "", "Cy")]))
    done = shop.decide(tsv([HEADER, (*proposed[0], "no", "Bo"), (*proposed[1], "", "Ann")]))
    assert (done.accepted, done.corrected, purchases(shop)) == (1, 1, ["a1", "a3", "b2"])


def test_remove_names_a_suspect_that_is_a_property_and_removes_nothing(shop):
    found = [("1", "incoming PURCHASED", "a"), ("a", "city", VALUE_KEY + "Ely")]
    suspects = [TRANSLATION.suspect(Suspect(*triple, 0.1, "x", "why", "h", "t", "x")) for triple in found]
    assert [suspect.kind for suspect in suspects] == ["edge", "property"]
    assert TRANSLATION.spelling(Spelling("incoming PURCHASED", "a", "A")).relation == "PURCHASED"
    with pytest.raises(KbcError, match="city is a property of a"):
        shop.remove(suspects)
    assert shop.remove([suspects[0], ("b", "city", "Ely")]).removed == 1


def test_a_value_that_fits_no_type_of_its_property_is_not_counted(shop):
    found = [proposal("b", "size", "2.5", kind="property"), proposal("b", "city", "Ely", kind="property")]
    outcomes = [RelationOutcome(own.relation, 1, 0, 1, 0.5, 0.1, True) for own in found]
    result = writable(shop.graph, Proposed(found, outcomes, found[:1], True, []))
    assert (result.proposals, result.guesses) == (found[1:], [])
    assert [(own.proposed, own.expected_wrong) for own in result.relations] == [(0, 0), (1, 0.1)]
    replace_proposals(shop.graph, found, None, {"model": "ntn"})
    assert (shop.runs()[0].summary, in_the_graph(shop)) == ("1 proposal", 1)


def test_a_property_that_is_no_list_accepts_one_value(shop):
    proposed = [("b", "city", "Ely"), ("b", "city", "Rye")]
    write_proposals(shop, proposed, single_valued=False, properties=["city"])
    done = shop.accept(proposed)
    assert (done.decided, done.skipped) == (proposed[:1], proposed[1:])


def test_review_decides_new_values_and_properties_and_goes_back(shop):
    proposed = [("b", "likes", "tea"), ("b", "city", "Ely"), ("a", "likes", "tea"), ("b", "size", "3")]
    write_proposals(shop, proposed, values=["tea"], properties=["city", "size"])
    before, terminal = snapshot(shop), in_a_terminal("review")
    for position, key in [(1, "y"), (2, "y"), (3, "b"), (2, "b"), (1, "y"), (2, "y"), (3, "y"), (4, "n")]:
        press(terminal, position, key)
        assert ("(property)", "“[b]tea[/b]”")[position % 2] in terminal.before
    terminal.expect_exact("Accepted 3, rejected 1")
    terminal.read()
    liking = "MATCH (e:Entity)<-[:likes]-(c) RETURN e.key, count(DISTINCT e), count(c), collect(c.city), count(c.size)"
    assert shop.graph.read(liking) == [["tea", 1, 2, ["Ely", "Ely"], 1]]
    for _ in proposed:
        shop.undo()
    assert snapshot(shop) == before


def test_a_secret_becomes_no_key_name_or_passage(base):
    token = "9f86d081884c7d659a2feaa0c55ad015"
    base.graph.write(
        """CREATE (u:User {id: 'a' + $token, name: 'Ann'})-[:HAS]->(:ApiKey {key: 'sk-live-' + $token}),
        (u)-[:HAS]->(:Session {id: $token}),
        (u)<-[:MENTIONS]-(:Chunk {text: 'Ann sells tea. Ann logs in with password=' + $token})""",
        token=token,
    )
    assert {own.label: own.key for own in base.adopt().labels} == {"User": "id", "ApiKey": None, "Session": None}
    facts = read_facts(base.graph)
    assert [key for key in facts.keys + facts.names if token in key] == ["a" + token]
    assert list(filter(None, facts.texts)) == ["Ann sells tea."]


@pytest.mark.parametrize("namesake", ["Eve", "Di"])
def test_llm_graph_builder_meets_no_guess_between_its_nodes(base, namesake):
    """With a second Di, no property is a key."""
    base.graph.write(
        """CREATE (c:Chunk {text: 'Ann knows Bo.'}) WITH c UNWIND ['Ann', 'Bo', 'Cy', 'Di', $namesake] AS id
        CREATE (c)-[:HAS_ENTITY]->(:__Entity__:Person {id: id})""",
        namesake=namesake,
    )
    base.adopt()
    proposed = [(head, "KNOWS", tail) for head, tail in [("Ann", "Bo"), ("Bo", "Ann"), ("Bo", "Cy"), ("Cy", "Ann")]]
    write_proposals(base, [*proposed, ("Cy", "KNOWS", "Bo")], single_valued=False)
    before = snapshot(base)
    base.accept(proposed[:1])
    assert run_saved(base, "accept-one", proposed[1])
    base.reject(proposed[2:3])
    base.import_triples(proposed[3:])
    joined = "MATCH (a:Person)-[f]->(b:Person) RETURN a.id, type(f), b.id ORDER BY a.id"
    assert list(map(tuple, base.graph.read(joined))) == [*proposed[:2], proposed[3]]
    facts = read_facts(base.graph)
    assert (facts.decode(facts.rejected), undecided(base)) == (proposed[2:3], [("Cy", "KNOWS", "Bo")])
    for _ in proposed:
        base.undo()
    assert snapshot(base) == before
