"""Patterns among the gaps that say nothing about whether a relation applies."""

from kbc.confidence.veto import find_veto
from kbc.data.facts import Facts
from kbc.data.index import Index
from kbc.data.schema import Schema


def vetoed(triples, relation):
    index = Index(Facts.from_triples(triples))
    veto = find_veto(index, Schema(index), index.facts.relation_id(relation))
    return [index.facts.keys[head] for head in sorted(set(index.triples[:, 0])) if veto.reason(head)]


def test_the_last_digit_of_an_id_is_no_kind():
    triples = [(f"order {i}", "shipper", f"ship {i % 3}x") for i in range(600)]
    assert not vetoed(triples + [(f"order {i}", "country", "Peru") for i in range(600) if i % 10], "country")


def test_an_entity_that_is_its_own_value_has_a_relation_that_is_often_so():
    names = [chr(0x4E00 + i) + chr(0x5E00 + i % 7) for i in range(300)]
    triples = [(name, "分类", f"类{i % 3}x") for i, name in enumerate(names)]
    assert not vetoed(triples + [(name, "中文名", name) for name in names[:250]], "中文名")
