"""Large graphs, with the limits lowered."""

from dataclasses import replace

import numpy as np
import pytest
from graphs import small_graphs, taxonomy
from hypothesis import given

from kbc import Settings
from kbc.cache.model_files import ModelFiles
from kbc.completion import shards
from kbc.completion.completer import Completer
from kbc.completion.model import Model
from kbc.completion.proposals import propose
from kbc.data import index
from kbc.data.facts import Facts
from kbc.settings import Request


def limit(monkeypatch, facts):
    monkeypatch.setattr(shards, "LARGEST_WHOLE", facts)
    monkeypatch.setattr(shards, "OWNED", facts)


@given(small_graphs)
def test_each_fact_is_owned_by_one_shard(monkeypatch, triples):
    limit(monkeypatch, 8)
    cut, owned = shards.Shards(Facts.from_triples(triples)), []
    for number in range(cut.count):
        shard = cut.shard(number)
        own = shard.decode(shard.triples[~np.isin(shard.triples[:, 0], shard.foreign)])
        assert {cut.owner(head) for head, _, _ in own} <= {number}
        assert set(shard.decode(shard.triples)) <= set(triples)
        owned += own
    assert sorted(owned) == sorted(set(triples))


def test_a_graph_in_shards_is_completed_with_true_confidences(monkeypatch, tmp_path):
    truth, kept = taxonomy(species=1500, kept=0.8)
    limit(monkeypatch, 1300)
    monkeypatch.setattr(index, "LARGE", 100)
    facts = Facts.from_triples(kept)
    completer = Completer(facts, Settings(), ModelFiles(tmp_path))
    proposals = completer.propose(Request(("目",)), []).proposals
    right = np.mean([p.triple in truth for p in proposals])
    assert completer.shards.count == len({completer.shards.owner(p.head) for p in proposals}) == 3
    assert len({p.head for p in proposals}) == len(proposals) > 200
    assert right >= 0.9
    assert np.mean([p.confidence for p in proposals]) == pytest.approx(right, abs=0.05)

    later = next(p for p in proposals if completer.shards.owner(p.head))
    again = Completer(replace(facts), Settings(), ModelFiles(tmp_path))
    tails, heads = again.predict([(later.head, "目", None), (None, "目", later.tail)], 5)
    assert again.train(refit=False)[0] == "reused"
    assert (tails.answers[0].entity, len({answer.entity for answer in heads.answers})) == (later.tail, 5)
    assert again.explain(later.triple).confidence == pytest.approx(later.confidence, abs=0.002)


def test_small_relations_past_the_limit_are_skipped_unless_named(monkeypatch):
    monkeypatch.setattr(index, "MOST_STUDIED", 3)
    monkeypatch.setattr("kbc.confidence.thresholds.ALWAYS_TRIED", 2)
    _, kept = taxonomy(species=200, kept=0.8, families=6)
    model = Model.fit(Facts.from_triples(kept + [(kept[i][0], f"rare {i}", "x") for i in range(20)]), Settings())
    assert {outcome.relation for outcome in propose(model, None, 0.9, None).relations} == {"门", "目", "科"}
    assert propose(model, [model.facts.relation_id("rare 3")], 0.9, None).relations[0].relation == "rare 3"
