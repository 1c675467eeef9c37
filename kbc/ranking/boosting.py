"""Fit LightGBM to a softmax over each question's candidates and "none of these"."""

from dataclasses import dataclass

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.ranking.openmp import lightgbm
from kbc.runtime.kernels import kernel

HEAVIEST = 4  # a question counts for at most this many hidden answers


@dataclass
class Examples:
    rows: Array  # the last column is the relation, a category
    prior: Array
    sizes: Array
    right: Array
    hidden: Array  # how many true answers each question has, listed or not

    def loss(self, scores: Array) -> tuple[float, Array, Array]:
        return _softmax_loss(scores, self.sizes, self.right, self.hidden)


def boost(train: Examples, check: Examples | None, options: dict[str, float], trees: int) -> lightgbm.Booster:
    fixed = {
        "objective": lambda scores, _: train.loss(scores)[1:],
        "metric": "none",
        "max_bin": 63,
        "min_data_in_leaf": 10,
        "min_sum_hessian_in_leaf": 1.0,
        "lambda_l2": 10.0,
        "max_delta_step": 3.0,
        "cat_smooth": 50,
        "cat_l2": 50,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": threads_for(train.rows),
        "verbose": -1,
    }
    relation = [train.rows.shape[1] - 1]
    data = lightgbm.Dataset(train.rows, train.right, init_score=train.prior, categorical_feature=relation)
    if check is None or not len(check.rows):
        return lightgbm.train(fixed | options, data, trees)
    held_out = data.create_valid(check.rows, check.right, init_score=check.prior)
    return lightgbm.train(
        fixed | options,
        data,
        trees,
        valid_sets=[held_out],
        feval=lambda scores, _: ("loss", check.loss(scores)[0], False),
        callbacks=[lightgbm.early_stopping(10, verbose=False)],
    )


def threads_for(rows: Array) -> int:
    """On few rows, threads spend more time waiting for each other than they save."""
    return torch.get_num_threads() if len(rows) > 30_000 else 1


@kernel
def _softmax_loss(scores: Array, sizes: Array, right: Array, hidden: Array) -> tuple[float, Array, Array]:
    """Each true answer competes with the wrong candidates and "none", but not with other true answers."""
    loss = 0.0
    gradient = np.zeros(len(scores), np.float32)
    hessian = np.zeros(len(scores), np.float32)
    odds, stop = np.exp(scores), 0
    for q, size in enumerate(sizes):
        start, stop = stop, stop + size
        weight, rivals, unlisted = min(1.0, HEAVIEST / hidden[q]), 1.0, hidden[q]
        for i in range(start, stop):
            rivals += 0 if right[i] else odds[i]
            unlisted -= right[i]
        loss += weight * unlisted * np.log(rivals)
        first, second = unlisted / rivals, unlisted / rivals**2
        for i in range(start, stop):
            if right[i]:
                share = odds[i] / (odds[i] + rivals)
                loss -= weight * np.log(share)
                gradient[i] = weight * (share - 1)
                hessian[i] = weight * share * (1 - share)
                first += 1 / (odds[i] + rivals)
                second += 1 / (odds[i] + rivals) ** 2
        for i in range(start, stop):
            if not right[i]:
                gradient[i] = weight * odds[i] * first
                hessian[i] = weight * max(odds[i] * first - odds[i] ** 2 * second, 1e-9)
    return loss, gradient, hessian
