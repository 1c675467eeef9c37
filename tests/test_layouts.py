"""`kbc adopt` alone, on property graphs and on the graphs that language models extract."""

import pytest
from graphs import snapshot, write_proposals
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError
from kbc.graph.passages import mentioning, sentences_of
from kbc.graph.reading import read_facts
from kbc.records import Label

SHOP = """UNWIND range(1, 10) AS i
CREATE (e:Employee {employeeID: i, firstName: 'Ann', lastName: 'No' + i, title: 'Clerk ' + i, password: 'x', pay: i})
CREATE (c:Customer:Active {customerID: 'c' + i, contactName: 'Bo' + i, companyName: 'Firm ' + i})
CREATE (o:Order {orderID: 100 + i, customerID: 'c' + i, shipName: 'Firm ' + i % 3,
    city: CASE WHEN i > 2 THEN 'Ely' END})
CREATE (e)-[:SOLD]->(o), (e)-[:LIKES]->(c)
FOREACH (_ IN CASE WHEN i > 1 THEN [1] ELSE [] END | CREATE (c)-[:PURCHASED]->(o))"""
STORY = "It rained. Mr. Marley was dead. Scrooge knew Marley well.\n\nThe annual feast began. Ann left."
EXTRACTED = {
    "langchain": """CREATE (c:Document {id: 'd', text: $text}), (m:__Entity__:Person {id: 'Marley'}),
        (a:__Entity__:Document {id: 'Ann', description: 'A guest of the feast.'}), (:__Community__ {id: 1}),
        (c)-[:MENTIONS]->(m), (c)-[:MENTIONS]->(a), (a)-[:KNOWS]->(m)""",
    "graphrag": """CREATE (c:__KGBuilder__:Chunk {text: $text})-[:FROM_DOCUMENT]->(:__KGBuilder__:Document {path: 'p'}),
        (m:__KGBuilder__:__Entity__:Person {name: 'Marley'})-[:FROM_CHUNK]->(c), (c)<-[:FROM_CHUNK]-
        (a:__KGBuilder__:__Entity__:Guest {name: 'Ann', description: 'A guest of the feast.'})-[:KNOWS]->(m)""",
}


def test_a_property_graph_gets_its_keys_and_names_and_status_counts_its_gaps(base, kbc):
    base.graph.write(SHOP)
    assert "Did you mean pay" in kbc("adopt", "--ignore", "pays", fails=True)
    shown = kbc("adopt", "--ignore", "pay", "--ignore", "LIKES")
    assert all(part in shown for part in ("firstName+lastName", "not read: secret", "Left out: LIKES, pay"))
    assert base.adopt().labels == [
        Label("Customer", "customerID", "companyName"),
        Label("Employee", "employeeID", "firstName", "lastName"),
        Label("Order", "orderID", "orderID"),
    ]
    facts = read_facts(base.graph)
    assert (facts.names[facts.entity_ids["1"]], facts.relations) == ("Ann No1", ["PURCHASED", "SOLD"])
    read = {column.name: len(column.entities) for column in facts.properties}
    assert (read["customerID"], read.keys() & {"pay", "password", "orderID"}) == (20, set())
    gaps = {row.relation: (row.kind, row.gaps, row.tail_gaps) for row in base.status().relations}
    assert (gaps["city"], gaps["PURCHASED"]) == (("property", 2, 0), ("edge", 1, 1))
    with pytest.raises(KbcError, match="told to ignore"):
        base.propose("LIKES")


@pytest.mark.parametrize("layout", EXTRACTED)
def test_chunks_are_their_entities_texts(base, layout):
    base.graph.write(EXTRACTED[layout], text=STORY)
    adopted = base.adopt()
    assert (adopted.nodes, adopted.more) == ({"__Entity__": 2}, None)
    facts = read_facts(base.graph)
    assert (facts.keys, facts.relations) == (["Ann", "Marley"], ["KNOWS"])
    assert facts.texts == ["A guest of the feast.\nAnn left.", "Mr. Marley was dead.\nScrooge knew Marley well."]


def test_nodes_without_a_key_go_by_their_names_and_are_not_written_on(base, kbc):
    base.graph.write(
        "CREATE (:P {name: 'Al', n: 1})-[:r]->(:P {name: 'Bo#1'})-[:s]->(:Q), (:P {name: 'Al', n: 2}), (:Q)"
    )
    before = snapshot(base)
    assert "no key property" in kbc("adopt")
    first, second = (f"Al#{id_}" for (id_,) in base.graph.read("MATCH (p:P {name: 'Al'}) RETURN id(p) ORDER BY p.n"))
    keys = read_facts(base.graph).keys
    assert set(keys[:3]) == {first, second, "Bo#1"}
    proposed = [(second, "r", "Bo#1"), ("Bo#1", "r", first), (first, "s", keys[3])]
    write_proposals(base, proposed, single_valued=False)
    assert [proposal.triple for proposal in base.proposals()] == proposed
    kbc("accept", "Al", "r", "Bo#1")
    assert base.graph.read("MATCH (p)-[:r {accepted: 'review'}]->() RETURN p.n") == [[2]]
    assert base.remove([(first, "r", "Bo#1")]).removed == 1
    assert base.import_triples([("Bo#1", "r", first)]).added == 1
    assert len(base.proposals()) == 1
    while base.runs():
        base.undo()
    assert snapshot(base) == before


@given(st.text("abİ .。\n", max_size=600), st.text("abİ ", min_size=1, max_size=4))
def test_passages_stand_in_the_chunk_as_they_are(text, name):
    assert all(passage in text for passage in mentioning(name, sentences_of(text)))
