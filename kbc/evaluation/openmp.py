"""LightGBM, loaded so that it can share a process with torch. Both use OpenMP."""

import sys

import torch  # noqa: F401  On Linux, its OpenMP also serves LightGBM, which brings none.

from kbc.errors import KbcError

try:
    import lightgbm
except OSError as error:
    raise KbcError(f"LightGBM cannot be loaded. On macOS, run `brew install libomp`. The cause: {error}") from error

__all__ = ["lightgbm"]

if sys.platform == "darwin":
    # There each has its own OpenMP, and LightGBM's threads crash in torch's (PyTorch issue 191933).
    lightgbm.basic._LIB.LGBM_SetMaxThreads(1)  # type: ignore[attr-defined]
