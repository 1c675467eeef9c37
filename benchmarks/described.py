"""`kbc import --texts` and `kbc propose` against an answer key: described.py FOLDER... [model options]

A folder holds facts.tsv (or infobox.tsv), texts.tsv and answers.tsv. A proposal is checked when the key has its slot,
and is right when it matches exactly. The key scores the result and is used for nothing else.
"""

from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from common import header, private_base, row
from meters import command

from kbc.commands import options
from kbc.loaders.triples import Reading

SHOWN = 5  # relations


def measure(folder, settings):
    key = set(Reading().triples(folder / "answers.tsv"))
    slots = {fact[:2] for fact in key}
    facts = next(path for name in ("facts.tsv", "infobox.tsv") if (path := folder / name).exists())
    with private_base() as base:
        command(base, "import", facts, "--texts", folder / "texts.tsv", "--no-split")
        run = command(base, "propose", *options.settings_words(settings))
    proposals = {(p["head"], p["relation"], p["tail"]): p for p in run.result["proposals"]}
    checked = [fact for fact in proposals if fact[:2] in slots]
    by_relation = defaultdict(list)
    for fact in checked:
        by_relation[fact[1]].append(fact in key)
    largest = sorted(by_relation.items(), key=lambda item: -len(item[1]))[:SHOWN]
    row(
        folder.name,
        len(slots),
        len(proposals),
        sum(p["kind"] == "value" for p in proposals.values()),
        len(checked),
        *np.mean([(proposals[fact]["confidence"], fact in key) for fact in checked], axis=0),
        len({fact[:2] for fact in checked if fact in key}),
        round(run.seconds),
        round(run.cpu_seconds),
        ", ".join(f"{name} {sum(own)}/{len(own)}" for name, own in largest),
    )


@click.command()
@click.argument("folders", nargs=-1, required=True, type=Path)
@options.settings()
def main(folders, settings):
    header(
        "data",
        "slots",
        "proposed",
        "new values",
        "checked",
        "stated",
        "right",
        "slots filled",
        "seconds",
        "CPU seconds",
        "most of them",
    )
    for folder in folders:
        measure(folder, settings)


if __name__ == "__main__":
    main()
