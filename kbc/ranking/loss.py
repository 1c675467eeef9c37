"""The ranker's loss: a softmax over each question's candidates and "none of these", whose score is 0."""

from typing import NamedTuple

import numpy as np

from kbc.data.facts import Array
from kbc.runtime.kernels import kernel

HEAVIEST = 4  # a question counts for at most this many hidden answers


class Labels(NamedTuple):
    right: Array  # for each row
    hidden: Array  # for each question: how many true answers it has, among its candidates or not


@kernel
def softmax_gradient(scores: Array, sizes: Array, right: Array, hidden: Array) -> Array:
    """Each true answer competes with the wrong candidates and "none", but not with other true answers.

    For a true answer that is no candidate, "none" is right.
    """
    gradient = np.zeros(len(scores), np.float32)
    odds, stop = np.exp(np.minimum(scores.astype(np.float64), 50.0)), 0
    for q, size in enumerate(sizes):
        start, stop = stop, stop + size
        weight, rivals, unlisted = min(1.0, HEAVIEST / hidden[q]), 1.0, hidden[q]
        for i in range(start, stop):
            rivals += 0 if right[i] else odds[i]
            unlisted -= right[i]
        pressure = unlisted / rivals
        for i in range(start, stop):
            if right[i]:
                gradient[i] = -weight * rivals / (odds[i] + rivals)
                pressure += 1 / (odds[i] + rivals)
        for i in range(start, stop):
            if not right[i]:
                gradient[i] = weight * odds[i] * pressure
    return gradient
