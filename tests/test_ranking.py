"""The ranker's parts against their definitions."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from kbc.confidence import curves
from kbc.ranking.loss import HEAVIEST, Labels, softmax_gradient
from kbc.ranking.network import Inputs, Network, Schedule
from kbc.ranking.scaling import Scaler

seeds = st.integers(0, 10_000)


@given(seeds)
def test_the_gradient_is_that_of_the_softmax_loss(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 7, 4)
    scores, right = torch.tensor(3 * rng.normal(size=sizes.sum()), requires_grad=True), rng.random(sizes.sum()) < 0.4
    loss, hidden = 0, []
    for own, its_right in zip(scores.split(sizes.tolist()), np.split(right, sizes.cumsum()), strict=False):
        hidden.append(max(1, its_right.sum() + rng.integers(3)))
        rivals = 1 + own[~its_right].exp().sum()
        listed = -(own[its_right].exp() / (own[its_right].exp() + rivals)).log().sum()
        loss += min(1, HEAVIEST / hidden[-1]) * (listed + (hidden[-1] - its_right.sum()) * rivals.log())
    loss.backward()
    found = softmax_gradient(scores.detach().numpy(), sizes, right, np.array(hidden))
    np.testing.assert_allclose(found, scores.grad, atol=1e-5)


@given(st.lists(st.floats(-6e4, 6e4, width=32), min_size=1, max_size=30))
def test_scaling_keeps_the_order(values):
    column = np.sort(np.array(values, np.float32))[:, None]
    scaled = Scaler.fit(column)(column)[:, 0]
    assert np.isfinite(scaled).all()
    assert (np.diff(scaled) >= 0).all()


def test_a_network_learns_which_feature_each_relation_trusts_and_says_so():
    rng = np.random.default_rng(0)
    rows, relations = rng.normal(size=(400, 5, 2)).astype(np.float32), rng.integers(2, size=400)
    best = rows[np.arange(400), :, relations].argmax(axis=1)
    inputs = Inputs(rows.reshape(-1, 2), np.zeros(2000, "f"), np.ones((400, 1), "f"), relations, np.full(400, 5))
    labels = Labels((np.arange(5) == best[:, None]).ravel(), np.ones(400, int))
    network = Network.fit(inputs, labels, Schedule((16, 8), 200, 32, 0.02, 0.01, 0), 2, seed=0)
    scores = network.score(inputs)
    assert (scores.reshape(400, 5).argmax(axis=1) == best).mean() > 0.9
    average = network.score(inputs._replace(rows=np.zeros_like(inputs.rows)))
    np.testing.assert_allclose(network.attributions(inputs).sum(axis=1), scores - average, atol=0.05)


@pytest.mark.parametrize("hiding_rate", [None, 0.05])
def test_a_curves_gradient_is_that_of_its_loss(hiding_rate):
    rng = np.random.default_rng(0)
    width = curves.RISING + 2
    data = rng.normal(size=(50, width)), rng.integers(2, size=50), rng.random(50) < 0.3, rng.random(50), hiding_rate

    def loss(flat):
        return curves._loss(curves.Curve(flat[:width], flat[width:].reshape(2, 3)), *data)

    point = 0.3 * rng.normal(size=width + 6)
    _, shared, own = loss(point)
    np.testing.assert_allclose(np.append(shared, own), approx_fprime(point, lambda x: loss(x)[0]), atol=1e-4)


def test_a_curve_recovers_each_relations_chances():
    rng = np.random.default_rng(0)
    inputs, relations = np.zeros((20_000, curves.RISING + 1)), rng.integers(2, size=20_000)
    inputs[:, 0], inputs[:, -1] = 2 * rng.normal(size=20_000), 1
    chance = 1 / (1 + np.exp(-0.5 * inputs[:, 0] - np.where(relations, 1, -1)))
    curve = curves.fit_curve(inputs, relations, rng.random(20_000) < chance, np.ones(20_000), 2)
    np.testing.assert_allclose(1 / (1 + np.exp(-curve.logits(inputs, relations))), chance, atol=0.03)
