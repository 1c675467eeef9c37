"""Proposals whose tail is no node yet."""

import pytest
from graphs import snapshot, stored_facts, write_proposals

from kbc import KbcError
from kbc.cypher.browser import saved_queries
from kbc.graph.nodes import adopted_labels
from kbc.graph.reading import read_facts

FACTS = [("a", "r", "x"), ("b", "s", "y"), ("c", "s", "y"), ("d", "s", "y")]
PROPOSED = [("b", "r", "新"), ("c", "r", "新"), ("d", "r", "旧"), ("a", "s", "a")]
HEADER = ("head", "relation", "tail", "verdict", "correction")


def propose(base, triples=PROPOSED, **options):
    return write_proposals(base, triples, values=["新", "旧", "7", "8"], **options)


@pytest.fixture
def pending(base):
    base.import_triples(FACTS)
    propose(base)
    return base


def values(base):
    return sorted(value for (value,) in base.graph.read("MATCH (v:ProposedValue) RETURN v.value"))


def undecided(base):
    return [proposal.triple for proposal in base.proposals()]


def test_they_share_a_node_and_are_listed_with_their_quotes(pending, kbc, tmp_path):
    assert (values(pending), undecided(pending), pending.status().proposals) == (["新", "旧"], PROPOSED, 4)
    assert [(p["kind"], p["quote"]) for p in kbc("proposals", "--json")[2:]] == [("value", "[b]旧[/b]"), ("edge", None)]
    assert all(part in kbc("proposals") for part in ("旧 (new)", "[b]旧[/b]"))
    kbc("export", tmp_path / "p.csv", "--what", "proposals")
    assert "value,[b]旧[/b]" in (tmp_path / "p.csv").read_text("utf-8")
    before = snapshot(pending)
    kbc("accept", "--file", tmp_path / "p.csv")
    assert (stored_facts(pending), values(pending)) == (sorted(FACTS + PROPOSED), [])
    assert pending.undo().entities == 2
    assert snapshot(pending) == before
    assert pending.graph.read("MATCH (r:KbcRun) RETURN r.format ORDER BY r.started") == [[1], [2]]


def test_a_later_acceptance_uses_the_entity_of_an_earlier_one(pending, kbc):
    before = snapshot(pending)
    first = kbc("accept", *PROPOSED[0], "--json")["run"]
    kbc("accept", *PROPOSED[1])
    assert (stored_facts(pending), values(pending)) == (sorted(FACTS + PROPOSED[:2]), ["旧"])
    with pytest.raises(KbcError, match="Later runs"):
        pending.undo(first)
    pending.undo()
    pending.undo()
    assert snapshot(pending) == before


def test_a_rejected_value_is_not_proposed_again_even_as_an_entity(pending):
    pending.reject(PROPOSED[:1])
    propose(pending)
    assert (undecided(pending), read_facts(pending.graph).rejected_values) == (PROPOSED[1:], [list(PROPOSED[0])])
    pending.accept(PROPOSED[1:2])
    write_proposals(pending, PROPOSED[:1])
    facts = read_facts(pending.graph)
    assert (undecided(pending), facts.decode(facts.rejected), facts.rejected_values) == ([], PROPOSED[:1], [])


def test_proposing_again_leaves_only_the_values_with_a_note(pending):
    pending.graph.write("MATCH ({key: 'd'})-[p:PROPOSED]->() SET p.note = 1")
    propose(pending, [])
    assert (values(pending), undecided(pending)) == (["旧"], [])
    propose(pending, PROPOSED[2:3])
    assert pending.graph.read("MATCH ()-[p:PROPOSED]->() RETURN p.note, p.kbc_kind") == [[1, "proposal"]]


@pytest.mark.parametrize("single_valued", [True, False])
def test_an_import_settles_them_until_it_is_undone(pending, single_valued):
    propose(pending, single_valued=single_valued)
    before = snapshot(pending)
    pending.import_triples(PROPOSED[1:3])
    assert (values(pending), undecided(pending)) == (["新"], PROPOSED[::3])
    pending.undo()
    assert snapshot(pending) == before


def test_a_sheet_decides_and_corrects_them(pending, tsv):
    before = snapshot(pending)
    pending.decide(tsv([HEADER, (*PROPOSED[0], "yes", ""), (*PROPOSED[1], "no", "x"), (*PROPOSED[2], "", "另")]))
    assert stored_facts(pending) == sorted([*FACTS, PROPOSED[0], ("c", "r", "x"), ("d", "r", "另")])
    pending.undo()
    assert snapshot(pending) == before


def run_saved(base, name, triple):
    query = saved_queries(base.graph.reading(adopted_labels))[f"{name}.cypher"]
    return base.graph.write(query, **dict(zip(HEADER, triple, strict=False)))


def test_the_saved_queries_decide_them(pending):
    before = snapshot(pending)
    assert run_saved(pending, "proposals-by-confidence", ())[0][:3] == list(PROPOSED[0])
    for name, triple in zip(["accept-one", "accept-one", "reject-one", "accept-one"], PROPOSED, strict=True):
        assert run_saved(pending, name, triple)
    assert (stored_facts(pending), values(pending)) == (sorted([*FACTS, *PROPOSED[:2], PROPOSED[3]]), ["旧"])
    for _ in PROPOSED:
        pending.undo()
    assert snapshot(pending) == before


def test_on_an_adopted_graph_a_value_becomes_an_entity_or_the_node_that_has_appeared(base):
    base.graph.write("CREATE (:Person {id: 1})-[:AT]->(:Firm {id: 5}), (:Person {id: 7})")
    base.adopt({"Person": "id", "Firm": "id"})
    propose(base, [("1", "age", "7"), ("7", "AT", "8"), ("7", "age", "新")])
    base.graph.write("CREATE (:Firm {id: 8})")
    before = snapshot(base)
    assert run_saved(base, "accept-one", ("7", "age", "新"))
    base.accept(base.proposals())
    accepted = "MATCH ()-[f {kbc_kind: 'accepted'}]->(t) RETURN type(f), labels(t) ORDER BY type(f)"
    assert base.graph.read(accepted) == [["AT", ["Firm"]], ["age", ["Entity"]], ["age", ["Entity"]]]
    base.undo()
    base.undo()
    assert snapshot(base) == before


def test_no_entity_is_made_where_that_label_is_the_users(base):
    base.graph.write("CREATE (:Entity {uuid: 'a'})-[:r]->(:Entity {uuid: 'b'})")
    base.adopt({"Entity": "uuid"})
    propose(base, PROPOSED[:1])
    before = snapshot(base)
    with pytest.raises(KbcError, match="one of your own labels"):
        base.accept(PROPOSED[:1])
    assert (run_saved(base, "accept-one", PROPOSED[0]), snapshot(base)) == ([], before)
