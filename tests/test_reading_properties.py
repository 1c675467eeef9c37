"""What kbc makes of the properties of nodes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError
from kbc.graph import columns
from kbc.graph.property_kinds import kind_of
from kbc.graph.reading import read_facts
from kbc.graph.sensitive import is_secret_name, is_secret_value

ITEMS = """UNWIND $order AS i CREATE (:Item {
    id: i, colour: ['red', 'blue'][i % 2], grade: i % 3, sold: i % 2 = 0, price: i * 1.5, count: toString(i * 7),
    made: date('2020-01-01') + duration({days: i}), seen: datetime({year: 2020, month: 1, day: i + 1, hour: 12}),
    due: '2021年3月' + (i + 1) + '日', code: 'A-' + i, ownerId: i % 2, tags: ['a', 'b', 'a'][..1 + i % 3],
    description: 'An item of number ' + i, embedding: [k IN range(1, 8) | toFloat(i * k)], password: 'swordfish',
    stamp: '$2b$12$abcdefghijklmnopqrstuv' + i, place: point({x: i, y: 0}), lasts: duration({days: i % 2}),
    odd: [1, 'x', date('+10000-01-01'), 0.0 / 0.0, [], [true], 'https://me:pass@host/'][i % 7], PART_OF: 'x'
})"""


def build_items(base, order=range(30)):
    base.graph.write(ITEMS, order=list(order))
    base.graph.write("MATCH (a:Item {id: 0}), (b:Item {id: 1}) CREATE (a)-[:PART_OF]->(b) SET a.blob = $x", x=b"\0")
    base.adopt({"Item": "id"})


def values_of(facts, name, key):
    (column,) = [column for column in facts.properties if column.name == name]
    codes = column.codes[column.entities == facts.entity_ids[key]]
    return [column.values[code] for code in codes if column.values], column.numbers[codes].tolist()


def test_each_is_read_as_its_kind_whatever_the_order_of_the_nodes(base, monkeypatch):
    build_items(base)
    facts = read_facts(base.graph)
    by_kind = {}
    for column in facts.properties:
        by_kind.setdefault(column.kind + " list" * column.many, []).append(column.name)
    assert by_kind == {
        "category": ["PART_OF.property", "colour", "grade", "lasts", "odd", "sold"],
        "category list": ["tags"],
        "number": ["count", "price"],
        "date": ["due", "made", "seen"],
        "identifier": ["code", "ownerId", "place"],
        "vector": ["embedding"],
    }
    assert facts.texts[facts.entity_ids["2"]] == "An item of number 2"
    assert values_of(facts, "seen", "2") == (["2020-01-03T12:00:00Z"], [18264.5])
    assert (values_of(facts, "tags", "2")[0], values_of(facts, "sold", "2")[0]) == (["a", "b"], ["true"])
    assert values_of(facts, "embedding", "2")[1] == [[2.0 * k for k in range(1, 9)]]
    assert values_of(facts, "odd", "6")[0] == []
    with pytest.raises(KbcError, match="Did you mean colour"):
        read_facts(base.graph, ["price", "color"])

    base.graph.write("MATCH (n) DETACH DELETE n")
    build_items(base, reversed(range(30)))
    monkeypatch.setattr(columns, "BATCH_BYTES", 2000)
    assert read_facts(base.graph).same_as(facts)
    base.graph.write("MATCH (n:Item {id: 5}) SET n.colour = 'red'")
    assert not read_facts(base.graph).same_as(facts)


def test_an_entity_has_only_the_properties_that_someone_gave_it(base):
    base.import_triples([("a", "r", "b")], names={"a": "Ann"})
    assert read_facts(base.graph).properties == []
    base.graph.write("CREATE (:Entity {key: 'c', name: 'c', state: 'new'})")
    assert values_of(read_facts(base.graph), "state", "c")[0] == ["new"]


def test_secrets_are_told_from_their_lookalikes():
    assert all(map(is_secret_name, ["passwordHash", "API_KEY", "apikey", "refreshToken", "登录密码", "clientSecret"]))
    assert not any(map(is_secret_name, ["secretary", "hashtag", "keywords", "passengers", "key", "shipping"]))
    secrets = ["0123456789abcdef" * 2, "sk-" + "abc1" * 8, "bolt://me:x@host", "aB3dE5gH7jK9mN1pQ3sT5vW7"]
    assert all(map(is_secret_value, secrets))
    plain = ["The_Lord_of_the_Rings_2001_film", "https://example.org/A/B1234", "123e4567-e89b-12d3-a456-426614174000"]
    assert not any(map(is_secret_value, plain))


@given(st.lists(st.text("0123456789-/.e:T x", max_size=12), unique=True))
def test_any_values_have_a_kind(values):
    kind, numbers = kind_of("x", values, np.full(len(values), 2))
    assert kind in ("category", "number", "date", "identifier")
    assert len(numbers) == len(values) and not np.isinf(numbers).any()
