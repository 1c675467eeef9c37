import csv
import gzip
import io

import numpy as np
import pytest
from graphs import small_graphs
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError
from kbc.data.facts import Facts
from kbc.loaders import exports
from kbc.loaders.cells import clean
from kbc.loaders.headers import ENDS
from kbc.loaders.listings import read_questions
from kbc.loaders.triples import Reading
from kbc.loaders.vectors import read_vectors, write_vectors

FACTS = [("家猫", "科", "猫科"), ("家猫", "目", "食肉目"), ("宫保鸡丁", "主要食材", "鸡肉"), ("丹顶鹤", "纲", "鸟纲")]
CSV = "".join(",".join(fact) + "\n" for fact in FACTS)
TSV = CSV.replace(",", "\t")
cells = st.text(
    st.characters(exclude_categories=["Cs", "Cc"]) | st.sampled_from("\t\n\",;='、：_"), min_size=1, max_size=6
)


def read(tmp_path, content, **options):
    path = tmp_path / "facts.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    reading = Reading(**options)
    return list(reading.triples(path)), reading


@pytest.mark.parametrize(
    "content",
    [
        TSV,
        CSV,
        CSV.replace(",", ";"),
        CSV.replace(",", " ||| "),
        gzip.compress(TSV.encode()),
        CSV.replace(",", ", "),
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r").rstrip(),
        CSV.replace("\n", ",,\n"),
        CSV.encode("utf-8-sig"),
        TSV.encode("utf-16"),
        ("实体,属性,值\n" + CSV).encode("gbk"),
        "Subject,Predicate,Object\n" + CSV,
        "Entity,AttributeName,Attribute\n" + CSV,
        "名录\n\n,,\nhead,relation,tail\n" + CSV,
        "tail\thead\trelation\n" + "".join(f"{t}\t{h}\t{r}\n" for h, r, t in FACTS),
        ",head,relation,tail,source\n" + "".join(f"{i},{h},{r},{t},web\n" for i, (h, r, t) in enumerate(FACTS)),
        "".join(f'"{h}"\t"{r}"\t"{t}"\n' for h, r, t in FACTS),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path, content)[0] == FACTS


def test_header_words_in_a_fact_do_not_make_a_header(tmp_path):
    facts = [("cabbage", "edible part", "head"), ("carrot", "edible part", "root")]
    assert read(tmp_path, "".join(",".join(fact) + "\n" for fact in facts))[0] == facts


def test_stray_quotes_between_tabs_swallow_no_rows(tmp_path):
    facts = [('"大红袍', "类别", "茶"), ("龙井", "类别", "茶"), ('蛋糕 5"', "类别", "甜点")]
    assert read(tmp_path, "".join("\t".join(fact) + "\n" for fact in facts))[0] == facts


def test_incomplete_rows_are_counted_with_their_lines(tmp_path):
    triples, reading = read(tmp_path, CSV + "狼,科,\n,科,犬科\n")
    assert (triples, reading.skipped) == (FACTS, 2)
    assert "line 5, 6" in reading.notes[-1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        ("head,relation,tail\n", "no rows"),
        ("a\tb\nc\td\n", "3 columns"),
        (CSV * 2 + "a b c\n" * 20, "only 8 of 28"),
        ("名称,项目,内容\n虎,科,猫科\n虎,目,食肉目\n", "--columns"),
        ("虎,哺乳纲,食肉目,猫科\n狼,哺乳纲,食肉目,犬科\n", "--columns"),
        ("名称,科,,目\n" + "虎,猫科,x,食肉目\n" * 3, "ragged"),
        (CSV + '狼,科,"犬科\n' + CSV, "line 5"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(KbcError, match=message):
        read(tmp_path, content)


def test_one_id_cannot_have_two_names(tsv):
    with pytest.raises(KbcError, match="line 2: Q1 is already named"):
        Reading().add_names(tsv([("Q1", "cat"), ("Q1", "dog")]))


@given(
    st.lists(st.tuples(*[cells.map(clean).filter(bool)] * 3), min_size=1, max_size=6),
    st.sampled_from(list(exports.WRITERS)),
)
def test_exports_read_back_exactly(tmp_path, triples, suffix):
    path = tmp_path / f"export{suffix}"
    exports.write_rows(path, ENDS, [dict(zip(ENDS, triple, strict=True)) for triple in triples])
    assert set(Reading(split_lists=True).triples(path)) == set(triples)


def test_formulas_stay_text_in_a_spreadsheet(tmp_path):
    exports.write_rows(tmp_path / "a.csv", "abcd", [dict(zip("abcd", ["=1+1", "@x", "-5", "+A1"], strict=True))])
    rows = list(csv.reader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1] == ["'=1+1", "'@x", "-5", "'+A1"]


def test_questions_may_leave_an_end_out(tsv):
    questions = read_questions(tsv([("松", "门"), ("", "门", "甲"), ("竹", "门", "_")]), open_end="_")
    assert questions == [("松", "门", "_"), ("_", "门", "甲"), ("竹", "门", "_")]


@given(small_graphs, st.randoms())
def test_facts_do_not_depend_on_order_or_repetition(triples, rng):
    shuffled = rng.sample(triples * 2, 2 * len(triples))
    one = Facts.from_triples(triples)
    other = Facts.from_triples(shuffled)
    assert one.decode(one.triples) == other.decode(other.triples) == sorted(set(triples))


@pytest.mark.parametrize("name", ["word2vec.vec", "glove.txt", "word2vec.bin", "word2vec.vec.gz"])
def test_vector_formats_agree(tmp_path, name):
    words = ["蛾", "7", "cat"]
    vectors = np.arange(12, dtype=np.float32).reshape(3, 4) / 8
    write_vectors(text := io.BytesIO(), words, vectors)
    binary = b"3 4\n" + b"".join(f"{w} ".encode() + v.tobytes() + b"\n" for w, v in zip(words, vectors, strict=True))
    content = {"txt": text.getvalue().split(b"\n", 1)[1], "bin": binary, "gz": gzip.compress(text.getvalue())}
    (tmp_path / name).write_bytes(content.get(name.split(".")[-1], text.getvalue()))
    dimension, found = read_vectors(tmp_path / name, {"蛾", "cat", "dog"})
    assert dimension == 4
    assert {word: vector.tolist() for word, vector in found.items()} == {
        "蛾": vectors[0].tolist(),
        "cat": vectors[2].tolist(),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("5 2\na 1 2\n", "promises 5"),
        ("a 1 2\nb 1", "line 2"),
        ("a 1 nan\n", "finite"),
        ("", "dimension"),
        ("a 1 2\nb 1 2 3\n", "line 2"),
    ],
)
def test_broken_vector_files_are_refused(tmp_path, content, message):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(KbcError, match=message):
        read_vectors(tmp_path / "v.txt", {"a"})
