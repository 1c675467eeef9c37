"""What the benchmarks share. Each takes its data as a folder, and prints a Markdown table."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from kbc import KnowledgeBase
from kbc.cache import background
from kbc.evaluation.splits import Split
from kbc.loaders.benchmark import read_benchmark


def split_of(folder):
    return Split.of_benchmark(read_benchmark(Path(folder)))


def header(*cells):
    row(*cells)
    print("|" + "-|" * len(cells))


def row(*cells):
    print("| " + " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells) + " |", flush=True)


def timed(label, work):
    started = time.perf_counter()
    result = work()
    print(f"{label}: {time.perf_counter() - started:.1f} s", flush=True)
    return result


@contextmanager
def private_base():
    """An empty graph on a server of its own, whatever NEO4J_URI says."""
    with tempfile.TemporaryDirectory() as home, KnowledgeBase(home=home) as base:
        base.private = True
        try:
            base.server.start()
            yield base
        finally:
            background.stop()
            base.server.stop()
