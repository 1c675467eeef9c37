"""Accuracy by relation, like the NTN paper's figures 3 and 4, and the reliability and precision-yield curves."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kbc.evaluation.report import Evaluation
from kbc.runtime import storage

MOST_RELATIONS = 40
# Labels stay text, which the viewer draws in its own fonts, and a $ in a name starts no formula.
_STYLE: dict[Any, object] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plot(evaluation: Evaluation, path: Path) -> None:
    height = 1.2 + 0.35 * min(len(evaluation.relations), MOST_RELATIONS)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(9, height + 3.5), layout="constrained")
        axes = figure.subplot_mosaic("AA;BC", height_ratios=[height, 3.5])
        _accuracy(axes["A"], evaluation)
        _curves(axes["B"], axes["C"], evaluation)
        with storage.replacing(path, private=False) as file:
            figure.savefig(file, format="svg")


def _accuracy(axes: Axes, evaluation: Evaluation) -> None:
    relations = evaluation.relations[:MOST_RELATIONS]
    rows = np.arange(len(relations))
    axes.barh(rows - 0.2, [r.accuracy or 0 for r in relations], 0.4, label="usual wrong triples")
    axes.barh(
        rows + 0.2, [r.same_relation_accuracy or 0 for r in relations], 0.4, label="wrong values of the same relation"
    )
    names = ["".join(filter(str.isprintable, r.relation[-40:])) for r in relations]
    axes.set_yticks(rows, [f"{name} ({r.test_facts})" for name, r in zip(names, relations, strict=True)])
    axes.set(
        xlim=(0, 1), ylim=(len(rows) - 0.4, -0.6), xlabel=f"accuracy of {evaluation.model} (test facts in brackets)"
    )
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)


def _curves(reliability: Axes, precision_yield: Axes, evaluation: Evaluation) -> None:
    points = evaluation.reliability
    reliability.plot([0, 1], [0, 1], ":", color="grey")
    reliability.plot([p.confidence for p in points], [p.precision for p in points], "o-")
    reliability.set(title="Reliability", xlabel="stated confidence", ylabel="share right")
    points = evaluation.precision_yield
    precision_yield.plot([p.answers for p in points], [p.precision for p in points], ".-")
    precision_yield.set(
        title="Precision and yield", xlabel="empty slots answered", ylabel="share right", ylim=(0, 1.02)
    )
