"""Texts as evidence. The films here are generated, and only the encoder's own tests use a pretrained model."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError, Settings
from kbc.cache.model_files import ModelFiles
from kbc.completion.completer import Completer
from kbc.data.facts import LONGEST_TEXT, Facts
from kbc.data.habits import Habit
from kbc.data.index import Index
from kbc.data.prose import with_prose
from kbc.data.texts import Texts, tokenised
from kbc.data.tokens import fold
from kbc.evidence.ensemble import Ensemble
from kbc.models import encoder
from kbc.ranking.training_set import questions_of
from kbc.settings import Request

NO_ENCODER = Settings(encoder="none")
LETTERS = [chr(0x4E00 + 11 * i) for i in range(500)]


def films(count=220):
    """All facts, and the texts. Most directors have one film; a text writes dates and genres in its own way."""
    rng, facts, texts = random.Random(0), [], {}
    regulars = ["".join(rng.sample(LETTERS, 3)) for _ in range(8)]
    for _ in range(count):
        title, newcomer, star = ("".join(rng.sample(LETTERS, rng.choice(sizes))) for sizes in ((3, 5), (2, 3), (2, 3)))
        director, genre = (
            rng.choice(regulars) if rng.random() < 0.3 else newcomer,
            rng.choice(["喜剧", "战争", "科幻", "动作"]),
        )
        y, m, d = rng.randrange(1980, 2020), rng.randrange(1, 13), rng.randrange(1, 29)
        facts += [(title, "导演", director), (title, "类型", genre + "片"), (title, "上映", f"{y}-{m:02}-{d:02}")]
        people = rng.choice([f"由{director}执导，{star}主演", f"由{star}主演，{director}执导"])
        texts[title] = f"《{title}》是{people}的{genre}电影，于{y}年{m}月{d}日上映。"
    return facts, texts


FACTS, TEXTS = films()
HIDDEN = FACTS[:150:4]
WRONG = (FACTS[300][0], "导演", "张三")
KEPT = [WRONG if fact == FACTS[300] else fact for fact in FACTS if fact not in HIDDEN]


@pytest.fixture(scope="module")
def completer(tmp_path_factory):
    return Completer(Facts.from_triples(KEPT).with_texts(TEXTS), NO_ENCODER, ModelFiles(tmp_path_factory.mktemp("m")))


def test_gaps_are_filled_from_the_text_in_the_relations_own_form(completer):
    proposals = completer.propose(Request(), []).proposals
    assert {p.triple for p in proposals} <= set(HIDDEN)
    assert len(proposals) >= 0.9 * len(HIDDEN)
    assert {p.kind for p in proposals} == {"edge", "value"}
    for proposal in proposals:
        assert (proposal.kind == "value") == (proposal.tail not in completer.facts.entity_ids)
        assert proposal.quote in TEXTS[proposal.head]
        assert proposal.relation != "导演" or proposal.tail in proposal.quote


def test_explain_marks_the_span_and_agrees_with_the_proposal(completer):
    proposal = next(p for p in completer.propose(Request(("导演",)), []).proposals if p.kind == "value")
    explanation = completer.explain(proposal.triple)
    (read,) = (item for item in explanation.evidence if item.witness == "reader")
    assert read.quote[slice(*read.span)] == proposal.tail
    assert explanation.confidence == pytest.approx(proposal.confidence, abs=0.01)


def test_predict_reads_the_text_of_a_name_never_seen(completer):
    text = "《新片》是由王小二执导，李四主演的科幻电影，于2021年3月4日上映。"
    found = completer.predict([("新片", relation, None) for relation in ("导演", "上映", "类型")], 1, {"新片": text})
    best = [(p.answers[0].entity, p.answers[0].kind) for p in found]
    assert best == [("王小二", "value"), ("2021-03-04", "value"), ("科幻片", "edge")]
    with pytest.raises(KbcError, match="no question about it"):
        completer.predict([("新片", "导演", None)], 1, {"旧片": text})


def test_audit_lists_a_fact_that_its_own_text_contradicts(completer):
    (suspect,) = completer.audit(5).suspects
    assert (suspect.head, suspect.tail, suspect.instead) == (WRONG[0], WRONG[2], FACTS[300][2])
    assert "执导" in suspect.reason


def test_a_rejected_value_is_not_proposed_again(completer):
    proposal = next(p for p in completer.propose(Request(("导演",)), []).proposals if p.kind == "value")
    again = Completer(replace(completer.facts, rejected_values=[[*proposal.triple]]), NO_ENCODER, completer.saved)
    assert proposal.triple not in [p.triple for p in again.propose(Request(("导演",), min_confidence=0), []).proposals]


def test_a_hidden_value_looks_exactly_like_one_that_was_never_a_node(completer):
    """Or the ranker would learn that a span with a node's id is right."""
    fact = next(fact for fact in KEPT if fact[1] == "导演" and sum(other[2] == fact[2] for other in KEPT) == 1)
    facts, rows = completer.facts, completer.facts.encode([fact])
    others = ["谁" if name == fact[2] else name for name in facts.names]
    renamed = replace(facts, keys=others, names=others)
    found = []
    for own in (facts, renamed):
        ensemble = completer.first.ensemble.with_index(Index(own, facts.triples[~facts.among(facts.triples, rows)]))
        featurised = ensemble.featurise(rows[:, :2], lambda batch: batch)
        found.append((featurised.candidates[best := featurised.quoted.argmax()], featurised.features[best]))
    assert found[0][0] == rows[0, 2] < len(facts.keys) <= found[1][0]
    np.testing.assert_array_equal(found[0][1], found[1][1])


def test_prose_that_is_stored_as_a_fact_is_a_text_and_a_huge_one_is_cut():
    stored = [(title, "简介", text) for title, text in TEXTS.items()] + [("长片", "简介", "长" * 1_000_000)]
    facts = with_prose(Facts.from_triples(KEPT + stored))
    assert {key: text for key, text in zip(facts.keys, facts.texts, strict=True) if text} == TEXTS | {
        "长片": "长" * LONGEST_TEXT
    }
    assert not with_prose(Facts.from_triples(KEPT)).texts


@given(
    st.lists(st.text("松科 aB1，.Ａ\n_𩽾", max_size=14), min_size=1, max_size=5),
    st.lists(st.text("松科aB1", min_size=1, max_size=3), min_size=5, max_size=5),
)
def test_mentions_are_the_spans_that_are_names_and_quotes_are_verbatim(texts, names):
    facts = Facts.from_triples((str(i), "r", str(i)) for i in range(5))
    found = Texts(replace(facts, names=names).with_texts({str(i): text for i, text in enumerate(texts)}))

    def units(text):
        tokens = tokenised([text])
        return [fold(text[begin:end]) for begin, end in zip(tokens.begins, tokens.ends, strict=True)]

    for entity, text in enumerate(texts):
        own, mentions = units(text), found.mentions
        spans = [(i, j) for i in range(len(own)) for j in range(i + 1, len(own) + 1) if own[i:j] in map(units, names)]
        rows = slice(*mentions.starts[entity : entity + 2])
        assert list(zip(mentions.begins[rows], mentions.ends[rows], strict=True)) == spans
        for span in spans:
            quote = found.quote(entity, *span)
            assert quote.text in text
            assert quote.text[slice(*quote.span)] == found.span(entity, *span)


@pytest.mark.parametrize(
    ("values", "span", "value"),
    [
        (["菊科", "豆科", "兰科"], "松", "松科"),
        (["菊科", "豆科", "兰科"], "松科", "松科"),
        (["Kent County", "Lake County", "Polk County"], "Travis", "Travis County"),
        (["2001年3月4日", "1999年12月1日"], "2008-08-09", "2008年8月9日"),
        (["1707-04-15", "1999-12-01"], "September 18, 1783", "1783-09-18"),
        (["1707-04-15", "1999-12-01"], "04/05/2001", "04/05/2001"),
        (["北京", "上海", "杭州"], "松", "松"),
    ],
)
def test_a_new_value_follows_its_relations_habit(values, span, value):
    assert (
        Habit.of(Index(Facts.from_triples((f"x{i}", "r", v) for i, v in enumerate(values))), 0).applied(span) == value
    )


def test_the_encoder_follows_the_script():
    assert encoder.default_encoder(["", "Ångström was a physicist"]) == encoder.FOR_LATIN
    assert encoder.default_encoder(["云南松（Pinus yunnanensis）是松科植物"]) == encoder.FOR_OTHER_SCRIPTS


def test_ntn_on_the_encoder_answers_by_meaning_and_each_text_is_encoded_once(monkeypatch, tmp_path):
    kinds = {
        "animal": "dog cat horse cow sheep goat lion tiger wolf fox bear deer rabbit pig zebra camel",
        "fruit": "apple pear plum peach cherry banana mango lemon lime grape melon fig papaya kiwi guava",
        "instrument": "violin cello flute oboe piano harp guitar trumpet tuba drum banjo viola organ lute sitar",
    }
    words = {
        str(100 * k + i): (word, kind)
        for k, (kind, own) in enumerate(kinds.items())
        for i, word in enumerate(own.split())
    }
    facts = Facts.from_triples((key, "kind", kind) for key, (_, kind) in words.items())
    facts = facts.with_texts({key: word for key, (word, _) in words.items()})
    facts = replace(facts, names=[key if key in kinds else "" for key in facts.keys])
    hidden, index = facts.triples[::4], Index(facts, np.delete(facts.triples, np.s_[::4], axis=0))
    ensemble = Ensemble(index, Settings(model="ntn", epochs=20)).fit()
    scored = ensemble.featurise(questions_of(hidden)[0], lambda batch: batch.scored(batch.features[:, 1]))
    assert ensemble.names == ["NTN on text"]
    assert (scored.candidates[scored.places(scored.scores) == 0] == hidden[:, 2]).mean() > 0.9

    monkeypatch.setenv("KBC_CACHE", str(tmp_path))
    monkeypatch.setattr(encoder, "SAVED_EVERY", 2)
    real, asked = encoder._encoded, []

    def interrupted(texts, *arguments):
        asked.extend(texts)
        if len(asked) == 4:
            raise KeyboardInterrupt
        return real(texts, *arguments)

    monkeypatch.setattr(encoder, "_encoded", interrupted)
    texts = ["a", "bb", "ccc", "dddd", "a"]
    with pytest.raises(KeyboardInterrupt):
        encoder.encode(texts, encoder.FOR_LATIN, None)
    first, again = (encoder.encode(texts, encoder.FOR_LATIN, None) for _ in range(2))
    assert asked == ["a", "bb", "ccc", "dddd", "ccc", "dddd"]
    np.testing.assert_array_equal(first, again)


def test_an_encoder_that_cannot_be_loaded_names_the_ways_out(tmp_path):
    with pytest.raises(KbcError, match=r"HF_ENDPOINT.*--encoder none"):
        encoder.encode(["a text"], str(tmp_path), None)


def test_without_texts_no_witness_reads_any():
    index = Index(Facts.from_triples(KEPT))
    assert not {"reader", "mentions", "text rules", "NTN on text"} & set(Ensemble(index, Settings()).names)
