"""Each format and layout gives the facts of a plain TSV file."""

import contextlib
import datetime
import gzip
import json
import zipfile
from itertools import pairwise

import networkx
import pytest
from files import json_lines, lines, parquet, read, workbook, zipped
from graphs import stored_facts, write_proposals
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook
from rdflib import RDF, Graph

from kbc import KbcError
from kbc.data.values import is_informative
from kbc.loaders import text
from kbc.loaders.lists import lists_among

FACTS = {("虎", "科", "猫科"), ("虎", "食物", "鹿"), ("虎", "食物", "野猪"), ("狼", "科", "犬科"), ("狼", "腿数", "4")}
ROWS = sorted(FACTS)
WIDE = [["名称", "科", "食物", "腿数"], ["虎", "猫科", "鹿、野猪", None], ["狼", "犬科", None, 4]]
OBJECTS = {"虎": {"科": "猫科", "食物": ["鹿", "野猪"]}, "狼": {"科": "犬科", "腿数": 4, "别名": None}}
TURTLE = """@prefix : <urn:kbc:entity:> . @prefix r: <http://example.org/r#> .
:虎 r:科 :猫科; r:食物 "鹿"@zh, :野猪 .
:狼 r:科 :犬科; r:腿数 4 ."""
RDF_GRAPH = Graph().parse(data=TURTLE)
NODES = sorted({end for head, _, tail in ROWS for end in (head, tail)})
FILES = {
    "wide.csv": lines(WIDE),
    "indexed.csv": lines([[str(i - 1) if i else "", *row] for i, row in enumerate(WIDE)]),
    "titled.tsv": "动物\n\n" + lines(WIDE, "\t"),
    "infobox.kb": "虎 ||| 科： ||| <a href='x'>猫科</a>\r\n虎|||食\u3000物|||鹿、 野猪\n狼|||科|||犬科\n狼|||腿数|||4",
    "wide.xlsx": workbook([["动物表"], [], *WIDE]),
    "sheets.csv": workbook(ROWS[:3], [], ROWS[3:]),
    "notes.xlsx": workbook([["Read me"], ["Sources vary."]], ROWS),
    "merged.xlsx": workbook(ROWS, merged=("A3:A5", "虎")),
    "triples.json": json.dumps({"data": [{"object": t, "subject": h, "predicate": r} for h, r, t in ROWS]}),
    "arrays.txt": json.dumps(ROWS),
    "entities.json": json.dumps(OBJECTS, indent=1),
    "entities.jsonl": "\n".join(json.dumps({"name": name} | about) for name, about in OBJECTS.items()),
    "triples.parquet": parquet([{"head": h, "relation": r, "tail": t} for h, r, t in ROWS]),
    "wide.parquet": parquet([dict(zip(WIDE[0], row, strict=True)) for row in WIDE[1:]]),
    "turtle.txt": TURTLE,
    "triples.nt.gz": gzip.compress(Graph().parse(data=TURTLE).serialize(format="nt", encoding="utf-8")),
    "nodes.csv": ":ID,科,食物:string[],腿数:int,x:IGNORE\n虎,猫科,鹿;野猪,,1\n狼,犬科,,4,2\n",
    "titled nodes.csv": "Animals\n\n:ID,科,食物:string[],腿数:int\n虎,猫科,鹿;野猪,\n狼,犬科,,4\n",
    "hashes.txt": lines(ROWS, "###"),
    "spaces.txt": lines(ROWS, " "),
    "markdown.md": "| head | relation | tail |\n|---|---|---|\n" + "".join(f"| {' | '.join(row)} |\n" for row in ROWS),
    "tuples.txt": "".join(f"{row!r},\n" for row in ROWS),
    "one.zip": zipped({"data/": "", "data/a.ttl": TURTLE, "__MACOSX/._a.ttl": "x"}),
    "gephi.csv": "Source,Target,Type,Label,Weight\n" + lines((h, t, "Directed", r, 1) for h, r, t in ROWS),
    "pairs.csv": "动物1,动物2,关系\n" + lines((h, t, r) for h, r, t in ROWS),
    "one word.csv": "Animal,relation,Other\n" + lines(ROWS),
    "two rows.csv": lines([["名称", "分类", "习性", None], [None, *WIDE[0][1:]], *WIDE[1:]]),
    "groups.csv": lines([["动物", None, "习性", "形态"], *WIDE]),
    "two languages.csv": lines([WIDE[0], ["name", "family", "food", "legs"], *WIDE[1:]]),
    "total.csv": lines([*WIDE, ["合计", None, None, 4]]),
    "infoboxes.csv": "title,keys,values\n虎,科：##食物：,猫科##鹿、野猪等\n狼,科##腿数,犬科##4\n",
    "infoboxes.json": json.dumps(
        [{"name": h, "keys": [r, ""], "values": [t, ""]} for h, r, t in ROWS[:1]]
        + [{"name": h, "keys": [r, r], "values": [t, t]} for h, r, t in ROWS]
    ),
    "pairs.json": json.dumps({h: [[r, t] for own, r, t in ROWS if own == h] for h, _, _ in ROWS}),
    "adjacent.json": json.dumps([{"id": h, "edges": [{"type": r, "target": t, "weight": 1}]} for h, r, t in ROWS]),
    "labelled.json": json.dumps([{"name": h, "infobox": [{"key": r, "value": t}]} for h, r, t in ROWS]),
    "unclean.jsonl": json_lines(
        [{"s": "虎", "p": "食物：", "o": "鹿、野猪"}, *({"s": h, "p": r, "o": t} for h, r, t in ROWS)]
    ),
    "unsorted.jsonl": json_lines({"head": h, "relation": f"{r}：", "tail": t} for h, r, t in ROWS[::-1]),
    "duie.json": json_lines(
        {"text": "…", "spo_list": [{"subject": h, "predicate": r, "object": {"@value": t}}]} for h, r, t in ROWS
    ),
    "listed.json": json.dumps([{"id": 1, "triples": []}, {"id": 2, "triples": ROWS}]),
    "d3.json": json.dumps(
        {"nodes": [{"id": x} for x in NODES], "links": [{"source": h, "target": t, "type": r} for h, r, t in ROWS]}
    ),
    "echarts.json": json.dumps(
        {
            "series": [
                {
                    "data": [{"name": x, "x": 1, "itemStyle": {"color": "red"}} for x in NODES],
                    "links": [{"source": NODES.index(h), "target": NODES.index(t), "value": r} for h, r, t in ROWS],
                }
            ]
        }
    ),
    "cytoscape.json": json.dumps(
        {
            "elements": {
                "nodes": [{"data": {"id": x}} for x in NODES],
                "edges": [{"data": {"source": h, "target": t, "label": r}} for h, r, t in ROWS],
            }
        }
    ),
    "apoc.json": json_lines(
        [
            *({"type": "node", "id": x} for x in NODES),
            *(
                {"type": "relationship", "id": "0", "label": r, "start": {"id": h}, "end": {"id": t}}
                for h, r, t in ROWS
            ),
        ]
    ),
    "apoc.csv": "_id,_labels,腿数,食物,_start,_end,_type\n"
    + '狼,,4\n虎,,,"[""鹿"",""野猪""]"\n,,,,虎,猫科,科\n,,,,狼,犬科,科\n',
    "graph.xml": "\n".join(
        networkx.generate_graphml(networkx.MultiDiGraph([(h, t, {"label": r}) for h, r, t in ROWS]))
    ).replace('"directed"', '"undirected"'),
    "ontology.owl": RDF_GRAPH.serialize(format="xml"),
    "linked.json": RDF_GRAPH.serialize(format="json-ld", auto_compact=True),
    "quads.txt": RDF_GRAPH.serialize(format="nt").replace(" .\n", " <urn:g> .\n"),
    "edges.csv": ":START_ID,since,:END_ID,:TYPE\n" + lines((h, 1, t, r) for h, r, t in ROWS),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_facts(tmp_path, name):
    assert read(tmp_path, name, FILES[name])[0] == FACTS


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (lines(WIDE[1:]), ["head", "科", "食物", "腿数"]),
        (lines((t, "x", h, r) for h, r, t in ROWS), ["tail", "_", "head", "relation"]),
        ("内容,动物,项目\n" + lines((t, h, r) for h, r, t in ROWS), ["动物", "项目", "内容"]),
        (lines(WIDE).replace("名称", "动物"), ["动物"]),
        (json.dumps([{"甲": h, "乙": r, "丙": t} for h, r, t in ROWS]), ["甲", "乙", "丙"]),
    ],
)
def test_columns_settle_what_cannot_be_guessed(tmp_path, content, columns):
    assert read(tmp_path, "a", content, columns=columns)[0] == FACTS


def test_a_long_wide_table_needs_no_known_word_in_its_header(tmp_path):
    rows = [(f"兽{i}", f"科{i % 3}", f"目{i % 2}", "哺乳纲") for i in range(30)]
    assert len(read(tmp_path, "a.csv", lines([("动物", "科", "目", "纲"), *rows]))[0]) == 90
    with pytest.raises(KbcError, match="--columns"):
        read(tmp_path, "a.csv", lines(rows))
    with pytest.raises(KbcError, match="--columns"):
        read(tmp_path, "a.csv", lines([("动物", "科", "目"), *(row[:3] for row in rows)]))


def test_cells_are_read_as_shown(tmp_path):
    row = ["a", 8.0, 0.1 + 0.2, "007", datetime.date(2020, 1, 2)]
    facts = read(tmp_path, "a.xlsx", workbook([["name", *"bcde"], row]))[0]
    assert [tail for _, _, tail in sorted(facts)] == ["8", "0.3", "007", "2020-01-02"]
    assert read(tmp_path, "a.json", '{"a": {"b": {"c": 1.10}, "b": 2}}')[0] == {("a", "b.c", "1.10"), ("a", "b", "2")}


def test_rdf_has_names_distinct_relations_and_stable_blank_nodes(tmp_path):
    turtle = """@prefix a: <http://a.example/> . @prefix b: <http://b.example/> .
        a:q1 <http://www.w3.org/2000/01/rdf-schema#label> "cat"; a:size 01; b:size [ a:unit a:cm ] ."""
    facts, reading = read(tmp_path, "a.ttl", turtle)
    assert facts == read(tmp_path, "a.ttl", turtle)[0]
    assert {relation for _, relation, _ in facts} == {"http://a.example/size", "http://b.example/size", "unit"}
    assert reading.names == {"http://a.example/q1": "cat", "http://a.example/cm": "cm"}


def test_neo4j_admin_files_keep_id_spaces_apart(kbc, base, tmp_path):
    files = {
        "people.csv": "id:ID(Person),name,:LABEL\n1,Lin,Person;Actor\n",
        "films.csv": ":ID(Film),title\n1,Spring\n",
        "roles.csv": ":START_ID(Person),:END_ID(Film),:TYPE\n1,1,ACTED_IN\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert "no facts" in kbc("import", tmp_path / "films.csv", fails=True)
    kbc("import", *(tmp_path / name for name in files))
    assert stored_facts(base) == [
        ("Person:1", "ACTED_IN", "Film:1"),
        ("Person:1", "type", "Actor"),
        ("Person:1", "type", "Person"),
    ]
    assert base.query("MATCH (h)-[:ACTED_IN]->(t) RETURN h.name + t.name AS names") == [{"names": "LinSpring"}]


@pytest.mark.parametrize(
    ("value", "items"),
    [
        ("腊肠、米", ["腊肠", "米"]),
        ("西藏（聂拉木、错那）、云南", ["西藏（聂拉木、错那）", "云南"]),
        ("西藏（聂拉木、错那）", None),
        ("花、果期7至9月", None),
        ("云南、贵州等地", ["云南", "贵州"]),
        ("自由、平等", ["自由", "平等"]),
        ("云南、贵州。", ["云南", "贵州"]),
        ("这是一种带有花香、果香的发酵茶。", None),
        ("一、二年生草本", None),
        ("耐旱、耐寒，宜于北方栽培。", None),
    ],
)
def test_only_lists_are_split(value, items):
    assert lists_among([value]).get(value) == items


def test_a_relation_of_phrases_has_no_lists():
    kinds = ["直立", "匍匐", "粗壮", "纤细", "高大", "矮小"]
    phrases = [f"{a}、{b}草本" for a, b in pairwise(kinds)]
    assert lists_among([*phrases, *(f"{kind}草本" for kind in kinds), "灌木、乔木"]) == {}


def test_the_summary_names_what_was_done_and_where(kbc, base):
    content = "甲、乙\t别名、俗名：\t丙、丁\n戊\t花期\t花、果期7至9月\n己\t花期\t\n"
    notes = "\n".join(kbc("import", "-", "--json", input=content)["notes"])
    assert stored_facts(base) == [
        ("戊", "花期", "花、果期7至9月"),
        ("甲、乙", "别名、俗名", "丁"),
        ("甲、乙", "别名、俗名", "丙"),
    ]
    for words, line in (("colon", 1), ("split lists of 别名、俗名", 1), ("kept values of 花期", 2), ("skipped", 3)):
        assert any(words in note and note.endswith(f"line {line}") for note in notes.splitlines())
    assert kbc("import", "-", "--no-split", "--dry-run", "--json", input=content)["sample"][0][2] == "丙、丁"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gz", gzip.compress(b"a,b,c\n" * 50_000), "holds more than"),
        ("a.xlsx", zipped({"xl/workbook.xml": " " * 300_000}), "holds more than"),
        ("a.csv", "a,b,c\n" * 50_000, "holds more than"),
        ("a.xlsx", FILES["wide.xlsx"][:-40], "not a readable workbook"),
        ("a.parquet", FILES["wide.parquet"][:-40], "truncated"),
        ("a.json", '{"a":' * 30 + "1" + "}" * 30, "20 deep"),
        ("a.json", "[" * 100_000, "20 deep"),
        ("a.json", '[\n{"head": "a",}]', "line 2"),
        ("a.jsonl", '{"head": "a", "relation": "b", "tail": "\\ud800"}', "half of a character"),
        ("a.json", '{"a": 1}', "--columns"),
        ("a.ttl", TURTLE + "\n:a :b", "Turtle"),
        ("a.zip", zipped({"a.csv": "", "b.csv": ""}), "zip of a.csv, b.csv"),
        ("a.txt", "// films\nCREATE (:Film {title: 'Up', year: 2009, cast: 3});", "Cypher script.*kbc adopt"),
        ("a.csv", 'n,r,m\n"{""name"":""a""}",{},"{""name"":""b""}"\n', "Browser.*kbc adopt"),
        ("a.json", '[{"n": {"identity": 0, "labels": ["A"], "properties": {}}}]', "Browser.*kbc adopt"),
        ("a.xml", '<?xml version="1.0"?><gexf/>', "is XML"),
        ("a.owl", '<!DOCTYPE r [<!ENTITY a "b">]><rdf:RDF>&a;</rdf:RDF>', "declares entities"),
        ("a.graphml", '<!DOCTYPE r [<!ENTITY a "b">]><graphml>&a;</graphml>', "declares entities"),
        ("a.jsonld", '{"@context": {"a": {"@id": "urn:a", "@context": ["c.json"]}}, "a": 1}', "fetches nothing"),
        ("a.jsonld", '{"@context": {"@import": "c.json"}, "a": 1}', "fetches nothing"),
        ("a.csv", ":ID,:ACTION\n1,CREATE\n2,DELETE\n", "line 3.*kbc remove"),
        ("a.csv", ":ID,name\n", "header with no rows"),
        ("a.csv", ":START_ID,:END_ID\n1,2\n", ":TYPE"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_what_is_broken_or_past_a_limit_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(text, "MOST_BYTES", 200_000)
    with pytest.raises(KbcError, match=message):
        read(tmp_path, name, content)


@given(
    st.sampled_from([name for name in FILES if isinstance(FILES[name], str)]),
    st.lists(
        st.tuples(st.integers(0, 400), st.integers(0, 6), st.text(',\t\n"{}[]:;|、（<>名称1 ', max_size=3)), max_size=4
    ),
)
@settings(max_examples=400)
def test_damaged_files_give_whole_facts_or_a_message(tmp_path, name, edits):
    content = FILES[name]
    for position, length, replacement in edits:
        position %= len(content) + 1
        content = content[:position] + replacement + content[position + length :]
    with contextlib.suppress(KbcError):
        assert all(all(fact) for fact in read(tmp_path, name, content)[0])


def test_exports_keep_formulas_as_text_and_proposals_unasserted(kbc, base, tsv, tmp_path):
    base.import_files(tsv([("=1+1", "r", "x"), ("b", "r", "y"), ("c", "r", "y")]))
    write_proposals(base, [("=1+1", "s", "y"), ("b", "s", "y")])
    kbc("export", tmp_path / "p.ttl", "--what", "proposals")
    rdf = Graph().parse(tmp_path / "p.ttl")
    assert set(rdf.subjects()) == set(rdf.subjects(RDF.type, RDF.Statement)) != set()
    kbc("export", tmp_path / "p.xlsx", "--what", "proposals")
    assert CalamineWorkbook.from_path(tmp_path / "p.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()[
        1
    ][:4] == ["=1+1", "s", "y", 0.99]
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "p.xlsx").read("xl/worksheets/sheet1.xml")
    assert len(kbc("accept", "--file", tmp_path / "p.xlsx", "--json")["decided"]) == 2
    base.induce()
    kbc("export", tmp_path / "o.jsonl", "--what", "ontology")
    rows = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text("utf-8").splitlines()]
    assert ("c", "IS_A", "r=y") in [(row["head"], row["relation"], row["tail"]) for row in rows]


def test_placeholders_and_prose_say_nothing():
    values = [
        "无",
        "空",
        "N/A",
        "——",
        "（暂无）",
        "暂无相关资料",
        "尚不明确",
        "No data",
        "#REF!",
        "长" * 300,
        "无患子目",
        "Na",
        "0",
    ]
    assert [value for value in values if is_informative(value)] == ["无患子目", "Na", "0"]
