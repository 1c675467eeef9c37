"""Proposals of properties, and of edges that end in a stand-in, through every command."""

import pytest
from graphs import snapshot, write_proposals
from test_value_proposals import HEADER, run_saved, undecided

from kbc import KbcError
from kbc.graph.reading import read_facts

VALUES = {
    "city": "'Ely'",
    "zip": "'007'",
    "size": "7",
    "price": "2.5",
    "sold": "false",
    "made": "date('2020-02-29')",
    "seen": "datetime('2020-01-01T10:00:00.123456789[Asia/Shanghai]')",
    "opens": "localtime('09:30')",
    "lasts": "duration('P1DT2H')",
    "place": "point({latitude: 1.5, longitude: 2})",
    "tags": "['a']",
    "days": "[date('2020-01-01')]",
    "NEAR": "1",
}
SHOP = f"""CREATE (:Item {{id: 1, {", ".join(f"{name}: {value}" for name, value in VALUES.items())}}})
    -[:NEAR]->(:Item {{id: 2}}), (:Item {{id: 3, name: 'Cup'}})"""
LIGHTRAG = """CREATE (:base:person {entity_id: 'Ann', source_id: 'c1<SEP>c2'})-[:DIRECTED {weight: 2.0}]->
    (:base:geo {entity_id: 'Ely', source_id: 'c1'}), (:base:person {entity_id: 'Bo', source_id: 'c2<SEP>c3'}),
    (:base:person {entity_id: 'Cy', source_id: 'c4'})"""


@pytest.fixture
def shop(base):
    base.graph.write(SHOP)
    base.adopt()
    return base


def propose(base, triples, **options):
    return write_proposals(base, triples, properties={relation for _, relation, _ in triples}, **options)


def items(base):
    return [own for (own,) in base.graph.read("MATCH (n:Item) RETURN properties(n) ORDER BY n.id")]


def test_each_is_set_with_its_type_and_only_once_it_is_accepted(shop, kbc):
    columns = [column for column in read_facts(shop.graph).properties if column.name != "name"]
    untouched = items(shop)
    propose(shop, [("2", column.name, column.values[0]) for column in columns])
    assert (items(shop), shop.status().proposals) == (untouched, len(VALUES))
    before = snapshot(shop)
    kbc("accept", "2", "city", "Ely")
    kbc("accept", "--min-confidence", 0)
    same = (
        "MATCH (a {id: 1}), (b {id: 2}) RETURN [k IN keys(a) WHERE a[k] = b[k] AND valueType(a[k]) = valueType(b[k])]"
    )
    assert (set(shop.graph.read(same)[0][0]), len(items(shop)[1])) == (set(VALUES), len(VALUES) + 1)
    ways = {name: way for _, name, way in read_facts(shop.graph).accepted_properties}
    assert (ways.pop("city"), set(ways.values()), len(ways)) == ("review", {"bulk"}, len(VALUES) - 1)
    assert shop.graph.read("MATCH (v:ProposedValue) RETURN v") == []
    assert "takes back 12 properties" in kbc("undo", "--yes")
    shop.undo()
    assert snapshot(shop) == before


def test_a_value_of_the_users_is_never_replaced_or_taken_back(shop, kbc):
    propose(shop, [("2", "city", "Ely"), ("3", "city", "Ely"), ("3", "city", "Rye"), ("3", "size", "large")])
    shop.graph.write("MATCH (n:Item {id: 2}) SET n.city = 'mine'")
    assert "slot is filled" in kbc("accept", "2", "city", "Ely", fails=True)
    assert "Accepted Cup city Ely" in kbc("accept", "Cup", "city", "Ely")
    assert undecided(shop) == []
    shop.graph.write("MATCH (n:Item {id: 3}) SET n.city = 'changed'")
    assert read_facts(shop.graph).accepted_properties == []
    shop.undo()
    assert ([item["city"] for item in items(shop)], undecided(shop)) == (["Ely", "mine", "changed"], [])


def test_a_list_grows_and_shrinks_by_the_accepted_items(shop):
    proposed = [("2", "tags", tag) for tag in "abcd"]
    propose(shop, [*proposed, ("1", "tags", "b")], single_valued=False)
    first = shop.accept(proposed[:2]).run
    assert run_saved(shop, "accept-one", proposed[2])
    assert (items(shop)[1]["tags"], undecided(shop)) == (["a", "b", "c"], proposed[3:])
    shop.undo(first)
    assert items(shop)[1]["tags"] == ["c"]
    shop.undo()
    assert (items(shop)[1], undecided(shop)) == ({"id": 2}, proposed)


def test_sheets_and_saved_queries_decide_them(shop, kbc, tsv, tmp_path):
    proposed = [("2", "size", "3"), ("2", "made", "2020-02-29"), ("2", "city", "Ely"), ("3", "city", "Ely")]
    propose(shop, [*proposed, ("3", "size", "7"), ("3", "zip", "007")])
    before = snapshot(shop)
    kbc("export", tmp_path / "p.csv", "--what", "proposals")
    assert ",property," in (tmp_path / "p.csv").read_text("utf-8")
    with pytest.raises(KbcError, match="type INTEGER, and big is none"):
        shop.decide(tsv([HEADER, (*proposed[0], "", "big")]))
    answers = [("", "12"), ("", "2021/3/4"), ("yes", ""), ("no", "")]
    done = shop.decide(tsv([HEADER, *((*triple, *answer) for triple, answer in zip(proposed, answers, strict=True))]))
    assert (done.accepted, done.rejected, done.corrected) == (1, 1, 2)
    assert run_saved(shop, "accept-one", ("3", "size", "7")) and run_saved(shop, "reject-one", ("3", "zip", "007"))
    second, third = items(shop)[1:]
    assert (second["size"], second["made"].year, second["city"]) == (12, 2021, "Ely")
    assert third == {"id": 3, "name": "Cup", "size": 7}
    rejected = sorted(map(list, [*proposed[:2], proposed[3], ("3", "zip", "007")]))
    assert read_facts(shop.graph).rejected_values == rejected
    for _ in range(3):
        shop.undo()
    assert snapshot(shop) == before
    shop.reject(proposed[:1])
    propose(shop, proposed[:2])
    assert undecided(shop) == proposed[1:2]


def test_lightrag_meets_no_guess_or_rejection_between_its_nodes(base, kbc, tsv):
    def joined():
        return base.graph.read(
            "MATCH (a:base)-[f]->(b:base) RETURN a.entity_id + type(f) + b.entity_id AS x ORDER BY x"
        )

    base.graph.write(LIGHTRAG)
    base.adopt()
    pairs = [("Ann", "Bo"), ("Bo", "Ann"), ("Bo", "Ely"), ("Cy", "Ely"), ("Cy", "Bo")]
    proposed = [(head, "DIRECTED", tail) for head, tail in pairs]
    write_proposals(base, proposed, single_valued=False)
    before = snapshot(base)
    assert [(p.triple, p.kind) for p in base.proposals()] == [(triple, "edge") for triple in proposed]
    kbc("reject", *proposed[2])
    facts = read_facts(base.graph)
    assert (joined(), facts.decode(facts.rejected)) == ([["AnnDIRECTEDEly"]], [proposed[2], proposed[2][::-1]])
    assert base.accept(proposed[:2]).decided == proposed[:1]
    assert run_saved(base, "accept-one", proposed[3])
    base.decide(tsv([HEADER, (*proposed[4], "", "Ann")]))
    assert [x.replace("DIRECTED", "") for (x,) in joined()] == ["AnnBo", "AnnEly", "CyAnn", "CyEly"]
    layout = "MATCH (:base)-[f {accepted: 'bulk'}]->() RETURN f.weight, f.description, f.keywords, f.source_id"
    assert (base.graph.read(layout), undecided(base)) == ([[1.0, "Ann - Bo", "", "c2"]], [])
    for _ in range(4):
        base.undo()
    assert snapshot(base) == before
    write_proposals(base, [])
    assert base.graph.read("MATCH ()-[p:PROPOSED]->() RETURN p") == []
