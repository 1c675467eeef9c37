"""`kbc import` and `kbc propose` on real infoboxes, against an answer key: real_gaps.py FOLDER

The folder holds infobox.tsv and answers.tsv. The key scores the result and is used for nothing else.
"""

from pathlib import Path

import click
import numpy as np
from common import header, private_base, row, timed

from kbc.commands import options
from kbc.loaders.triples import Reading

RANKS = "界门纲目科属"


def above_its_rank(proposal):
    """Such as a 科 for a name that ends in 目."""
    lowest = {"族": "科", "种": "属"}.get(proposal.relation[-1], proposal.relation[-1])
    return proposal.head[-1] in RANKS[: RANKS.find(lowest) + 1]


@click.command()
@click.argument("folder", type=Path)
@options.settings()
def main(folder, settings):
    key = set(Reading().triples(folder / "answers.tsv"))
    answered = {fact[:2] for fact in key}
    with private_base() as base:
        timed("import", lambda: base.import_files(folder / "infobox.tsv"))
        proposals = timed("propose, fitting first", lambda: base.propose(settings=settings)).proposals
        timed("propose --relation 门, fitted", lambda: base.propose("门", settings=settings))
        timed("predict, fitted", lambda: base.predict([("云南松", "门", None)], settings=settings))
    header("relation", "proposed", "checked", "stated", "right")
    for relation in sorted({relation for _, relation in answered}, key=RANKS.find):
        own = [p for p in proposals if p.relation == relation]
        checked = [(p.confidence, p.triple in key) for p in own if p.triple[:2] in answered]
        row(relation, len(own), len(checked), *(np.mean(checked, axis=0) if checked else "--"))
    conifers = {head for head, _, tail in key if tail == "裸子植物门"}
    about_conifers = [p.triple in key for p in proposals if p.relation == "门" and p.head in conifers]
    print(
        f"门 of {len(conifers)} conifers and their kin: {sum(about_conifers)} right of {len(about_conifers)} proposed"
    )
    print("a rank for a taxon at or above it:", [" ".join(p.triple) for p in proposals if above_its_rank(p)])


if __name__ == "__main__":
    main()
