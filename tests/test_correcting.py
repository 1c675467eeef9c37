"""Removing, replacing and renaming, and what users added in between."""

import pytest
from graphs import snapshot, stored_facts, write_proposals

from kbc import KbcError
from kbc.data.hierarchy import Attribute, Concept, Hierarchy
from kbc.graph import batches, undo
from kbc.graph.ontology import replace_ontology
from kbc.graph.reading import read_facts

FACTS = [("a", "r", "x"), ("b", "s", "y"), ("c", "s", "y"), ("d", "s", "y")]
PROPOSED = [("b", "r", "x"), ("c", "r", "x"), ("d", "r", "x")]
FIRMS = """
CREATE (ann:Person {id: 1, name: 'Ann'}), (bo:Person {id: 42, name: 'Bo'}), (:Person {id: 7, name: 'Cy'}),
    (acme:Firm {id: 7, name: 'Acme'}), (:Firm {id: 8, name: 'Bolt'}), (:Town {id: 'Ely'}),
    (ann)-[:AT {since: 2001}]->(acme), (ann)-[:KNOWS]->(bo)
"""
EVERY_TYPE = """{
    text: '长\\n"', whole: 9223372036854775807, real: 1.0, nan: 0.0 / 0.0, infinite: -1.0 / 0.0, flag: false, empty: [],
    texts: ['a', ''], reals: [1.0, 0.1], bytes: $bytes, day: date('+12345-06-07'), days: [date('2020-02-29')],
    time: time({hour: 12, timezone: '+05:30:15'}), old: datetime({year: 1890, timezone: 'Asia/Shanghai'}),
    local: localtime('23:59:00.000000001'), at: localdatetime('1066-10-14T09:00'),
    utc: datetime('2020-01-01T00:00Z'), named: datetime('2020-01-01T00:00[UTC]'),
    twice: [datetime('2020-10-25T00:30Z'), datetime('2020-10-25T01:30Z')], span: duration('P1M-2DT-0.5S'),
    flat: point({x: 1, y: 2}), places: [point({longitude: 1, latitude: 2, height: 3})], `odd ``name`: date('2000-01-01')
}"""


@pytest.fixture
def pending(base):
    base.import_triples(FACTS)
    write_proposals(base, PROPOSED)
    return base


@pytest.fixture
def firms(base):
    base.graph.write(FIRMS)
    base.adopt(dict.fromkeys(["Person", "Firm", "Town"], "id"))
    return base


def undecided(base):
    return [proposal.triple for proposal in base.proposals()]


def notes(base):
    rows = base.graph.read("MATCH (x) RETURN x.note UNION ALL MATCH ()-[x]->() RETURN x.note")
    return sorted(note for (note,) in rows if note)


def edges(base, relation):
    query = "MATCH (h)-[f]->(t) WHERE type(f) = $type RETURN h.id, labels(t)[0], toString(coalesce(t.id, t.key))"
    return sorted(map(tuple, base.graph.read(query, type=relation)))


def test_a_removed_fact_comes_back_with_properties_of_every_type(firms, kbc):
    copied = f"""MATCH ()-[f:AT]->() SET f = {EVERY_TYPE}
        SET f.twice = [t IN f.twice | datetime({{datetime: t, timezone: 'Europe/Berlin'}})]
        CREATE (copy:Copy) SET copy = properties(f)"""
    firms.graph.write(copied, bytes=b"\0\xff")
    counts = "MATCH (n) WHERE NOT n:KbcRun RETURN count(n), sum(COUNT { (n)-->() })"
    ((nodes, before),) = firms.graph.read(counts)
    assert kbc("remove", "Ann", "AT", "7", "--json")["removed"] == 1
    assert firms.graph.read(counts) == [[nodes, before - 1]]
    assert "not a stored fact" in kbc("remove", "Ann", "AT", "7", fails=True)
    assert "restores 1 fact" in kbc("undo", "--yes")
    differing = """MATCH (:Person {id: 1})-[f:AT]->(:Firm {id: 7}), (copy:Copy)
        RETURN size(keys(f)) = size(keys(copy)), isNaN(f.nan),
            [k IN keys(copy) WHERE k <> 'nan' AND (f[k] <> copy[k] OR valueType(f[k]) <> valueType(copy[k]))]"""
    assert firms.graph.read(differing) == [[True, True, []]]


def test_a_file_of_removals_counts_what_is_missing_and_refuses_marks(pending, kbc, tsv):
    before = snapshot(pending)
    marked = tsv([("head", "relation", "tail", "wrong"), (*FACTS[1], "no")], "marked.tsv")
    assert "column wrong" in kbc("remove", "--file", marked, fails=True)
    file = tsv([*FACTS[1:3], PROPOSED[0]])
    assert kbc("remove", "--file", file, "--dry-run", "--json")["removed"] == 2
    assert snapshot(pending) == before
    assert kbc("remove", "--file", file, "--json")["not_found"] == [list(PROPOSED[0])]
    assert stored_facts(pending) == [FACTS[0], FACTS[3]]
    pending.undo()
    assert snapshot(pending) == before


def test_a_removal_is_undone_in_order_and_says_what_cannot_come_back(base):
    importing, removing = base.import_triples(FACTS).run, base.remove(FACTS[:2]).run
    with pytest.raises(KbcError, match=removing):
        base.undo(importing)
    again = base.import_triples(FACTS[:1]).run
    with pytest.raises(KbcError, match=again):
        base.undo(removing)
    base.undo()
    base.graph.write("MATCH (e {key: 'b'}) DELETE e")
    assert ((done := base.undo()).restored, done.lost) == (1, 1)


def test_a_second_value_is_pointed_out_and_replace_takes_the_first_out(firms, kbc, tsv):
    firms.graph.write("MATCH (p:Person {id: 1}) CREATE (p)-[:AT]->(:Ignored)")
    firms.graph.write("MATCH (p:Person {id: 1}), (f:Firm {id: 7}) CREATE (p)-[:LIKES]->(f)")
    before, file = snapshot(firms), tsv([("1", "AT", "8"), ("1", "LIKES", "8")])
    shown = kbc("import", file, "--dry-run")
    assert "LIKES usually has one value" in shown
    assert "AT usually" not in shown
    assert kbc("import", file, "--replace", "--dry-run", "--json")["removed"] == 2
    assert [kbc("import", file, "--replace", "--json")["removed"] for _ in range(2)] == [2, 0]
    assert edges(firms, "AT") == [(1, "Firm", "8"), (1, "Ignored", None)]
    firms.undo()
    firms.undo()
    assert snapshot(firms) == before


def test_names_are_corrected_but_a_repeated_import_keeps_a_typed_one(base, kbc, tsv):
    facts, names = tsv([("1", "near", "2")]), tsv([("1", "bnak"), ("2", "river")], "names.tsv")
    kbc("import", facts, "--names", names)
    base.graph.write("MATCH (e {key: '2'}) SET e.name = 'typed'")
    before = snapshot(base)
    result = kbc("import", "--names", tsv([("1", "bank"), ("2", "river")], "names.tsv"), "--json")
    assert (result["renamed"], read_facts(base.graph).names) == (1, ["bank", "typed"])
    later = base.import_triples([], names={"1": "shore"}).run
    with pytest.raises(KbcError, match=later):
        base.undo(result["run"])
    base.undo()
    base.undo()
    assert snapshot(base) == before
    base.undo()
    assert base.query("MATCH (n) RETURN n.name AS name") == [{"name": "typed"}]


def test_an_adopted_node_is_renamed_only_by_replace(firms):
    before = snapshot(firms)
    assert "Kept the stored names of 1 node" in firms.import_triples([], names={"1": "Anne"}).notes[-1]
    assert firms.import_triples([], names={"1": "Anne"}, replace=True).renamed == 1
    assert firms.query("MATCH (p:Person {id: 1}) RETURN p") == [{"p": {"id": 1, "name": "Anne"}}]
    firms.undo()
    firms.undo()
    assert snapshot(firms) == before


def test_a_plain_value_is_not_joined_to_the_node_with_that_id(firms, kbc, tmp_path):
    before = snapshot(firms)
    rows = [("1", "age", "42"), ("42", "age", "7"), ("42", "KNOWS", "1"), ("42", "AT", "7"), ("42", "AT", "1")]
    rows += [("1", "BOSS", "Person:42"), ("1", "BORN", "Ely"), *(("1", "pet", pet) for pet in ("Ely", "Rex", "Tom"))]
    rows += [("42", "manager_id", "1")]
    assert "age: did not join 42, 7" in "".join(firms.import_triples(rows).notes)
    assert edges(firms, "age") == [(1, "Entity", "42"), (42, "Entity", "7")]
    assert edges(firms, "KNOWS") == [(1, "Person", "42"), (42, "Person", "1")]
    assert edges(firms, "AT") == [(1, "Firm", "7"), (42, "Entity", "1"), (42, "Firm", "7")]
    assert edges(firms, "BOSS") + edges(firms, "BORN") == [(1, "Person", "42"), (1, "Town", "Ely")]
    assert edges(firms, "manager_id") == [(42, "Person", "1")]
    assert {label for _, label, _ in edges(firms, "pet")} == {"Entity"}
    kbc("export", tmp_path / "all.csv")
    assert (firms.import_triples(rows[:4]).added, firms.import_files(tmp_path / "all.csv").added) == (0, 0)
    assert firms.remove([("1", "age", "42")]).removed == 1
    while len(firms.runs()) > 1:
        firms.undo()
    assert snapshot(firms) == before


def test_a_new_fact_settles_proposals_until_it_is_undone(pending):
    pending.graph.write("MATCH ({key: 'c'})-[p:PROPOSED]->() SET p.note = 'ask Li'")
    before = snapshot(pending)
    pending.import_triples([PROPOSED[0], ("c", "r", "z")])
    assert (undecided(pending), pending.status().proposals, notes(pending)) == (PROPOSED[2:], 1, ["ask Li"])
    assert pending.query("MATCH ()-[p {kbc_kind: 'proposal'}]->() RETURN count(p) AS n") == [{"n": 1}]
    pending.undo()
    assert snapshot(pending) == before
    pending.graph.write("MATCH (b {key: 'b'}), (x {key: 'x'}) CREATE (b)-[:r]->(x)")
    assert pending.reject(PROPOSED[:1]).decided == []


def test_an_import_makes_a_bulk_accepted_fact_evidence(pending):
    pending.accept(PROPOSED[:2])
    before = snapshot(pending)
    pending.import_triples(PROPOSED[:1])
    facts = read_facts(pending.graph)
    assert (facts.decode(facts.reviewed), facts.decode(facts.bulk)) == (PROPOSED[:1], PROPOSED[1:2])
    pending.undo()
    assert snapshot(pending) == before


def test_notes_on_proposals_decisions_and_runs_outlive_propose_and_undo(pending):
    pending.accept(PROPOSED[:1])
    pending.reject(PROPOSED[1:2])
    pending.graph.write("MATCH (h)-[f]->() WHERE f.kbc_kind IS NOT NULL SET f.note = h.key")
    pending.graph.write("MATCH (r:KbcRun {command: 'accept'}) SET r.note = 'run'")
    for proposed in (PROPOSED[2:], [], PROPOSED[2:]):
        write_proposals(pending, proposed)
        assert (undecided(pending), notes(pending)) == (proposed, ["b", "c", "d", "run"])
    assert pending.query("MATCH ()-[p:PROPOSED]->() RETURN p.note AS note") == [{"note": "d"}]
    while pending.runs():
        pending.undo()
    assert (undecided(pending), stored_facts(pending), notes(pending)) == ([], [], ["b", "c", "d", "run"])


def test_a_proposal_without_its_confidence_can_be_decided(pending, kbc):
    pending.graph.write("MATCH ()-[p:PROPOSED]->() REMOVE p.confidence, p.reason, p.single_valued")
    assert "3 of 3" in kbc("proposals")
    assert kbc("accept", *PROPOSED[0], "--json")["decided"] == [list(PROPOSED[0])]


def test_a_concept_keeps_its_name_notes_and_unique_key_through_induce(base):
    def induce(weight):
        concept = Concept("s=y", "y", 2, {}, {"b": weight, "c": weight}, [Attribute("s", ["s"], weight, None, None)])
        replace_ontology(base.graph, Hierarchy([concept], {}), False, {})

    base.import_triples(FACTS)
    base.graph.write("CREATE CONSTRAINT concept_key FOR (c:Concept) REQUIRE c.key IS UNIQUE")
    try:
        induce(1.0)
        base.graph.write("MATCH ({key: 'b'})-[f:IS_A]->(c) SET c.name = 'mine', f.note = 'sure'")
        induce(0.5)
    finally:
        base.graph.write("DROP CONSTRAINT concept_key")
    (concept,) = base.concepts().concepts
    assert (concept.name, concept.members) == ("mine", {"b": 0.5, "c": 0.5})
    assert base.graph.read("MATCH ()-[f:IS_A]->() RETURN f.note ORDER BY f.note") == [["sure"], [None]]
    base.undo()
    base.undo()
    assert base.graph.read("MATCH (c:Concept|Attribute) RETURN c.name") == [["mine"]]


def test_a_half_finished_undo_is_listed_as_such_and_can_be_finished(base, monkeypatch):
    base.import_triples(FACTS)
    before = snapshot(base)
    base.import_triples([("b", "s", "z"), ("c", "s", "z")], replace=True)
    monkeypatch.setattr(batches, "PAGE", 1)
    with monkeypatch.context() as patch, pytest.raises(KbcError):
        patch.setattr(undo.cypher, "FIND_NODES", "RETURN 1 / 0")
        base.undo()
    assert base.runs()[0].state == "undoing"
    base.undo()
    assert snapshot(base) == before
