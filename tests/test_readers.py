"""What is particular to each format."""

import datetime
import io
import json
import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from files import json_lines, lines, read, read_all, zipped

from kbc import KbcError
from kbc.data.tokens import tokeniser
from kbc.loaders.triples import Reading
from kbc.loaders.vectors import read_vectors

ANN = {("1", "type", "Person"), ("1", "age", "age=2"), ("2", "type", "Town"), ("1", "LIVES_IN", "2")}
PROPERTY_GRAPHS = [
    {
        "a.csv": ":ID,label:IGNORE,name,age:int,:LABEL\n1,x,Ann,2,Person\n2,y,Oslo,,Town\n",
        "b.csv": ":START_ID,:END_ID,:TYPE\n1,2,LIVES_IN\n",
    },
    {
        "a.csv": ":ID|name|age:int|:LABEL\n",
        "b.csv": "1|Ann|2|Person\n",
        "c.csv": "2|Oslo||Town\n",
        "d.csv": ":START_ID,:END_ID,:TYPE\n",
        "e.csv": "1,2,LIVES_IN\n",
    },
    {"a.csv": "_id,_labels,name,age,_start,_end,_type\n1,:Person,Ann,2,,,\n2,:Town,Oslo,,,,\n,,,,1,2,LIVES_IN\n"},
    {
        "a.json": json_lines(
            [
                {"type": "node", "id": "1", "labels": ["Person"], "properties": {"name": "Ann", "age": 2}},
                {"type": "node", "id": "2", "labels": ["Town"], "properties": {"name": "Oslo"}},
                {"type": "relationship", "id": "1", "label": "LIVES_IN", "start": {"id": "1"}, "end": {"id": "2"}},
            ]
        )
    },
    {
        "a.graphml": """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="n" for="node" attr.name="name"/><key id="a" for="node" attr.name="age" attr.type="long"/>
        <key id="l" for="node" attr.name="labels"/><key id="r" for="edge" attr.name="label"/>
        <graph edgedefault="undirected">
        <node id="2"><data key="l">:Town</data><data key="n">Oslo</data></node>
        <node id="1"><data key="l">:Person</data><data key="n">Ann</data><data key="a">2</data></node>
        <edge source="1" target="2"><data key="r">LIVES_IN</data></edge></graph></graphml>"""
    },
]


@pytest.mark.parametrize("files", PROPERTY_GRAPHS)
def test_a_property_graph_is_the_same_in_every_format(tmp_path, files):
    facts, reading = read_all(tmp_path, files)
    assert (facts, reading.names) == (ANN, {"1": "Ann", "2": "Oslo", "age=2": "2"})


def test_composite_ids_are_joined_and_unknown_ids_reported(tmp_path):
    files = {"a.csv": ":ID(P),:ID(P),name\naa,11,Ann\n", "b.csv": ":START_ID(P),:TYPE,:END_ID(P)\naa11,KNOWS,bb22\n"}
    facts, reading = read_all(tmp_path, files)
    assert (facts, reading.names) == ({("P:aa11", "KNOWS", "P:bb22")}, {"P:aa11": "Ann"})
    assert reading.notes[-1].endswith("1 id that no node has: P:bb22")


def test_a_triple_record_without_its_value_is_skipped(tmp_path):
    records = [{"subject": "a", "predicate": "r"}, *({"subject": x, "predicate": "r", "object": "y"} for x in "bc")]
    facts, reading = read(tmp_path, "a.jsonl", json_lines(records))
    assert (facts, reading.skipped) == ({("b", "r", "y"), ("c", "r", "y")}, 1)


@pytest.mark.parametrize("int96", [False, True])
def test_parquet_needs_no_pandas(tmp_path, int96):
    noon = datetime.datetime(2020, 1, 2, 12, tzinfo=datetime.UTC)
    columns = {
        "name": ["a"],
        "at": pyarrow.array([noon], pyarrow.timestamp("ns", "Asia/Shanghai")),
        "seen": pyarrow.array([[1]], pyarrow.list_(pyarrow.timestamp("ns"))),
        "size": pyarrow.array([0.1], pyarrow.float32()),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a", use_deprecated_int96_timestamps=int96)
    code = "import sys; sys.modules['pandas'] = None\n"
    code += "from kbc.loaders.triples import Reading; print(Reading().triples(sys.argv[1]))"
    shown = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "a"], capture_output=True, text=True, check=True
    ).stdout
    assert shown.strip() == str([("a", "at", "2020-01-02 12:00:00"), ("a", "seen", "1970-01-01"), ("a", "size", "0.1")])


def test_relative_iris_belong_to_their_file(tmp_path):
    facts, _ = read_all(tmp_path, {"ann.ttl": "<#me> <urn:knows> <bo.ttl#me> .", "bo.ttl": "<#me> <urn:age> 3 ."})
    ann, bo = (f"{(tmp_path / name).resolve().as_uri()}#me" for name in ("ann.ttl", "bo.ttl"))
    assert facts == {(ann, "urn:knows", bo), (bo, "urn:age", "3")}


def test_names_are_in_one_language(tmp_path):
    turtle = """@prefix : <http://a.example/> . @prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
        :a r:label "Katze"@de, "cat"@en . :b r:label "dog"@en-GB, "chien"@fr . :c :label "EMI"; :name "Help" ."""
    assert sorted(read(tmp_path, "a.ttl", turtle)[1].names.values()) == ["Help", "cat", "dog"]


def test_json_ld_of_schema_org_needs_no_network(tmp_path):
    document = {"@context": "https://schema.org", "@graph": [{"@id": "urn:ann", "name": "Ann", "jobTitle": "cook"}]}
    facts, reading = read(tmp_path, "a.json", json.dumps(document))
    assert (facts, reading.names) == ({("urn:ann", "name", "Ann"), ("urn:ann", "jobTitle", "cook")}, {"urn:ann": "Ann"})


def test_open_document_merges_hold_for_each_row(tmp_path):
    def cell(text, height=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{height}"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    rows = [cell("虎", 2) + cell("科") + cell("猫科"), "<table:covered-table-cell/>" + cell("目") + cell("食肉目")]
    spaces = " ".join(f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    content = (
        f'<office:document-content {spaces}><table:table table:name="S">{table}</table:table></office:document-content>'
    )
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<m/>",
        "content.xml": content,
    }
    assert read(tmp_path, "a.ods", zipped(files))[0] == {("虎", "科", "猫科"), ("虎", "目", "食肉目")}


def test_cells_with_errors_are_counted(tmp_path):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["name", "size", "colour"])
        sheet.write_row(1, 0, ["a", None, "red"])
        sheet.write_formula(1, 1, "=1/0", None, "#DIV/0!")
    facts, reading = read(tmp_path, "a.xlsx", file.getvalue())
    assert (facts, reading.skipped) == ({("a", "colour", "red")}, 1)


def test_other_lists_are_pointed_out_and_split_on_request(tmp_path):
    cells = ["咳嗽 发热 头痛 [详细]", "发热 乏力[详细]", "头痛,乏力 咳嗽 [详细]"]
    content = lines([*((f"病{i}", "症状", x) for i, x in enumerate(cells)), ("病0", "病例", "1,200")], "\t")
    assert read(tmp_path, "a.tsv", content)[1].notes[-1].endswith("症状 look like lists; --split-at ' ' splits them")
    facts = read(tmp_path, "a.tsv", content, split_at=" ,")[0]
    assert (len(facts), {tail for _, _, tail in facts}) == (9, {"咳嗽", "发热", "头痛", "乏力", "1,200"})


def test_names_before_ids_are_refused(tsv):
    reading = Reading()
    reading.add_names(tsv([("cat", "Q1"), ("dog", "Q2")], "names.tsv"))
    reading.add_file(tsv([("Q1", "fears", "Q2")]))
    with pytest.raises(KbcError, match="header row with name and id"):
        reading.facts()


def test_one_word_cut_inside_a_character_is_passed_over(tmp_path):
    (tmp_path / "v.txt").write_bytes("蛾 1 2\n".encode() + "蝶".encode()[:2] + b" 3 4\n")
    assert list(read_vectors(tmp_path / "v.txt", {"蛾", "蝶"})[1]) == ["蛾"]
    (tmp_path / "v.txt").write_bytes("蛾 1 2\n蝶 3 4\n".encode("gbk"))
    with pytest.raises(KbcError, match="not UTF-8"):
        read_vectors(tmp_path / "v.txt", {"蛾"})


def test_a_dictionary_keeps_words_with_other_characters_whole(tmp_path):
    (tmp_path / "words.txt").write_text("玛丽·居里 3 nr\n维生素B-12\n", "utf-8")
    words = tokeniser("word", tmp_path / "words.txt")
    assert words("玛丽·居里和维生素B-12") == ["玛丽·居里", "和", "维生素b-12"]
    assert words("维生素B-123") == ["维生素", "b", "123"]


def test_two_tables_cannot_give_one_id_to_different_things(tmp_path):
    with pytest.raises(KbcError, match="The id 1 is Tea in"):
        read_all(tmp_path, {"a.csv": "id,name\n1,Tea\n", "b.csv": "id,name\n1,Ann\n"}, columns=["id"])


@pytest.mark.parametrize("header", [[], [("node1", "node2")], [("From", "To")]])
def test_a_path_can_give_pairs_their_relation(tsv, header):
    path = tsv([*header, ("1", "2"), ("3", "4")])
    assert Reading().triples(f"NEXT={path}") == [("1", "NEXT", "2"), ("3", "NEXT", "4")]
