import sys
from itertools import cycle

import pexpect
import pytest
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


ACTIONS = "import replace remove names texts propose values values sets sets accept accept reject decide undo note own"
FIRST_GRAPH = """
CREATE (a:Entity {key: 'a', name: 'mine'})-[:r {mine: 1}]->(x:Entity:Extra {key: 'x', tags: ['t'], size: 'M'}),
    (:Entity {key: 'c'}), (a)-[:PROPOSED {relation: 'r'}]->(x), (a)-[:REJECTED {relation: 'r'}]->(x),
    (:Concept {key: 'a'})-[:IS_A]->(a)
"""
ELEMENTS = "CALL () { MATCH (x) RETURN x UNION ALL MATCH ()-[x]->() RETURN x } WITH x"
# The user's edit of their own data, and of something that kbc made.
OWN_EDIT = "MATCH (a:Entity {key: 'a'}) SET a.visits = $n CREATE (a)-[:SEEN {n: $n}]->(:Mine)"
NOTE = f"""{ELEMENTS} WHERE x.kbc_run IS NOT NULL AND x.note IS NULL WITH collect(x) AS xs WHERE size(xs) > 0
    WITH xs[$pick * 7 % size(xs)] AS x SET x.note = $n RETURN x.note"""
# What may be left of kbc's: the elements with a note, and the ends of such edges.
WITHOUT_NOTES = [
    "MATCH (a)-[f]->(b) WHERE f.note IS NOT NULL DELETE f SET a.was_end = a.kbc_run, b.was_end = b.kbc_run",
    "MATCH (n) WHERE n.note IS NOT NULL OR n.was_end IS NOT NULL DELETE n",
]


def act(base, action, chosen, pick, tsv):
    if action in ("import", "replace"):
        base.import_triples(chosen, replace=action == "replace")
    elif action == "names":
        base.import_triples(chosen, names={"b": f"b{pick}", "c": f"c{pick}"}, replace=pick % 2 == 0)
    elif action == "texts":
        base.import_triples(chosen[: pick % 3], texts={"a": f"a{pick}", "b": "b", "y": f"y{pick % 2}", "new": "new"})
    elif action == "values":
        values = {(head, relation, "new" if tail == "x" else tail) for head, relation, tail in chosen}
        write_proposals(base, sorted(values), single_valued=pick % 2 == 0, values=["new", "y"])
    elif action == "sets":
        slots = {(head, "tags" if relation == "r" else "size", tail) for head, relation, tail in chosen}
        write_proposals(base, sorted(slots), single_valued=pick % 2 == 0, properties=["tags", "size"])
    elif action == "remove":
        base.remove(stored_facts(base)[pick % 2 :: 2])
    elif action == "propose":
        write_proposals(base, sorted(set(chosen)), single_valued=pick % 2 == 0, relations=["r"] if pick < 3 else None)
    elif action == "decide":
        verdicts = cycle([("yes", ""), ("no", ""), ("", "c"), ("", "new")][pick % 4 :])
        rows = [(*triple, *next(verdicts)) for triple in undecided(base)]
        base.decide(tsv([("head", "relation", "tail", "verdict", "correction"), *rows]))
    elif action == "undo" and (runs := base.runs()):
        try:
            base.undo(runs[pick % len(runs)].id)
        except KbcError as refusal:
            assert any(run.id in str(refusal) for run in runs[: pick % len(runs)])
    elif action != "undo":
        getattr(base, action)(undecided(base)[pick % 2 :: 2])


@given(st.lists(st.tuples(st.sampled_from(ACTIONS.split()), triples, st.integers(0, 9)), min_size=6, max_size=14))
@settings(max_examples=12)
def test_undoing_every_run_leaves_the_first_graph_and_the_users_edits(base, tsv, steps):
    def first_graph(edits):
        base.graph.write("MATCH (n) DETACH DELETE n")
        base.graph.write(FIRST_GRAPH)
        for n in edits:
            base.graph.write(OWN_EDIT, n=n)
        return snapshot(base)

    expected, notes = first_graph(n for n, step in enumerate(steps) if step[0] == "own"), []
    first_graph([])
    base.import_triples([("b", "s", "y")])
    for n, (action, chosen, pick) in enumerate(steps):
        if action in ("own", "note"):
            notes += base.graph.write(OWN_EDIT if action == "own" else NOTE, n=n, pick=pick)
        else:
            act(base, action, chosen, pick, tsv)
        assert len(stored_facts(base)) == len(set(stored_facts(base)))
        assert base.graph.read("MATCH (v:ProposedValue) WHERE v.note IS NULL AND NOT (v)--() RETURN v.value") == []
    while base.runs():
        base.undo()
    assert base.graph.read(f"{ELEMENTS} WHERE x.note IS NOT NULL RETURN x.note ORDER BY x.note") == notes
    for statement in WITHOUT_NOTES:
        base.graph.write(statement)
    assert snapshot(base) == expected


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
