import sys

import pexpect
import pytest
import xlsxwriter
from graphs import rejections, snapshot, stored_facts, write_proposals
from hypothesis import given, settings
from hypothesis import strategies as st

from kbc import KbcError
from kbc.cypher.browser import saved_queries
from kbc.graph.reading import read_facts

FACTS = [("a", "r", "x"), ("b", "s", "y"), ("c", "s", "y"), ("d", "s", "y")]
PROPOSED = [("b", "r", "x"), ("c", "r", "x"), ("d", "r", "x"), ("a", "s", "y")]


@pytest.fixture
def pending(base, tsv):
    base.import_files(tsv(FACTS))
    write_proposals(base, PROPOSED)
    return base


def undecided(base):
    return [proposal.triple for proposal in base.proposals()]


def test_only_facts_accepted_one_by_one_reach_the_witnesses(pending, kbc):
    kbc("accept", *PROPOSED[0])
    assert kbc("accept", "--relation", "r", "--min-confidence", 0.9, "--json")["decided"] == [list(PROPOSED[1])]
    kbc("reject", "--relation", "s")
    facts = read_facts(pending.graph)
    assert facts.decode(facts.triples) == sorted([*FACTS, PROPOSED[0]])
    assert [facts.decode(rows) for rows in (facts.reviewed, facts.bulk, facts.rejected)] == [
        [PROPOSED[i]] for i in (0, 1, 3)
    ]
    assert pending.query("MATCH ({key: 'b'})-[f:r]->() RETURN f.confidence AS c, f.accepted AS how") == [
        {"c": 0.99, "how": "review"}
    ]
    assert "Give HEAD" in kbc("accept", fails=True)
    assert "not an undecided proposal" in kbc("accept", *PROPOSED[0], fails=True)
    assert "no relation" in kbc("accept", "--relation", "rr", fails=True)


def test_a_filled_slot_takes_no_second_value(pending, tsv):
    pending.import_files(tsv([("b", "r", "z")]))
    write_proposals(pending, [("b", "r", "x"), ("c", "r", "x"), ("c", "r", "z")])
    assert pending.accept(undecided(pending)).decided == [("c", "r", "x")]
    write_proposals(pending, [("b", "r", "x"), ("b", "r", "z")], single_valued=False)
    assert pending.accept(undecided(pending)).decided == [("b", "r", "x")]


@pytest.mark.parametrize("name", ["p.csv", "p.tsv", "p.jsonl"])
def test_an_edited_export_decides_the_rows_left_in_it(pending, kbc, tmp_path, name):
    kbc("export", tmp_path / name, "--what", "proposals")
    (tmp_path / name).write_bytes(b"".join((tmp_path / name).read_bytes().splitlines(keepends=True)[:-2]))
    kbc("accept", "--file", tmp_path / name)
    assert undecided(pending) == PROPOSED[2:]


def test_the_undecided_are_listed(pending, kbc):
    assert [row["head"] for row in kbc("proposals", "-r", "r", "--top", 2, "--json")] == ["b", "c"]
    assert "4 of 4 undecided proposals" in kbc("proposals")


@pytest.mark.parametrize(
    ("title", "cells", "hidden", "refusal"),
    [
        ("note", ["looks fine", ""], False, None),
        ("tail_name", ["yes", "no"], False, None),
        ("note", ["looks fine", ""], True, "hidden or filtered rows"),
        ("mine", ["√", ""], False, "column mine"),
        ("是否采纳", ["可以", "再看看"], False, "column 是否采纳"),
    ],
)
def test_rows_that_are_hidden_or_marked_are_not_all_accepted(pending, kbc, tmp_path, title, cells, hidden, refusal):
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
        sheet = book.add_worksheet()
        for row, triple in enumerate([("head", "relation", "tail"), *PROPOSED[:2]]):
            sheet.write_row(row, 0, [*triple, [title, *cells][row]])
        sheet.set_row(2, options={"hidden": hidden})
    assert (refusal or "Accepted 2") in kbc("accept", "--file", tmp_path / "p.xlsx", fails=bool(refusal))
    assert undecided(pending) == (PROPOSED if refusal else PROPOSED[2:])


def test_the_saved_queries_run_and_decide_as_the_commands_do(pending):
    before = snapshot(pending)
    queries = {name: text for name, text in saved_queries().items() if "concept" not in name}
    for name, query in queries.items():
        head, relation, tail = PROPOSED[{"accept-one.cypher": 0, "reject-one.cypher": 1}.get(name, 2)]
        assert pending.graph.write(query, head=head, relation=relation, tail=tail)
    facts = read_facts(pending.graph)
    assert facts.decode(facts.reviewed) + rejections(pending) == PROPOSED[:2]
    pending.undo()
    pending.undo()
    assert snapshot(pending) == before


def test_undo_asks_shows_counts_and_respects_later_runs(pending, kbc):
    proposing, importing = (run["id"] for run in kbc("runs", "--json"))
    assert proposing in kbc("undo", importing, "--yes", fails=True)
    accepting = pending.accept(PROPOSED[:1]).run
    kbc("undo", proposing, input="n\n", fails=True)
    assert "3 proposals" in kbc("undo", proposing, input="y\n")
    assert (undecided(pending), stored_facts(pending)) == ([], sorted([*FACTS, PROPOSED[0]]))
    assert accepting in kbc("undo", importing, "--yes", fails=True)


def test_an_import_that_a_later_one_repeats_cannot_be_undone_first(base, tsv):
    first, second = (base.import_files(tsv(FACTS[:n])).run for n in (1, 2))
    with pytest.raises(KbcError, match=second):
        base.undo(first)


def test_undo_keeps_what_has_gained_someone_elses_data(base, tsv):
    base.import_files(tsv(FACTS))
    base.graph.write(
        "MATCH (b {key: 'b'}), (c {key: 'c'}), (:Entity)-[f:r]->() "
        "SET b.note = 1, f.note = 1 CREATE (:Mine)-[:LIKES]->(c)"
    )
    assert (base.undo().entities, stored_facts(base)) == (2, FACTS[:1])
    assert [row["key"] for row in base.query("MATCH (e:Entity) RETURN e.key AS key ORDER BY key")] == [
        "a",
        "b",
        "c",
        "x",
    ]


triples = st.lists(
    st.tuples(st.sampled_from("abc"), st.sampled_from(["r", "PROPOSED"]), st.sampled_from("cxy")),
    min_size=1,
    max_size=5,
)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["import", "propose", "propose", "accept", "reject", "undo"]), triples, st.integers(0, 9)
        ),
        min_size=3,
        max_size=12,
    )
)
@settings(max_examples=25)
def test_undoing_every_run_restores_the_graph_exactly(base, tsv, steps):
    base.graph.write("MATCH (n) DETACH DELETE n")
    base.graph.write(
        "CREATE (a:Entity {key: 'a', name: 'mine'})-[:r {mine: 1}]->(x:Entity:Extra {key: 'x'}), (:Entity {key: 'c'}), "
        "(a)-[:PROPOSED {relation: 'r'}]->(x), (a)-[:REJECTED {relation: 'r'}]->(x), (:Concept {key: 'a'})-[:IS_A]->(a)"
    )
    before = snapshot(base)
    for action, chosen, pick in steps:
        if action == "import":
            base.import_files(tsv(chosen))
        elif action == "propose":
            write_proposals(
                base, sorted(set(chosen)), single_valued=pick % 2 == 0, relations=["r"] if pick < 3 else None
            )
        elif action == "undo" and (runs := base.runs()):
            try:
                base.undo(runs[pick % len(runs)].id)
            except KbcError as refusal:
                assert any(run.id in str(refusal) for run in runs[: pick % len(runs)])
        elif action != "undo":
            getattr(base, action)(undecided(base)[pick % 2 :: 2])
        assert len(stored_facts(base)) == len(set(stored_facts(base)))
    while base.runs():
        base.undo()
    assert snapshot(base) == before


def in_a_terminal(*arguments):
    return pexpect.spawn(
        sys.executable, ["-c", "from kbc.commands import main; main()", *arguments], encoding="utf-8", timeout=60
    )


def press(terminal, position, key):
    terminal.expect_exact(f"[{position} of")
    terminal.expect_exact("[q]uit")
    terminal.waitnoecho()
    terminal.send(key)


def test_review_in_a_terminal_saves_each_answer_at_once(pending):
    terminal = in_a_terminal("review")
    for position, key in [(1, "y"), (2, "y"), (3, "b"), (2, "n"), (3, "s")]:
        press(terminal, position, key)
    terminal.expect_exact("reason 3")
    terminal.terminate(force=True)
    assert (stored_facts(pending), rejections(pending)) == (sorted([*FACTS, PROPOSED[0]]), [PROPOSED[1]])
    assert undecided(pending) == PROPOSED[2:]


def test_a_sample_review_measures_precision(pending, kbc):
    terminal = in_a_terminal("review", "--sample", "3")
    for position, key in enumerate("ynq", 1):
        press(terminal, position, key)
    assert "50% (95% interval 9% to 91%)" in terminal.read()
    assert "terminal" in kbc("review", fails=True)
