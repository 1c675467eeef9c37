"""An export, imported elsewhere, gives the same keys and names."""

import csv

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbc.data.facts import Facts
from kbc.loaders import exports
from kbc.loaders.objects import read_objects
from kbc.loaders.triples import Reading

PIECES = [
    *"\t\n\r\",;='、：_ \xa0\u200b\ufeff\u3000\\|.-0{}",
    *["e\u0301", "\uf900", "007", "1E5", "\\u{a0}", "_x000D_", "<a>", "</a>", "a,b,c", "鹿", "等", "head", "name"],
]
texts = st.lists(
    st.sampled_from(PIECES) | st.characters(exclude_categories=["Cs"], min_codepoint=1), min_size=1, max_size=4
).map("".join)


def imported(path):
    reading = Reading(split_lists=True)
    reading.add_file(path)
    assert not reading.skipped
    return reading.facts().in_order()


@pytest.mark.parametrize("suffix", exports.WRITERS)
@given(st.lists(st.tuples(texts, texts, texts), min_size=1, max_size=5), st.lists(texts, max_size=4))
@example([("长" * 1001, "r", "007"), ("'{007}", "原料：", "奶油、蛋黄")], ["Bond"])
@settings(max_examples=60)
def test_keys_and_names_survive_every_format(tmp_path, suffix, triples, names):
    reading = Reading(names=dict(zip([end for _, _, end in triples], names, strict=False)))
    reading.add(read_objects(triples, ()))
    facts = reading.facts().in_order()
    exports.write_facts(path := tmp_path / f"export{suffix}", facts)
    assert imported(path).same_as(facts)


def test_a_spreadsheet_finds_nothing_to_convert(tmp_path):
    keys = ["007", "110101199003074258", "1.10", "1E5", "2020-01-02", "3/4", "true", "SEPT2", "42", "-1.5", "虎"]
    exports.write_facts(tmp_path / "a.csv", Facts.from_triples((key, "r", "x") for key in keys))
    _, *rows = csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert {head for head, _, _ in rows} == {"'{" + key + "}" for key in keys[:8]} | set(keys[8:])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffhead,relation,tail\r\n'07','原料：,'奶油、蛋黄\r\n007,r,'=A1\r\n"),
        (
            "a.jsonl",
            """{"head": "'07'", "relation": "原料：", "tail": "奶油、蛋黄"}\n"""
            """{"head": "007", "relation": "r", "tail": "=A1"}\n""",
        ),
    ],
)
def test_exports_of_the_first_release_import_as_they_did(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    facts = imported(tmp_path / name)
    assert facts.decode(facts.triples) == [("'07'", "原料：", "奶油、蛋黄"), ("007", "r", "=A1")]
