"""What the benchmarks share. Each takes its data as a folder, and prints a Markdown table."""

from pathlib import Path

from kbc.evaluation.splits import Split
from kbc.loaders.benchmark import read_benchmark


def split_of(folder):
    return Split.of_benchmark(read_benchmark(Path(folder)))


def header(*cells):
    row(*cells)
    print("|" + "-|" * len(cells))


def row(*cells):
    print("| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)
