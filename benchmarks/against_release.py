"""This kbc beside an earlier one, through the command line: against_release.py ITS_PYTHON GAPS_FOLDER [PART]...

Both are warmed up first, so that neither compiles its loops or starts a server while it is timed.
"""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import click
from common import header, private_base, row
from meters import command

from kbc.cache import background
from kbc.loaders.triples import Reading

PARTS = ("relation", "audit", "all", "demo", "busy")
BUSY = 3  # processes on each core


def forget_models(base):
    background.stop()
    shutil.rmtree(base.home / "models", ignore_errors=True)


def one_relation(base, python):
    forget_models(base)
    steps = {
        "first `propose --relation 门`": ["propose", "-r", "门"],
        "`propose` with another target": ["propose", "-r", "门", "--precision", 0.92],
        "first `predict`": ["predict", "云南松", "门"],
        "`predict` again": ["predict", "油松", "目"],
        "`explain`": ["explain", "云南松", "门", "裸子植物门"],
        "`status`": ["status"],
    }
    return {name: command(base, *words, python=python) for name, words in steps.items()}


def audit(base, python):
    command(base, "train", python=python)
    return {"`audit`, once fitted": command(base, "audit", python=python)}


def all_relations(base, python):
    while base.proposals():
        base.undo()
    forget_models(base)
    return {"first `propose` for all relations": command(base, "propose", python=python)}


def demo(base, python):
    """Its own server's start is timed too."""
    background.stop()
    try:
        return {"`demo`": command(base, "demo", python=python)}
    finally:
        command(base, "--demo", "server", "stop", python=python)
        shutil.rmtree(base.home / "demo")


def compare(before, now):
    for name, old in before.items():
        new = now[name]
        cells = (old.seconds, new.seconds, old.seconds / new.seconds, old.gigabytes, new.gigabytes)
        row(name, *(f"{cell:.1f}" for cell in cells))


def quality(folder, *results):
    key = set(Reading().triples(folder / "answers.tsv"))
    answered = {fact[:2] for fact in key}
    header("relation", "earlier: right of checked", "now")
    for relation in sorted({relation for _, relation in answered}):
        triples = [[(p["head"], p["relation"], p["tail"]) for p in result["proposals"]] for result in results]
        checked = [[fact in key for fact in own if fact[1] == relation and fact[:2] in answered] for own in triples]
        row(relation, *(f"{sum(own)} of {len(own)}" for own in checked))


def when_busy(base):
    header("first `propose --relation 门`", "seconds", "CPU seconds")
    for name, others in (("alone", 0), (f"beside {BUSY} busy processes a core", BUSY * os.process_cpu_count())):
        forget_models(base)
        with ExitStack() as stack:
            for _ in range(others):
                process = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
                stack.callback(process.kill)
            run = command(base, "propose", "-r", "门", "--dry-run")
        row(name, round(run.seconds), round(run.cpu_seconds))


@click.command()
@click.argument("python")
@click.argument("folder", type=Path)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
def main(python, folder, parts):
    parts, pythons = parts or PARTS, (python, sys.executable)
    with private_base() as base:
        base.import_files(folder / "infobox.tsv")
        for own in pythons:
            command(base, "propose", "-r", "界", "--quick", "--dry-run", python=own)
        header("command", "earlier s", "now s", "ratio", "earlier GB", "now GB")
        for part, work in (("relation", one_relation), ("audit", audit), ("demo", demo), ("all", all_relations)):
            if part in parts:
                compare(*(runs := [work(base, own) for own in pythons]))
        if "all" in parts:
            quality(folder, *(run.result for own in runs for run in own.values()))
        if "busy" in parts:
            when_busy(base)


if __name__ == "__main__":
    main()
