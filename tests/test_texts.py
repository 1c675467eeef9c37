"""Texts on their way into the graph, out of it, and back."""

import csv
import json

import pandas
import pytest
import xlsxwriter
from graphs import SAMPLE_FILE, snapshot
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError
from kbc.data.facts import LONGEST_TEXT, Facts
from kbc.evaluation.splits import Split
from kbc.graph.reading import read_facts
from kbc.loaders.benchmark import read_benchmark
from kbc.loaders.descriptions import given_descriptions
from kbc.loaders.exports import write_facts
from kbc.loaders.triples import Reading

FACTS = [("a", "r", "x"), ("b", "r", "x"), ("007", "r", "x")]
TEXTS = {"a": '"甲"，又名 A, or\xa0a; 见\n下文、等', "b": "=1+1", "007": "A spy."}


def texts_in(path):
    reading = Reading()
    reading.add_texts(path)
    return reading.details["text"]


def stored(base):
    return dict(base.graph.read("MATCH (e:Entity) WHERE e.text IS NOT NULL RETURN e.key, e.text"))


@pytest.mark.parametrize("header", [[], [("key", "text")], [("词条", "简介")], [("Film", "Summary")]])
@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.xlsx", "t.jsonl"])
def test_files_as_people_save_them_give_the_same_texts(tmp_path, name, header):
    path, rows = tmp_path / name, [*header, *TEXTS.items()]
    if name.endswith("xlsx"):
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for i, row in enumerate(rows, 1):
                sheet.write_row(i, 1, row)
    elif name.endswith("jsonl"):
        records = [dict(zip(header[0], row, strict=True)) if header else row for row in TEXTS.items()]
        path.write_text("\n".join(map(json.dumps, records)))
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter="," if name.endswith("csv") else "\t").writerows(rows)
    assert texts_in(path) == TEXTS


def test_unquoted_texts_keep_their_quotes_and_separators(tmp_path, tsv):
    rows = {"a": '"Up" is a film, or\ttwo', "b": '"open', "c": 'shut"'}
    assert texts_in(tsv(rows.items())) == rows
    (tmp_path / "t.csv").write_text("a,1,000 or more, it seems\nb,one\nb,two\n")
    assert texts_in(tmp_path / "t.csv") == {"a": "1,000 or more, it seems", "b": "one\ntwo"}
    with pytest.raises(KbcError, match="add a header"):
        texts_in(tsv([("1", "Up", "A film."), ("2", "Cars", "Another.")]))
    with pytest.raises(KbcError, match="no row with both"):
        texts_in(tsv([("key", "text")]))
    assert texts_in(tsv([("name", "text", "id"), ("Up", "A film.", "1")])) == {"1": "A film."}


def test_python_gives_texts_in_many_forms():
    series = pandas.Series(TEXTS | {"none": None})
    frame = series.rename_axis("name").rename("description").reset_index()
    for texts in (TEXTS, series, series.to_frame(), frame, frame.set_index("name"), frame.set_axis([0, 1], axis=1)):
        assert given_descriptions(texts).texts == TEXTS


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".jsonl", ".xlsx", ".ttl", ".nt"])
@given(text=st.text("a 甲、,\t\r\n\"'=\\\xa0", min_size=1))
def test_exported_texts_come_back(tmp_path, suffix, text):
    texts = TEXTS | {"x": f"{text}."}
    write_facts(tmp_path / f"f{suffix}", Facts.from_triples(FACTS).with_texts(texts))
    reading = Reading(split_lists=True)
    assert (sorted(reading.triples(tmp_path / f"f{suffix}")), reading.details["text"]) == (sorted(FACTS), texts)


def test_texts_are_stored_replaced_and_undone(base, kbc, tsv):
    facts, texts = tsv(FACTS), tsv([("a", "one"), ("b", "two"), ("nobody", "three")], "texts.tsv")
    assert kbc("import", facts, "--texts", texts, "--dry-run", "--json")["texts"] == 2
    assert "1 text whose key fits no entity: nobody" in kbc("import", facts, "--texts", texts)
    assert (read_facts(base.graph).texts, kbc("status", "--json")["texts"]) == (["", "one", "two", ""], 2)
    before = snapshot(base)
    again = kbc("import", "--texts", tsv([("a", "uno"), ("b", "two"), ("z", "z")], "texts.tsv"), "--json")
    assert (again["texts"], again["unmatched_texts"], stored(base)) == (1, ["z"], {"a": "uno", "b": "two"})
    assert "takes back 1 text" in kbc("undo", "--yes")
    assert snapshot(base) == before
    base.graph.write("MATCH (e {key: 'b'}) SET e.text = 'mine'")
    assert (base.undo().entities, base.graph.read("MATCH (n) RETURN n.text")) == (3, [["mine"]])


def test_a_long_text_is_stored_and_exported_whole_and_read_in_part(base, tsv, tmp_path):
    text = "𠮷" + "长、文。" * 250_000
    base.import_files(tsv(FACTS), texts=tsv([("a", text)], "texts.tsv"))
    assert read_facts(base.graph).texts[1] == text[:LONGEST_TEXT]
    base.export(tmp_path / "all.csv")
    base.undo()
    assert snapshot(base) == []
    base.import_files(tmp_path / "all.csv")
    assert stored(base) == {"a": text}


def test_an_adopted_nodes_own_text_is_read_and_never_written(base):
    base.graph.write("CREATE (:P {id: 1, text: 'own'})-[:K]->(:P {id: 2, text: 5})")
    base.adopt({"P": "id"})
    before = snapshot(base)
    assert read_facts(base.graph).texts == ["own", ""]
    base.import_triples(texts={1: "new", "P:2": "two"})
    assert read_facts(base.graph).texts == ["new", "two"]
    assert base.graph.read("MATCH (p:P) RETURN p.text ORDER BY p.id") == [["own"], [5]]
    base.undo()
    assert snapshot(base) == before


def test_the_demos_texts_all_fit_its_subjects(demo, kbc):
    assert kbc("--demo", "status", "--json")["texts"] == len(texts_in(SAMPLE_FILE.parent / "texts.tsv"))


def test_a_benchmark_takes_texts(tmp_path, tsv):
    for name, fact in zip(("train", "valid", "test"), FACTS, strict=True):
        tsv([fact], f"{name}.tsv")
    assert Split.of_benchmark(read_benchmark(tmp_path, tsv([("b", "two")]))).train.texts == ["", "", "two", ""]
    with pytest.raises(KbcError, match="No key"):
        read_benchmark(tmp_path, tsv([("z", "two")]))
