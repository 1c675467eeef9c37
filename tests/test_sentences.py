import contextlib
import gzip
import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from treebanks import sentence

from kbc import KbcError
from kbc.loaders import sentences
from kbc.loaders.conllu import parse_conllu
from kbc.loaders.sentences import read_sentences
from kbc.ontology.phrases import Tree

START = [("horse", "NOUN", 2, "compound"), ("breeder", "NOUN", 3, "nsubj"), ("live", "VERB", 0, "root")]
UD = sentence(*START, ("in", "ADP", 5, "case"), ("New", "PROPN", 3, "obl"), ("York", "PROPN", 5, "flat"))
STANFORD = sentence(*START, ("in", "ADP", 3, "prep"), ("New", "PROPN", 6, "nn"), ("York", "PROPN", 4, "pobj"))


def described(words, split_compounds=False):
    tree = Tree(words, split_compounds)
    nouns = [slot.readings[0] for slot in tree.slots()]
    unary = {slot.readings[0]: slot.patterns for slot in tree.slots()}
    return unary, [(path, nouns[x], nouns[y]) for path, x, y in tree.pairs()]


@pytest.mark.parametrize("text", [UD, STANFORD])
def test_both_conventions_give_the_same_patterns(text):
    (words,) = parse_conllu(text, Path("a"))
    assert described(words) == (
        {"horse breeder": ["X live", "X …"], "New York": ["live in X", "… in X"]},
        [("X live in Y", "horse breeder", "New York")],
    )
    assert ("X-Y", "horse", "breeder") in described(words, split_compounds=True)[1]


@pytest.mark.parametrize("name", ["a.conllu", "a.conllu.gz", "a.txt"])
def test_a_saved_file_reads_like_a_clean_one(tmp_path, name):
    token = "1-2\thorsebreeder" + "\t_" * 8 + "\n"
    content = ("# text = 马\n" + token + UD + "\n" + STANFORD).rstrip().replace("\n", "\r\n").encode("utf-8-sig")
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    assert (
        list(read_sentences(tmp_path / name))
        == list(read_sentences(tmp_path))
        == list(parse_conllu(UD + STANFORD, tmp_path))
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tVERB\t", " VERB ", "line 10: expected 10 columns"),
        ("4\tin", "5\tin", "line 11: expected word number 4"),
        ("3\tobl", "_\tobl", "line 12: the head '_'"),
        ("3\tobl", "9\tobl", "line 12: the head is word 9"),
        ("0\troot", "2\troot", "line 8: the heads form a cycle"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, old, new, message):
    (tmp_path / "a.conllu").write_text(UD + UD.replace(old, new))
    with pytest.raises(KbcError, match=message):
        list(read_sentences(tmp_path / "a.conllu"))


def test_a_cut_gzip_file_is_refused(tmp_path):
    (tmp_path / "a.conllu.gz").write_bytes(gzip.compress(UD.encode())[:-12])
    with pytest.raises(KbcError, match="truncated"):
        list(read_sentences(tmp_path / "a.conllu.gz"))


@given(st.lists(st.tuples(st.integers(0, len(UD) - 1), st.sampled_from([*"0123456\t\n-.²{", "pobj", ""])), max_size=3))
def test_damaged_text_gives_patterns_or_a_message(edits):
    text = list(UD)
    for position, replacement in edits:
        text[position] = replacement
    with contextlib.suppress(KbcError):
        for words in parse_conllu("".join(text), Path("a")):
            assert all("X" in pattern for patterns in described(words)[0].values() for pattern in patterns)


@pytest.mark.parametrize(
    ("language", "text", "pair"),
    [
        ("en", "The farmers sold\nthe horses. It rained.", ("X sell Y", "farmer", "horse")),
        ("zh", "农民种植了很多水稻。\n天下雨了。", ("X 种植 Y", "农民", "水稻")),
    ],
)
def test_plain_text_is_parsed(tmp_path, language, text, pair):
    if not (importlib.util.find_spec(sentences.MODELS[language]) or os.environ.get("CI")):
        pytest.skip("spaCy's model is not installed")
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert described(next(read_sentences(tmp_path / "a.txt")))[1] == [pair]


def test_a_missing_parser_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sentences.MODELS, "en", "no_such_model")
    (tmp_path / "a.txt").write_text("Horses run.")
    with pytest.raises(KbcError, match="spacy download no_such_model"):
        list(read_sentences(tmp_path / "a.txt"))
