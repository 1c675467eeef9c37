import threading

import pytest
from graphs import SAMPLE, SAMPLE_FILE, snapshot, stored_facts
from hypothesis import example, given
from hypothesis import strategies as st

from kbc import KnowledgeBase
from kbc.cypher.quoting import identifier, literal
from kbc.graph.importing import MOST_RELATIONS
from kbc.graph.lock import sole_writer
from kbc.graph.reading import read_facts

AWKWARD = [
    "`",
    "``a`",
    "\\",
    "\\u0060",
    "\\uu0060",
    "\\\\u0060",
    "a`]->(x) DETACH DELETE x //",
    "'$x' {y}",
    "[b]𩽾&#%+=",
    "PROPOSED",
]
texts = st.lists(st.sampled_from([*AWKWARD, *"u0'\"\n 门"]), min_size=1, max_size=4).map("".join)


def test_importing_twice_adds_nothing(kbc, base):
    first, second = (kbc("import", SAMPLE_FILE, "--json") for _ in range(2))
    assert (first["added"], first["already_present"], first["skipped"]) == (len(SAMPLE), 0, 0)
    assert (second["added"], second["already_present"]) == (0, len(SAMPLE))
    assert stored_facts(base) == sorted(SAMPLE)
    assert kbc("status", "--json")["facts"] == len(SAMPLE)


@pytest.mark.parametrize("types_as_values", [False, True])
def test_any_name_survives_import_reading_and_export(kbc, base, tsv, tmp_path, monkeypatch, types_as_values):
    monkeypatch.setattr("kbc.graph.importing._types_can_be_values", lambda _: types_as_values)
    facts = sorted(
        [(f"x{name}", name, name) for name in AWKWARD] + [("a", "text", "长" * 9000), ("=1+1", "r", "\x1b[31m")]
    )
    kbc("import", tsv(facts))
    read = read_facts(base.graph)
    assert sorted((read.names[h], read.relations[r], read.names[t]) for h, r, t in read.triples) == facts
    kbc("export", tmp_path / "out.csv")
    assert kbc("import", tmp_path / "out.csv", "--json")["already_present"] == len(facts)
    assert "exists" in kbc("export", tmp_path / "out.csv", fails=True)
    shown = kbc("query", "MATCH (e:Entity) WHERE size(e.name) < 12 RETURN e.name")
    assert "[b]𩽾" in shown
    assert "\x1b" not in shown


@given(texts)
@example("\\u005C")
def test_quoted_text_stays_text_in_cypher(base, text):
    assert base.query(f"RETURN {literal(text)} AS {identifier(text)}") == [{text: text}]


def test_ids_get_names_which_may_repeat_and_may_come_later(kbc, base, tsv):
    facts = tsv([("1", "near", "2"), ("3", "near", "2")])
    names = tsv([("1", "bank"), ("3", "bank")], "names.tsv")
    kbc("import", facts)
    before = snapshot(base)
    kbc("import", facts, "--names", names)
    assert read_facts(base.graph).names == ["bank", "2", "bank"]
    base.undo()
    assert snapshot(base) == before


def test_nothing_is_written_by_a_dry_run_or_when_any_file_is_bad(kbc, base, tsv):
    good = tsv([("a", "r", "b")])
    assert kbc("import", good, "--dry-run", "--json")["added"] == 1
    assert "no file" in kbc("import", good, good.with_name("missing.tsv"), fails=True)
    swapped = tsv([("a", str(i), "b") for i in range(MOST_RELATIONS + 1)], "swapped.tsv")
    assert "different relations" in kbc("import", swapped, "--columns", "head,relation,tail", fails=True)
    assert snapshot(base) == []


def test_query_cannot_write(kbc, base):
    assert "only reads" in kbc("query", "CREATE (:X)", fails=True)
    assert kbc("query", "MATCH (n) RETURN count(n) AS n", "--json") == [{"n": 0}]


def test_a_second_writer_waits_for_the_first(base, tsv):
    other = KnowledgeBase(base.graph.driver)
    writer = threading.Thread(target=other.import_files, args=[tsv([("a", "r", "b")])])
    with sole_writer(base.graph):
        writer.start()
        while not base.graph.read("SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"):
            assert writer.is_alive()
        assert stored_facts(base) == []
    writer.join()
    assert stored_facts(base) == [("a", "r", "b")]
