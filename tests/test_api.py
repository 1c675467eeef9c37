"""The Python API with the caller's own driver and data."""

import runpy
from importlib.resources import files

import neo4j
import pandas
import pytest
from graphs import snapshot, stored_facts, taxonomy, write_proposals

from kbc import KbcError, KnowledgeBase, Settings
from kbc.completion.completer import Completer

FACTS = [("云南松", "科", "松科"), ("云南松", "高", "30"), ("银杏", "科", "银杏科")]


@pytest.mark.parametrize(
    "data",
    [
        iter(FACTS),
        pandas.DataFrame(FACTS),
        pandas.DataFrame(FACTS, columns=["subject", "predicate", "object"]).iloc[:, ::-1],
        pandas.DataFrame({"name": ["云南松", "银杏"], "科": ["松科", "银杏科"], "高": [30, None]}),
        pandas.DataFrame({"名称": ["云南松", "银杏"], "科": ["松科", "银杏科"], "高": [30, pandas.NA]}).set_index(
            "名称"
        ),
    ],
)
def test_triples_and_frames_import_through_the_callers_driver(base, data):
    with neo4j.GraphDatabase.driver(base.graph.address, auth=("neo4j", base.server.password)) as driver:
        with KnowledgeBase(driver) as own:
            assert own.import_triples(data).added == 3
            assert own.status().server == base.graph.address
        assert driver.execute_query("RETURN 1").records[0][0] == 1
    assert stored_facts(base) == sorted(FACTS)


@pytest.mark.parametrize("data", ["facts.tsv", [], [("a", "b")], pandas.DataFrame(FACTS, columns=list("xyz"))])
def test_data_that_holds_no_clear_facts_is_refused(base, data):
    with pytest.raises(KbcError):
        base.import_triples(data)
    assert snapshot(base) == []


def test_proposals_are_decided_as_records_or_as_a_frames_rows(base):
    base.import_triples(FACTS)
    write_proposals(base, [("银杏", "高", "30"), ("松科", "高", "30")])
    assert base.accept(base.proposals()[:1]).decided == [("银杏", "高", "30")]
    assert base.reject(pandas.DataFrame(base.proposals())).decided == [("松科", "高", "30")]
    write_proposals(base, [("银杏科", "高", "30")])
    assert base.accept([["银杏科", "高", 30]]).decided == [("银杏科", "高", "30")]


def test_a_query_keeps_an_edges_properties(base):
    base.graph.write("CREATE (:A {n: 1})-[:R {since: 2}]->(:A {n: 3})")
    edge = {"type": "R", "properties": {"since": 2}}
    assert base.query("MATCH p = ()-[r]->() RETURN [r] AS r, p") == [{"r": [edge], "p": [{"n": 1}, edge, {"n": 3}]}]


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda base: KnowledgeBase(base.graph.address), "Give a driver"),
        (lambda base: KnowledgeBase(database="nowhere").status(), "no database 'nowhere'"),
        (lambda base: base.propose(["科"]), "argument of its own"),
        (lambda base: base.predict(("云南松", "科", None)), "list of"),
        (lambda base: base.accept(FACTS[0]), "list of"),
        (lambda base: base.adopt("Person"), "with its key property"),
        (lambda base: base.import_files(files("kbc.examples")), "is a folder.*infobox.tsv"),
    ],
)
def test_a_slip_gets_advice(base, slip, advice):
    with pytest.raises(KbcError, match=advice):
        slip(base)


def test_the_same_request_is_recalled_until_the_graph_or_the_file_changes(base, monkeypatch):
    _, kept = taxonomy(species=100, kept=0.8, families=6)
    base.import_triples(kept)
    calls, scoring = [], Completer.propose
    monkeypatch.setattr(Completer, "propose", lambda *arguments: calls.append(1) or scoring(*arguments))

    def proposed():
        return base.propose("门", min_confidence=0.1, dry_run=True, settings=Settings(model="ntn", epochs=20))

    first = proposed()
    assert (proposed(), len(calls)) == (first, 1)
    for file in base.home.rglob("proposals.json"):
        file.write_bytes(file.read_bytes().replace(b'"confidence": 0.', b'"confidence": 1.'))
    assert (proposed(), len(calls)) == (first, 2)
    base.import_triples([first.proposals[0].triple])
    assert first.proposals[0].triple not in [p.triple for p in proposed().proposals]


def test_the_example_script(base, capsys):
    runpy.run_path(str(files("kbc.examples") / "complete_a_table.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert "confidence" in printed
    assert "鳞翅目 is a kind of 纲=昆虫纲" in printed
    assert snapshot(base) == []
