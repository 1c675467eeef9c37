"""Features range from counts in the thousands to tiny probabilities. A network needs them all on one scale."""

from dataclasses import dataclass

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.runtime.kernels import kernel, quick_log2

SAMPLED = 20_000  # rows from which the scales are estimated
FARTHEST = 8  # standard deviations


@dataclass(frozen=True)
class Scaler:
    """A signed logarithm, sign(x) log(1 + |x| / unit), and then standardisation."""

    unit: Array
    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, values: Array) -> Scaler:
        sample = values[:: 1 + len(values) // SAMPLED].astype(np.float32)
        typical = np.array([np.median(np.abs(x[x != 0])) if x.any() else 1 for x in sample.T]).clip(min=1e-4)
        # Scores, which have both signs, stay nearly linear. Counts and shares are told apart near zero.
        unit = (typical * np.where((sample < 0).mean(axis=0) > 0.01, 3, 0.5)).astype(np.float32)
        logs = _scaled(sample, unit, np.zeros_like(unit), np.ones_like(unit), np.inf)
        # The second term keeps a feature that is nearly always zero from exploding when it is not.
        return cls(unit, logs.mean(axis=0), logs.std(axis=0) + 0.03 * np.abs(logs).max(axis=0) + 1e-3)

    def __call__(self, values: Array) -> Array:
        """From [..., F] to the same shape."""
        # torch converts half precision many times faster than NumPy.
        rows = torch.from_numpy(values).float().numpy().reshape(-1, len(self.unit))
        return _scaled(np.ascontiguousarray(rows), self.unit, self.mean, self.deviation, float(FARTHEST)).reshape(
            values.shape
        )


@kernel
def _scaled(rows: Array, unit: Array, mean: Array, deviation: Array, limit: float) -> Array:
    scaled, one, bound = np.empty_like(rows), np.float32(1), np.float32(limit)
    for i in range(len(rows)):
        for j in range(len(unit)):
            log = np.copysign(quick_log2(one + abs(rows[i, j]) / unit[j]), rows[i, j])
            scaled[i, j] = min(max((log - mean[j]) / deviation[j], -bound), bound)
    return scaled
