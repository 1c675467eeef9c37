"""Every command on a graph with labels of its own, on Neo4j 5.26 and on a 2026 server."""

import json
import random
import shlex
import zipfile
from pathlib import Path

import pytest
import test_layouts
import test_property_proposals
import test_reading_properties
from graphs import snapshot, write_proposals
from modern_server import modern_server

from kbc import KbcError, KnowledgeBase, Settings
from kbc.completion.questions import resolve
from kbc.graph.reading import read_facts

QUICK = ["--epochs", 2]
HOMELESS = {5, 40, 45, 75, 105, *random.Random(1).sample(range(150), 25)}


@pytest.fixture(scope="module")
def modern(tmp_path_factory):
    with modern_server(tmp_path_factory.mktemp("modern")) as address:
        yield address


@pytest.fixture(params=["5.26", "2026"])
def theirs(request, monkeypatch):
    if request.param == "2026":
        monkeypatch.setenv("NEO4J_URI", request.getfixturevalue("modern"))
    with KnowledgeBase() as base:
        base.graph.write("MATCH (n) DETACH DELETE n")
        assert base.query("CALL dbms.components() YIELD versions RETURN versions[0] AS v")[0]["v"].startswith(
            request.param
        )
        yield base


def build_studio(base):
    """People act in films that are shot where they live. Ids repeat between people and films, and some homes lack."""
    rng = random.Random(0)
    people = [{"id": i, "city": i % 6, "films": rng.sample(range(i % 6, 36, 6), 3)} for i in range(150)]
    base.graph.write(
        """FOREACH (i IN range(0, 5) | CREATE (:City {id: 'c' + i, name: 'Town ' + i}))
        WITH 1 AS once UNWIND range(0, 35) AS i MATCH (c:City {id: 'c' + i % 6})
        CREATE (:Film {id: i, title: 'Picture ' + i})-[:SHOT_IN]->(c)"""
    )
    base.graph.write(
        """UNWIND $people AS row MATCH (c:City {id: 'c' + row.city})
        CREATE (p:Person {id: row.id, name: 'Player ' + row.id, born: date('1970-01-01')})
        FOREACH (_ IN CASE WHEN NOT row.id IN $homeless THEN [1] ELSE [] END | CREATE (p)-[:LIVES_IN {since: 1}]->(c))
        WITH p, row UNWIND row.films AS film MATCH (f:Film {id: film}) CREATE (p)-[:ACTED_IN]->(f)""",
        people=people,
        homeless=list(HOMELESS),
    )


def schema(base):
    rows = base.query("SHOW INDEXES YIELD labelsOrTypes RETURN labelsOrTypes AS labels")
    return {label for row in rows for label in row["labels"] or []}


def test_every_command_works_in_place_and_undo_leaves_no_trace(theirs, kbc, tmp_path, tsv):
    build_studio(theirs)
    before, indexed = snapshot(theirs), schema(theirs)
    assert "kbc adopt" in kbc("propose", fails=True)
    assert "does not work on yet: Person, Film, City" in kbc("status")
    kbc(*shlex.split(kbc("status", "--json")["next"])[1:])
    status = kbc("status", "--json")
    assert (status["entities"], status["facts"]) == (192, 36 + 450 + 150 - len(HOMELESS))
    assert [row["gaps"] for row in status["relations"]] == [0, len(HOMELESS), 0, 0, 0, 0]

    proposals = kbc("propose", "-r", "LIVES_IN", *QUICK, "--json")["proposals"]
    homeless = {(f"Person:{i}" if i < 36 else str(i), f"c{i % 6}") for i in HOMELESS}
    assert {(p["head"], p["tail"]) for p in proposals} == homeless
    assert "Town" in proposals[0]["reason"]
    kbc("propose", "--min-confidence", 0, *QUICK)
    joined = "MATCH (h)-[p:PROPOSED]->(t) RETURN DISTINCT labels(h)[0] + ' ' + p.relation + ' ' + labels(t)[0] AS x"
    assert {row["x"] for row in theirs.query(joined)} <= {
        "Person LIVES_IN City",
        "Person ACTED_IN Film",
        "Film SHOT_IN City",
    }
    kbc("propose", *QUICK)

    (answer,) = kbc("predict", "Player 5", "LIVES_IN", "--top", 1, *QUICK, "--json")[0]["answers"]
    assert (answer["entity"], answer["name"]) == ("c5", "Town 5")
    assert "Film:5, Person:5" in kbc("predict", "5", "LIVES_IN", *QUICK, fails=True)
    assert "never leads from a Person to a Film" in kbc("explain", "Person:40", "LIVES_IN", "Picture 3", *QUICK)
    assert kbc("audit", *QUICK, "--json")["suspects"] == []

    kbc("accept", "Person:5", "LIVES_IN", "City:c5")
    assert kbc("reject", "Player 40", "LIVES_IN", "Town 4", "--json")["decided"] == [["40", "LIVES_IN", "c4"]]
    style = kbc("browse", "--favourites", tmp_path / "queries.zip", "--json")["style"]
    assert json.loads(Path(style).read_bytes())["node.Film"]["caption"] == "{title}"
    roots = [c for c in kbc("induce", "--json")["hierarchy"]["concepts"] if not c["parents"]]
    assert [(c["name"], c["size"]) for c in roots] == [("Person", 150), ("Film", 36), ("City", 6)]
    assert "Player" in kbc("concepts")
    with zipfile.ZipFile(tmp_path / "queries.zip") as queries:
        for name in queries.namelist():
            head = 45 if "accept" in name else 75 if "reject" in name else 105
            assert theirs.graph.write(queries.read(name).decode(), head=str(head), relation="LIVES_IN", tail="c3"), name
    lives = theirs.query("MATCH (p:Person)-[:LIVES_IN {kbc_kind: 'accepted'}]->(:City) RETURN p.id AS id ORDER BY id")
    assert [row["id"] for row in lives] == [5, 45]

    kbc("export", tmp_path / "facts.csv")
    assert kbc("import", tmp_path / "facts.csv", "--json")["added"] == 0
    assert kbc("import", tsv([("50", "OWNS", "a dog"), ("Person:50", "OWNS", "a dog")]), "--json")["added"] == 1
    assert theirs.query("MATCH (p:Person)-[:OWNS]->(:Entity) RETURN p.id AS id") == [{"id": 50}]
    assert "Film:7 or Person:7" in kbc("import", tsv([("7", "OWNS", "a cat")]), fails=True)

    with pytest.raises(KbcError, match="Later runs depend"):
        theirs.undo(theirs.runs()[-1].id)
    while theirs.runs():
        theirs.undo()
    assert snapshot(theirs) == before
    assert schema(theirs) - indexed <= {"KbcRun", "Entity"}


@pytest.mark.parametrize("theirs", ["2026"], indirect=True)
def test_properties_chunks_and_stand_ins_work_on_the_newer_server_too(theirs, kbc, tsv, tmp_path, monkeypatch):
    def emptied(graph="RETURN 1"):
        theirs.graph.write("MATCH (n) DETACH DELETE n")
        theirs.graph.write(graph)
        return theirs

    test_layouts.test_chunks_are_their_entities_texts(theirs, "graphrag")
    test_property_proposals.test_lightrag_meets_no_guess_or_rejection_between_its_nodes(emptied(), kbc, tsv)
    emptied(test_property_proposals.SHOP).adopt()
    test_property_proposals.test_sheets_and_saved_queries_decide_them(theirs, kbc, tsv, tmp_path)
    test_reading_properties.test_each_is_read_as_its_kind_whatever_the_order_of_the_nodes(emptied(), monkeypatch)


def test_an_edge_to_an_ignored_node_fills_its_slot(base):
    build_studio(base)
    base.graph.write("MATCH (p:Person {id: 40}) CREATE (p)-[:LIVES_IN]->(v:Village {id: 1}), (p)-[:OWNS]->(v)")
    assert "--label Village" in base.adopt({"Person": "id", "City": "id", "Film": "id"}).more
    with pytest.raises(KbcError, match="Add their labels"):
        base.propose("OWNS")
    proposed = base.propose("LIVES_IN", min_confidence=0, settings=Settings(model="complex", epochs=1))
    assert {"40", "45"} & {proposal.head for proposal in proposed.proposals} == {"45"}
    gaps = [(row.relation, row.gaps) for row in base.status().relations if row.kind == "edge"]
    assert gaps == [("ACTED_IN", 0), ("LIVES_IN", len(HOMELESS) - 1), ("SHOT_IN", 0)]


def test_missing_and_repeated_keys_are_refused_with_examples(theirs, kbc):
    theirs.graph.write(
        "CREATE (:Person {id: 1, name: 'Ann'})-[:KNOWS]->(:Person {name: 'Bo'}), (:Person {id: 2, name: 'Ann'})"
    )
    before = snapshot(theirs)
    assert '"name": "Bo"' in kbc("adopt", "--label", "Person", "--key", "id", fails=True)
    assert "the same name: Ann" in kbc("adopt", "--label", "Person", "--key", "name", fails=True)
    assert "Choose from id, name" in kbc("adopt", "--label", "Person", "--key", "ID", fails=True)
    assert "Person" in kbc("adopt", "--label", "person", "--key", "id", fails=True)
    assert snapshot(theirs) == before

    theirs.graph.write("MATCH (p:Person {name: 'Bo'}) SET p.id = 3")
    assert theirs.adopt({"Person": "id"}).nodes == {"Person": 3}
    theirs.graph.write("CREATE (:Person {id: '3'})")
    assert "the same id: 3" in kbc("status", fails=True)


def test_odd_labels_and_the_users_own_entity_and_concept_are_ordinary(theirs):
    theirs.graph.write(
        "CREATE (:`a``b {key}`:Extra {`k``{key}`: 'x'})-[:IS_A]->(c:Concept {key: 'y'})<-[:IS_A]-(:Entity {uri: 'z'})"
    )
    theirs.adopt({"a`b {key}": "k`{key}", "Concept": "key"})
    assert theirs.status().facts == 1
    theirs.adopt({"Entity": "uri"})
    facts = read_facts(theirs.graph)
    assert facts.decode(facts.triples) == [("x", "IS_A", "y"), ("z", "IS_A", "y")]
    write_proposals(theirs, [("x", "IS_A", "z")], single_valued=False)
    assert theirs.accept([("x", "IS_A", "z")]).decided == [("x", "IS_A", "z")]


def test_names_that_fit_two_proposals_decide_neither(base, kbc):
    base.import_triples([("1", "r", "x"), ("2", "r", "x"), ("3", "r", "y")], names={"1": "bank", "2": "bank"})
    write_proposals(base, [("1", "r", "y"), ("2", "r", "y")], single_valued=False)
    assert "1 r y, 2 r y" in kbc("accept", "bank", "r", "y", fails=True)
    assert len(base.proposals()) == 2


def test_a_key_is_never_taken_for_another_entitys_name(base, kbc):
    base.import_triples([("苹果", "r", "x"), ("苹果(电影)", "r", "x"), ("y", "r", "x")], names={"苹果(电影)": "苹果"})
    write_proposals(base, [("苹果(电影)", "r", "y")], single_valued=False)
    assert "not an undecided proposal" in kbc("accept", "苹果", "r", "y", fails=True)


def test_a_node_goes_by_any_of_its_labels(base, kbc):
    base.graph.write(
        "CREATE (:Person:Boss {id: 7})-[:AT]->(firm:Firm {id: 7}), (:Person {id: 8})-[:AT]->(firm), (:Note), (:Note)"
    )
    assert base.status().unadopted == {"Person": "id", "Firm": "id", "Note": None}
    assert base.adopt(dict.fromkeys(["Boss", "Person", "Firm"], "id")).nodes == {"Boss": 1, "Person": 2, "Firm": 1}
    assert base.import_triples([("Person:7", "AT", "Firm:7")]).added == 0
    assert resolve(read_facts(base.graph), [("Person:7", "AT", None)]) == [("Boss:7", "AT", None)]
