"""A file is read rightly, or refused with advice that works when pasted."""

import json
import re
import shlex
from pathlib import Path

import pytest
from files import json_lines, lines, parquet, read, workbook
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError
from kbc.loaders.listings import read_questions
from kbc.loaders.triples import Reading

FACTS = [(f"town{i}", ["near", "trades with"][i % 2], f"town{(7 * i + 3) % 60}") for i in range(60)]
BIRDS = [(f"鸟{chr(0x4E00 + i)}", ["科", "目"][i % 2], f"类{i % 5}") for i in range(40)]
PEOPLE = [("1", "Ann", "Oslo"), ("2", "Ann", "Rome"), ("3", "Bo", "Oslo")]
BY_ID = {(key, title, value) for key, *row in PEOPLE for title, value in zip(["name", "city"], row, strict=True)}
PAIRS = {(head, "RELATED_TO", tail) for head, _, tail in FACTS}
PEOPLE_RECORDS = [dict(zip(["id", "name", "city"], row, strict=True)) for row in PEOPLE]

# The content, words of the refusal, and the facts that one of its pieces of advice must give.
CASES = {
    "order.csv": (lines((h, t, r) for h, r, t in FACTS), "hardly repeat", FACTS),
    "order.json": (json.dumps([(h, t, r) for h, r, t in FACTS]), "hardly repeat", FACTS),
    "values.csv": (lines((h, t, r) for h, r, t in BIRDS), "only 2 values", BIRDS),
    "five.csv": (lines((h, t, r, "x", "y") for h, r, t in FACTS), "cannot tell", FACTS),
    "header.csv": (lines([("Bird", "Rank", "Taxon"), *BIRDS]), "first row is unlike", BIRDS),
    "header.xlsx": (workbook([("Bird", "Rank", "Taxon"), *BIRDS]), "first row is unlike", BIRDS),
    "star.csv": (lines(star := [("hub", r, h) for h, r, _ in FACTS]), "about hub", star),
    "namesakes.csv": (lines([("id", "name", "city"), *PEOPLE]), "same name", BY_ID),
    "namesakes.jsonl": (json_lines(PEOPLE_RECORDS), "same name", BY_ID),
    "namesakes.parquet": (parquet(PEOPLE_RECORDS), "same name", BY_ID),
    "ends.jsonl": (json_lines({"a_name": h, "b_name": t, "rel": r} for h, r, t in FACTS), "does not say", FACTS),
    "levels.json": (json.dumps({f"word{i}": {h: {r: t}} for i, (h, r, t) in enumerate(BIRDS)}), "nested level", BIRDS),
    "untyped.csv": (lines([("source", "target", "weight"), *((h, t, 1) for h, _, t in FACTS)]), "no relation", PAIRS),
    "untyped.json": (
        json.dumps({"nodes": [], "links": [{"source": h, "target": t} for h, _, t in FACTS]}),
        "no relation",
        PAIRS,
    ),
    "admin.csv": (lines([(":START_ID", ":END_ID"), *((h, t) for h, _, t in FACTS)]), ":TYPE", PAIRS),
    "pairs.tsv": (lines(((h, t) for h, _, t in FACTS), "\t"), "cannot tell", PAIRS),
    "quotes.csv": (
        lines(FACTS[:2]) + 'a,r,"x\nb,r,y\nc,r,z"\n',
        "one cell",
        [*FACTS[:2], ("a", "r", "x\nb,r,y\nc,r,z")],
    ),
    "sheets.xlsx": (workbook(FACTS, [("made by", "Ann"), ("on", "Monday")]), "sheet Sheet2", FACTS),
}


def followed(message, path):
    """The facts that each piece of advice gives."""
    word = r"'[^']*'|[^\s']*[^\s.;']"
    for option, value in re.findall(rf"(--columns|--separator|--sheet|kbc import) ({word})", message):
        (value,) = shlex.split(value)
        options = {
            "--columns": {"columns": value.split(",")},
            "--separator": {"separator": value},
            "--sheet": {"sheets": [value]},
        }
        try:
            yield set(Reading(**options.get(option, {})).triples(Path(value) if option == "kbc import" else path))
        except KbcError:
            continue


@pytest.mark.parametrize("name", CASES)
def test_a_doubtful_file_is_refused_with_advice_that_works(tmp_path, name):
    content, words, facts = CASES[name]
    with pytest.raises(KbcError, match=words) as refusal:
        read(tmp_path, name, content)
    assert set(facts) in list(followed(str(refusal.value), tmp_path / name))


@pytest.mark.parametrize(
    "content",
    [
        {"people": [{"name": "Ann", "age": 3}, {"name": "Bo", "age": 4}], "towns": [{"name": "Oslo"}]},
        {"name": {"0": "Ann", "1": "Bo", "2": "Cy"}, "city": {"0": "Oslo", "1": "Rome", "2": "Oslo"}},
        {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]},
        [{"tokens": ["a", "b"], "relations": [{"head": 0, "type": "r", "tail": 1}]}],
    ],
)
def test_json_of_an_unknown_shape_is_not_guessed(tmp_path, content):
    with pytest.raises(KbcError):
        read(tmp_path, "a.json", json.dumps(content))


words = st.sampled_from
typed_facts = st.lists(
    st.tuples(
        words(["虎", "狼", "猫科", "Ann", "Oslo"]),
        words(["科", "目", "别名", "type", "age", "lives in"]),
        words(["猫科", "犬科", "食肉目", "Oslo", "4", "是"]),
    ),
    min_size=1,
    max_size=7,
)


@given(typed_facts, words("\t,"))
def test_a_few_typed_facts_pass(tmp_path, facts, separator):
    assert read(tmp_path, "a.txt", lines(facts, separator))[0] == set(facts)


def test_lists_of_questions_are_not_checked(tmp_path):
    (tmp_path / "a.csv").write_text(CASES["star.csv"][0], "utf-8")
    assert read_questions(tmp_path / "a.csv", "_") == star


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.ttl", "<urn:a> <urn:r> <urn:b> .", {"columns": ["head"]}, "--columns does not apply"),
        ("a.json", '{"a": {"r": "b"}}', {"columns": ["x"]}, "--columns"),
        ("a.json", '{"a": {"r": "b"}}', {"separator": ","}, "--separator does not apply"),
        ("a.csv", "a,r,b", {"separator": "#"}, "divides no columns"),
        ("a.csv", "a,r,b", {"sheets": ["S"]}, "--sheet does not apply"),
        ("a.xlsx", workbook(FACTS), {"sheets": ["S"]}, "Choose from Sheet1"),
        ("a.xlsx", workbook(FACTS), {"encoding": "gbk"}, "--encoding does not apply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_option_is_never_ignored(tmp_path, name, content, options, message):
    with pytest.raises(KbcError, match=message):
        read(tmp_path, name, content, **options)
