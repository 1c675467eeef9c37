"""From gaps to candidates, confidences and proposals."""

# LightGBM needs an OpenMP runtime, which a bare machine lacks. Loading torch first provides its own.
import torch  # noqa: F401
