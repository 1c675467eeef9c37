import random
from dataclasses import replace

import numpy as np
import pytest
from graphs import SAMPLE, taxonomy

from kbc import KbcError, Settings
from kbc.cache.model_files import ModelFiles
from kbc.completion.audit import audit
from kbc.completion.completer import fitted
from kbc.completion.explanations import explain
from kbc.completion.model import Model
from kbc.completion.predictions import predict
from kbc.completion.proposals import propose
from kbc.completion.questions import resolve, unseen_notes
from kbc.confidence.absence import estimate_share
from kbc.confidence.veto import find_veto
from kbc.data.facts import Facts
from kbc.data.index import Index
from kbc.data.schema import Schema

QUICK = Settings(model="ntn", epochs=3)


def proposed(model, precision=0.9, min_confidence=None, standing=()):
    return propose(model, range(len(model.facts.relations)), precision, min_confidence, standing)


def fit(triples, settings=None):
    return Model.fit(Facts.from_triples(triples), settings or Settings())


def stated_and_observed(proposals, truth):
    return np.mean([p.confidence for p in proposals]), np.mean([p.triple in truth for p in proposals])


def test_stated_precision_is_observed(thinned_taxonomy):
    truth, model = thinned_taxonomy
    proposals = proposed(model).proposals
    stated, observed = stated_and_observed(proposals, truth)
    assert len(proposals) > 300
    assert observed >= 0.9
    assert stated == pytest.approx(observed, abs=0.05)
    assert all(p.confidence >= p.threshold >= 0.5 for p in proposals)


def test_a_quick_fit_still_states_its_precision_truly():
    truth, kept = taxonomy(species=2500, kept=0.8)
    proposals = proposed(fit(kept, Settings(quick=True))).proposals
    stated, observed = stated_and_observed(proposals, truth)
    assert len(proposals) > 1000
    assert stated == pytest.approx(observed, abs=0.05)


def test_a_stricter_target_writes_fewer(thinned_taxonomy):
    assert len(proposed(thinned_taxonomy[1], 0.99).proposals) < len(proposed(thinned_taxonomy[1], 0.8).proposals)


def test_each_alternative_counts_what_its_confidence_would_write(thinned_taxonomy):
    model = thinned_taxonomy[1]
    alternatives = proposed(model).alternatives
    assert alternatives[-1].min_confidence == 0
    for alternative in alternatives:
        assert len(proposed(model, min_confidence=alternative.min_confidence).proposals) == alternative.proposals


def test_a_single_valued_slot_never_gets_a_second_value(thinned_taxonomy):
    model = thinned_taxonomy[1]
    slots = [p.triple[:2] for p in proposed(model, min_confidence=0).proposals]
    slots += [fact[:2] for fact in model.facts.decode(model.facts.triples)]
    assert len(slots) == len(set(slots))


def test_proposals_agree_with_facts_with_each_other_and_with_standing_ones(thinned_taxonomy):
    truth, model = thinned_taxonomy
    families = {h: t for h, r, t in truth if r == "科"}
    order_of = {families[h]: t for h, r, t in truth if r == "目"}
    proposals = proposed(model, min_confidence=0).proposals
    values = {fact[:2]: fact[2] for fact in model.facts.decode(model.facts.triples) + [p.triple for p in proposals]}
    assert all(order_of[t] == values.get((h, "目"), order_of[t]) for (h, r), t in values.items() if r == "科")

    head, _, family = next(
        p.triple for p in proposals if p.relation == "科" and any(q.triple[:2] == (p.head, "目") for q in proposals)
    )
    other_order = next(order for order in sorted(order_of.values()) if order != order_of[family])
    again = propose(model, [model.facts.relation_id("科")], 0.9, 0, [(head, "目", other_order)])
    assert (head, "科", family) not in [p.triple for p in again.proposals]


@pytest.mark.xfail(reason="Known limit: the siblings of an absent value look likely. See docs/confidence.md.")
def test_when_values_are_absent_the_nearest_one_is_not_proposed():
    truth, kept = taxonomy(species=900, kept=0.9, families=48)
    gone = set(sorted({t for _, r, t in truth if r == "科"})[::3])
    model = fit([fact for fact in kept if fact[2] not in gone])
    relation = model.facts.relation_id("科")
    proposals = propose(model, [relation], 0.9, None).proposals
    assert len(proposals) > 30
    assert stated_and_observed(proposals, truth)[1] >= 0.85


def test_the_share_of_absent_answers_is_recovered():
    rng = np.random.default_rng(0)
    evidence = np.concatenate([rng.normal(0, 1, 1400), rng.normal(2, 1, 600)])
    assert estimate_share(np.exp(2 * evidence - 2)) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("missing", [0, 0.25])
def test_lists_are_extended_only_when_the_graph_has_omissions(missing):
    rng = random.Random(0)
    sets = [[f"item {k} {i}" for i in range(5)] for k in range(20)]
    truth = {
        (f"box {n}", "holds", item) for n in range(600) for item in [*rng.choice(sets), f"extra {rng.randrange(30)}"]
    }
    proposals = proposed(fit([fact for fact in sorted(truth) if rng.random() >= missing]), precision=0.85).proposals
    if missing:
        stated, observed = stated_and_observed(proposals, truth)
        assert len(proposals) > 300
        assert observed >= stated - 0.05
    else:
        assert proposals == []


def test_a_relation_is_vetoed_where_it_does_not_apply_but_not_for_being_rare():
    rare = [(h, "分布", "中国") for h, r, t in SAMPLE if r == "界"][::40]
    index = Index(Facts.from_triples([*SAMPLE, *rare, ("鸮形目", "界", "动物界"), ("虚构目", "纲", "鸟纲")]))

    def veto(entity, relation):
        return find_veto(index, Schema(index), index.facts.relation_id(relation)).reason(index.facts.entity_ids[entity])

    assert all(
        veto(*pair)
        for pair in [("鸮形目", "科"), ("虚构目", "科"), ("虚构目", "目"), ("麻婆豆腐", "门"), ("动物界", "门")]
    )
    assert not any(veto(*pair) for pair in [("鸮形目", "门"), ("荔枝异形小卷蛾", "门"), ("荔枝异形小卷蛾", "分布")])


def test_spellings_of_one_value_pool_their_confidence():
    rng = random.Random(0)
    mixed = [(h, r, t[:-1] if t == "被子植物门" and rng.random() < 0.35 else t) for h, r, t in SAMPLE]
    model = fit(mixed)
    assert [[model.facts.keys[i] for i in row[1:]] for row in model.schema.aliases.rows] == [["被子植物", "被子植物门"]]
    proposals = propose(model, [model.facts.relation_id("门")], 0.9, None).proposals
    assert "被子植物" not in {p.tail for p in proposals}
    assert np.median([p.confidence for p in proposals if p.tail == "被子植物门"]) > 0.9


def test_150_facts_get_their_obvious_proposals():
    truth, kept = taxonomy(species=58, kept=0.86, families=6)
    proposals = proposed(fit(kept)).proposals
    assert len(kept) <= 155
    obvious = {fact for fact in truth - set(kept) if fact[1] == "门" and any(h == fact[0] for h, _, _ in kept)}
    assert len(obvious) >= 5
    assert obvious <= {p.triple for p in proposals}
    assert stated_and_observed(proposals, truth)[1] >= 0.85


def test_rejections_are_not_repeated_and_lower_confidence(thinned_taxonomy):
    model = thinned_taxonomy[1]
    before = [p for p in proposed(model).proposals if p.relation == "科"]
    rejected = [p.triple for p in before[::2]]
    after = proposed(model.refreshed(replace(model.facts, rejected=model.facts.encode(rejected))), min_confidence=0)
    confidence = {p.triple: p.confidence for p in after.proposals}
    assert not confidence.keys() & set(rejected)
    assert np.mean([p.confidence - confidence.get(p.triple, 0) for p in before[1::2]]) > 0.03


def test_predict_answers_tails_heads_triples_and_strangers(sample_model):
    questions = [
        ("从未见过松", "门", None),
        (None, "门", "节肢动物门"),
        ("荔枝巢蛾", "门", "节肢动物门"),
        ("荔枝巢蛾", "门", None),
    ]
    stranger, heads, stored, filled = predict(sample_model, questions, 5)
    assert stranger.answers[0].entity == "裸子植物门"
    assert heads.answers[0].confidence > 0.9
    assert not {(answer.entity, "门", "节肢动物门") for answer in heads.answers} & set(SAMPLE)
    assert [answer.entity for answer in stored.answers] == ["节肢动物门"]
    assert stored.answers[0].confidence == pytest.approx(explain(sample_model, questions[2]).confidence, abs=1e-3)
    assert "stored" in stored.note
    assert filled.answers[0].confidence < 0.05
    for prediction in (stranger, heads, filled):
        confidences = [answer.confidence for answer in prediction.answers]
        assert confidences == sorted(confidences, reverse=True)


def test_a_misspelt_name_is_pointed_out_at_either_end(sample_model):
    questions = [("七星飘虫", "门", None), ("七星瓢虫", "目", "鞘翅木"), ("七星瓢虫", "目", None)]
    head, tail, known = unseen_notes(sample_model.facts, questions)
    assert (head.split()[-1], tail.split()[-1], known) == ("七星瓢虫", "鞘翅目", None)


def test_a_name_that_two_entities_share_needs_a_key():
    facts = Facts.from_triples([("1", "r", "2"), ("3", "r", "2")], {"1": "bank", "3": "bank", "2": "river"})
    assert resolve(facts, [(None, "r", "river")]) == [(None, "r", "2")]
    with pytest.raises(KbcError, match="keys: 1, 3"):
        resolve(facts, [("bank", "r", None)])


def test_audit_finds_planted_errors():
    facts, rng = taxonomy(species=500)[1], random.Random(0)
    orders = sorted({t for _, r, t in facts if r == "目"})
    planted = {
        fact: rng.choice([o for o in orders if o != fact[2]])
        for fact in rng.sample([f for f in facts if f[1] == "目"], 10)
    }
    suspects = audit(fit([(*fact[:2], planted.get(fact, fact[2])) for fact in facts]), 10).suspects
    assert sum((s.head, s.relation, s.instead) in planted for s in suspects) >= 8


def test_a_saved_model_is_reused_refreshed_or_rebuilt(tmp_path):
    triples = taxonomy(species=200, kept=0.8)[1]
    facts, saved = Facts.from_triples(triples), ModelFiles(tmp_path)
    questions = [(triples[0][0], "科", None), ("新" + triples[9][0], "目", None)]
    model, how = fitted(facts, Settings(), saved)
    again, how_again = fitted(Facts.from_triples(reversed(triples)), Settings(), saved)
    assert (how, how_again) == ("fitted", "reused")
    assert predict(again, questions, 3) == predict(model, questions, 3)

    (file,) = tmp_path.iterdir()
    content = bytearray(file.read_bytes())
    for position in random.Random(0).sample(range(len(content)), 20):
        file.write_bytes(content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :])
        assert saved.load(Settings(), 0) is None
    rebuilt, how = fitted(facts, Settings(), saved)
    assert how == "fitted"
    assert predict(rebuilt, questions, 3) == predict(model, questions, 3)

    family = next(t for _, r, t in triples if r == "科")
    order = next(t for h, r, t in triples if r == "目" and (h, "科", family) in triples)
    refreshed, how = fitted(Facts.from_triples([*triples, ("新种", "科", family)]), Settings(), saved)
    assert how == "refreshed"
    assert predict(refreshed, [("新种", "目", None)], 1)[0].answers[0].entity == order
    assert fitted(Facts.from_triples(triples[::2]), Settings(), saved)[1] == "fitted"
    assert fitted(facts, QUICK, saved)[1] == "fitted"


def test_a_placeholder_is_never_proposed():
    _, kept = taxonomy(species=200, kept=0.8, families=6)
    model = fit([(head, relation, "无" if relation == "门" else tail) for head, relation, tail in kept])
    proposed = propose(model, range(3), 0.9, 0.0)
    assert {proposal.relation for proposal in proposed.proposals + proposed.guesses} == {"目", "科"}


@pytest.mark.parametrize("selective", [False, True])
def test_a_rare_relation_applies_to_all_only_if_it_was_filled_in_at_random(selective):
    rng, triples = random.Random(0), []
    for i in range(600):
        genre = rng.randrange(12)
        triples += [(f"singer {i}", "genre", f"genre {genre}"), (f"singer {i}", "born", f"town {rng.randrange(9)}")]
        triples += [(f"singer {i}", "likes", f"song {genre // 2} {rng.randrange(8)}") for _ in range(3)]
        if rng.random() < (0.45 * (genre < 2) if selective else 0.08):
            triples.append((f"singer {i}", "award", "medal"))
    index = Index(Facts.from_triples(triples))
    veto = find_veto(index, Schema(index), index.facts.relation_id("award"))
    reach = (veto.cause[index.holders(index.facts.relation_id("born"))] < 0).mean() * veto.applies
    assert reach < 0.2 if selective else reach == 1
