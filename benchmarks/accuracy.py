"""`kbc evaluate --data` on several folders, with peak memory: accuracy.py FOLDER... [--without-names]"""

import resource
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import click
from common import header, row, split_of

from kbc.commands import options


def measure(folder, settings, without_names):
    from kbc.evaluation.measure import evaluate

    split = split_of(folder)
    if without_names:
        # Blank, not the ids: those of WordNet are file offsets, which lie close together for related senses.
        split = replace(split, train=replace(split.train, names=[""] * len(split.train.keys)))
    return evaluate(split, settings), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


@click.command()
@click.argument("folders", nargs=-1, required=True)
@click.option("--without-names", is_flag=True)
@options.settings()
def main(folders, without_names, settings):
    header("data", "MRR", "tail MRR", "hits@1", "hits@10", "accuracy", "hard accuracy", "baseline MRR", "seconds", "GB")
    for folder in folders:
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
            e, memory = process.submit(measure, folder, settings, without_names).result()
        shares = (e.mrr, e.tail_mrr, e.hits_at_1, e.hits_at_10, e.accuracy, e.same_relation_accuracy, e.baseline.mrr)
        row(Path(folder).name, *(f"{share:.4f}" for share in shares), round(e.seconds), f"{memory:.1f}")


if __name__ == "__main__":
    main()
