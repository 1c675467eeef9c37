"""The round trip of proposals through a spreadsheet."""

import csv
import json
import zipfile
from dataclasses import replace

import pytest
import xlsxwriter
from graphs import rejections, snapshot, stored_facts
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError
from kbc.graph.proposals import replace_proposals
from kbc.graph.reading import read_facts
from kbc.loaders.listings import read_decided_sheet, read_decisions
from kbc.loaders.proposal_sheets import write_proposals
from kbc.records import Answer, Proposal

PROPOSALS = [
    Proposal(head, "r", "x", 0.9 - i / 8, 0.5, f"reason {i}", True, head, "Ex", (Answer("y", "Why", 0.05),))
    for i, head in enumerate("abcde")
]


def edited(path, *changes):
    """A change for each of the first rows."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for row, change in zip(rows, changes, strict=False):
        row.update(change)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def sheet(tmp_path):
    write_proposals(tmp_path / "p.csv", PROPOSALS)
    return tmp_path / "p.csv"


def test_one_run_accepts_rejects_and_corrects(base, kbc, tmp_path):
    base.import_triples([(head, "s", tail) for head in "abcde" for tail in "xy"], names={"x": "Ex", "y": "Why"})
    replace_proposals(base.graph, PROPOSALS, None, {"model": "ntn"})
    assert base.proposals() == PROPOSALS
    before, file = snapshot(base), tmp_path / "p.csv"
    limited = ["--what", "proposals", "-r", "r", "--min-confidence", 0.7, "--json"]
    assert kbc("export", tmp_path / "some.xlsx", *limited)["rows"] == 2
    assert b'"accept,reject"' in zipfile.ZipFile(tmp_path / "some.xlsx").read("xl/worksheets/sheet1.xml")
    assert "kbc decide" in kbc("export", file, "--what", "proposals")
    assert "Why (0.05)" in file.read_text("utf-8")

    edited(file, {"verdict": "对"}, {"verdict": "No"}, {"correction": "Why"}, {"verdict": "perhaps so"})
    assert "line 5 (d r x)" in kbc("decide", file, fails=True)
    assert snapshot(base) == before
    result = kbc("decide", edited(file, {}, {}, {}, {"verdict": "❌", "correction": "新值"}), "--json")
    assert [result[key] for key in ("accepted", "rejected", "corrected", "skipped")] == [1, 1, 2, 1]
    assert [fact for fact in stored_facts(base) if fact[1] == "r"] == [
        ("a", "r", "x"),
        ("c", "r", "y"),
        ("d", "r", "新值"),
    ]
    assert (rejections(base), base.proposals()) == ([p.triple for p in PROPOSALS[1:4]], PROPOSALS[4:])
    assert len(read_facts(base.graph).reviewed) == 1
    assert ((again := base.decide(file)).run, len(again.stale)) == (None, 4)
    base.undo()
    assert snapshot(base) == before


def test_a_correction_on_an_adopted_graph_means_a_node_of_the_right_label(base, tmp_path):
    base.graph.write(
        "CREATE (:Person {id: 1}), (:Person {id: 2}), (:Firm {id: 1, name: 'Acme'}), (:Firm {id: 3, name: 'Bolt'})"
    )
    base.adopt({"Person": "id", "Firm": "id"})
    proposal = replace(PROPOSALS[0], head="Person:1", tail="Firm:1", runners_up=())
    replace_proposals(base.graph, [proposal], None, {"model": "ntn"})
    base.export(file := tmp_path / "p.csv", "proposals")
    with pytest.raises(KbcError, match="line 2: no Firm has the key or the name Blot"):
        base.decide(edited(file, {"correction": "Blot"}))
    assert base.decide(edited(file, {"correction": "3"})).corrected == 1
    assert base.graph.read("MATCH (:Person)-[:r]->(f:Firm) RETURN f.name") == [["Bolt"]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        *(({"verdict": word}, (True, None)) for word in ["Yes.", "ＯＫ", "正确", "✔️", "TRUE", "1", " correct "]),
        *(({"verdict": word}, (False, None)) for word in ["F", "不对", "错误。", "×", "0", "not correct"]),
        ({"verdict": "？"}, None),
        ({"verdict": "correct", "correction": "z"}, (False, "z")),
        ({"correction": "Why (0.05)"}, (False, "y")),
        ({"correction": "Ex"}, (True, None)),
        ({"verdict": "yes", "my notes": "no"}, (True, None)),
        ({"verdict": "yes", "correction": "z"}, "Clear one"),
        ({"verdict": "修改"}, "correction is empty"),
        ({"correction": "错"}, "looks like a verdict"),
        ({"verdict": "no", "correction": "不详"}, "is no value"),
        ({"verdict": "yes", "tail_name": "Why"}, "its tail_name"),
        ({"verdict": "yes", "tail": "y"}, "its tail is"),
    ],
)
def test_verdicts_are_read_as_typed_or_refused_with_their_row(sheet, change, expected):
    edited(sheet, change)
    if isinstance(expected, str):
        with pytest.raises(KbcError, match=f"line 2.*{expected}"):
            read_decided_sheet(sheet, PROPOSALS)
    else:
        verdicts, blank = read_decided_sheet(sheet, PROPOSALS)
        assert ([(v.accept, v.correction) for v in verdicts], blank) == (([expected], 4) if expected else ([], 5))


@pytest.mark.parametrize(
    "change",
    [
        {"核对": "正确"},
        {"notes": "looks fine"},
        {"": "✅"},
        {"verdict": "no"},
        {"correction": "y"},
        {"tail_name": "Why"},
        {"tail": "y"},
        {"tail": "y", "tail_name": "Why"},
        {"head": "z"},
        {"reason": "wrong!"},
        {"confidence": "0"},
    ],
)
def test_deciding_a_whole_file_refuses_any_column_or_edit(sheet, change):
    with pytest.raises(KbcError, match="kbc decide"):
        read_decisions(edited(sheet, change), PROPOSALS)


@pytest.mark.parametrize("titles", [("head", "relation", "tail"), ("subject", "predicate", "object")])
def test_marks_are_also_refused_in_json_and_by_hidden_rows(tmp_path, titles):
    record = dict(zip(titles, PROPOSALS[0].triple, strict=True))
    (tmp_path / "p.jsonl").write_text(json.dumps(record | {"accept": False}))
    with pytest.raises(KbcError, match="column accept"):
        read_decisions(tmp_path / "p.jsonl", PROPOSALS)
    with xlsxwriter.Workbook(tmp_path / "p.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([titles, *(p.triple for p in PROPOSALS)]):
            sheet.write_row(number, 0, row)
        sheet.set_row(2, options={"hidden": True})
    with pytest.raises(KbcError, match="hidden or filtered"):
        read_decisions(tmp_path / "p.xlsx", PROPOSALS)


@pytest.mark.parametrize(
    "text",
    [
        "head,relation,tail,confidence,head_name,tail_name,reason\r\na\xa0b,r,x,0.9,a\xa0b,Ex,reason 0\r\n",
        '[{"head": "a\\u00a0b", "relation": "r", "tail": "x"}]',
    ],
)
def test_an_export_without_verdicts_and_a_plain_list_are_decided_whole(tmp_path, text):
    (tmp_path / "p").write_text(text, "utf-8")
    proposal = replace(PROPOSALS[0], head="a\xa0b", head_name="a\xa0b")
    assert read_decisions(tmp_path / "p", [proposal]) == [proposal.triple]


pieces = ["\xa0", "\u200b", "e\u0301", "007", "1e5", "=1", "'", '"', " ", "、", "\n", "\t", ",", "松", "a"]
keys = st.lists(st.sampled_from(pieces), min_size=1, max_size=3).map("".join)


@given(st.lists(st.tuples(keys, keys, keys), min_size=1, max_size=3, unique=True))
def test_keys_come_back_exactly(tmp_path, triples):
    proposals = [Proposal(*triple, 0.9, None, "why", False, triple[0], triple[2]) for triple in triples]
    for name in ("p.csv", "p.tsv", "p.xlsx", "p.jsonl"):
        write_proposals(tmp_path / name, proposals)
        assert read_decisions(tmp_path / name, proposals) == triples


def test_an_export_of_no_proposals_decides_nothing(tmp_path):
    write_proposals(tmp_path / "p.xlsx", [])
    assert read_decided_sheet(tmp_path / "p.xlsx", []) == ([], 0)
