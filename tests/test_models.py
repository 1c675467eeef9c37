import random

import numpy as np
import pytest
import torch
from graphs import taxonomy
from hypothesis import given
from hypothesis import strategies as st

from kbc import KbcError, KnowledgeBase, Settings
from kbc.data.facts import Facts
from kbc.data.index import Index
from kbc.data.tokens import characters, tokeniser
from kbc.loaders.vectors import read_vectors
from kbc.models import ntn
from kbc.models.complex import ComplEx, _CubedModuli
from kbc.models.devices import choose_device
from kbc.models.embedding import Embedding
from kbc.models.layers import EntityVectors, bags

MODELS = ["ntn", "single-layer", "rescal", "complex"]


def entity_vectors(dimension):
    return EntityVectors(bags([["a"], ["b"]], "ab"), torch.randn(2, dimension))


@given(st.integers(0, 1000), st.sampled_from([torch.tanh, torch.sigmoid]))
def test_ntn_scores_as_equation_1(seed, f):
    torch.manual_seed(seed)
    d, k = 4, ntn.SLICES
    model = ntn.NeuralTensorNetwork(entity_vectors(d), 2, f)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter)
    T = model.bilinear.weight[1].view(d, k, d)
    W = torch.cat(list(model.linear.weight[1].view(2, k, d)), dim=1)
    b, U = model.bias.weight[1], model.output.weight[1]
    e1, e2 = torch.randn(2, d)
    expected = U @ f(torch.stack([e1 @ T[:, i] @ e2 for i in range(k)]) + W @ torch.cat([e1, e2]) + b)
    assert model.score(e1[None], torch.tensor([1]), e2[None]).item() == pytest.approx(expected.item(), abs=1e-4)


def test_complex_scores_and_regularises_as_complex_numbers_do():
    model = ComplEx(entity_vectors(6), 2)
    torch.nn.init.normal_(model.relations.weight)
    subject, answer = torch.randn(2, 1, 6)
    s, r, a = (torch.complex(*x.chunk(2, dim=1)) for x in (subject, model.relations.weight[1:], answer))
    assert model.score(subject, torch.tensor([1]), answer).item() == pytest.approx(
        (s * r * a.conj()).sum().real.item(), abs=1e-5
    )
    assert _CubedModuli.apply(subject).item() == pytest.approx((s.abs() ** 3).sum().item(), rel=1e-5)
    assert torch.autograd.gradcheck(_CubedModuli.apply, torch.randn(3, 6, dtype=torch.float64, requires_grad=True))


def test_an_entity_vector_is_the_mean_of_its_known_units():
    table = torch.randn(3, 5)
    vectors = EntityVectors(bags(["荔枝蛾", "蛾蛾枝", "新蛾", "新"], "荔枝蛾"), table)(torch.arange(4))
    torch.testing.assert_close(
        vectors, torch.stack([table.mean(0), (2 * table[2] + table[1]) / 3, table[2], torch.zeros(5)])
    )


@pytest.mark.parametrize(
    ("name", "units"),
    [
        ("维生素B-12", "维 生 素 b 12"),
        ("玛丽·居里", "玛 丽 居 里"),
        ("Panthera_uncia", "panthera uncia"),
        ("𩽾Ｃ", "𩽾 c"),
    ],
)
def test_mixed_names_split_into_characters_and_words(name, units):
    assert characters(name) == units.split()


def test_a_user_dictionary_guides_segmentation(tmp_path):
    (tmp_path / "words.txt").write_text("异形小卷蛾\n", encoding="utf-8")
    assert "异形小卷蛾" not in tokeniser("word")("荔枝异形小卷蛾")
    assert tokeniser("word", tmp_path / "words.txt")("荔枝异形小卷蛾B12") == ["荔枝", "异形小卷蛾", "b", "12"]


@pytest.mark.parametrize(
    "settings",
    [
        *(Settings(model=model) for model in MODELS),
        Settings(model="ntn", optimiser="lbfgs"),
        Settings(model="ntn", activation="sigmoid", unit="entity"),
    ],
    ids=lambda s: f"{s.model}-{s.optimiser}-{s.activation}",
)
def test_every_model_learns_its_facts_and_survives_storage(settings):
    index = Index(Facts.from_triples(taxonomy(species=300, families=6)[1]))
    tokens = index.names.tokens(Settings(unit="entity") if settings.model == "complex" else settings)
    trained = Embedding(settings, tokens, index.relations)
    trained.fit(index.edges, epochs=40, dimension=24)
    scorer = Embedding(settings, tokens, index.relations, trained.vocabulary, trained.weights).scorer
    relation = index.facts.relation_id("科")
    subjects, answers = index.pairs(relation)
    values = np.unique(answers)
    with torch.no_grad():
        own = scorer.entities(scorer.tensor(subjects))
        others = scorer.entities(scorer.tensor(values))
        r = scorer.tensor([relation])
        shared = scorer.score(own, r, others)
        torch.testing.assert_close(shared, scorer.score(own, r, others.expand(len(own), -1, -1)), atol=1e-4, rtol=1e-4)
    if settings.model == "single-layer":  # adds subject and answer, so it mostly learns what can be an answer
        assert shared.min(1).values.gt(scorer.score(own, r, own).mean(1)).all()
    else:
        assert (values[shared.argmax(1).cpu()] == answers).mean() > 0.7


def test_an_unusable_device_is_named():
    with pytest.raises(KbcError, match="abacus"):
        choose_device("abacus")


def test_pretraining_brings_words_of_like_contexts_together(tmp_path):
    rng = random.Random(0)
    topics = [("猫狗狼熊", "跑跳吼咬"), ("桃李杏梨", "甜酸脆熟")]
    lines = ["".join(rng.choice(a) + "很" + rng.choice(b) for _ in range(4)) for a, b in topics * 600]
    (tmp_path / "corpus.txt").write_text("\n".join(lines), encoding="utf-8")
    assert KnowledgeBase.vectors(tmp_path / "corpus.txt", output=tmp_path / "v.vec", dimension=16) == 17
    vectors = {
        w: v / np.linalg.norm(v) for w, v in read_vectors(tmp_path / "v.vec", set("猫狗狼熊桃李杏梨"))[1].items()
    }
    assert min(vectors["猫"] @ vectors[w] for w in "狗狼熊") > max(vectors["猫"] @ vectors[w] for w in "桃李杏梨")
    with pytest.raises(KbcError, match="exists"):
        KnowledgeBase.vectors(tmp_path / "corpus.txt", output=tmp_path / "v.vec")
