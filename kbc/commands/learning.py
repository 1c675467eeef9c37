"""Fitting and measuring: train, evaluate, vectors."""

from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.output import SHOWN_RELATIONS, next_step, print_json, say, table
from kbc.runtime.wording import counted, quoted
from kbc.settings import Settings


@click.command(cls=options.Fitting)
@click.option("--refit", is_flag=True, help="Start from nothing, even if the saved model would do.")
@options.settings()
@options.as_json
def train(refit: bool, settings: Settings, as_json: bool) -> None:
    """Fit the model now. Other commands fit it when they need to.

    Example: kbc train --model ntn --unit word
    """
    result = options.knowledge_base().train(settings, refit)
    if as_json:
        return print_json(result)
    say(f"{result.how.capitalize()} the {result.model} model on {counted(result.facts, 'fact')} in {result.seconds} s.")
    _show_coverage(result.vector_coverage)
    next_step(f"kbc {quoted('propose', *options.settings_words(settings))}")


def _show_coverage(coverage: float | None) -> None:
    if coverage is not None:
        say(f"The vectors cover {coverage:.1%} of the distinct units in the graph's names.")


@click.command(cls=options.Fitting)
@click.option("--data", type=options.FILE, help="A folder with train.tsv, valid.tsv and test.tsv. Needs no server.")
@options.texts
@click.option("--properties", type=options.FILE, help="With --data: a file of key, property, value rows.")
@click.option("--plot", type=options.FILE, help="Draw accuracy by relation and reliability into this .svg file.")
@options.overwrite
@options.settings()
@options.as_json
def evaluate(
    data: Path | None,
    texts: Path | None,
    properties: Path | None,
    plot: Path | None,
    overwrite: bool,
    settings: Settings,
    as_json: bool,
) -> None:
    """Measure ranking and classification on held-out facts. Writes nothing to the graph.

    Example: kbc evaluate --model ntn --plot accuracy.svg
    """
    result = options.knowledge_base().evaluate(data, plot, overwrite, settings, texts, properties)
    if as_json:
        return print_json(result)
    named = [
        ("all", result),
        ("baseline", result.baseline),
        *((r.relation, r) for r in result.relations[:SHOWN_RELATIONS]),
    ]
    rows = [
        (name, m.test_facts, m.mrr, m.tail_mrr, m.hits_at_1, m.hits_at_10, m.accuracy, m.same_relation_accuracy)
        for name, m in named
    ]
    table(["relation", "facts", "MRR", "tail MRR", "hits@1", "hits@10", "accuracy", "hard"], rows)
    say("baseline: always the most frequent values. hard: accuracy against other values of the same relation.")
    _show_coverage(result.vector_coverage)
    say(f"Measured {result.model} in {result.seconds} s." + (f" The plot is in {plot}." if plot else ""))
    next_step("kbc propose" if data is None else "kbc import FILE")


@click.command(cls=options.Fitting, short_help="Pre-train word or character vectors on text.")
@click.argument("corpus", nargs=-1, required=True, type=options.FILE)
@click.option("--output", "-o", required=True, type=options.FILE, help="The word2vec text file to write.")
@click.option(
    "--dimension", type=click.IntRange(1, 1024), metavar="N", default=50, show_default=True, help="Of a vector."
)
@click.option(
    "--min-count", type=options.COUNT, metavar="N", default=3, show_default=True, help="Leave out rarer units."
)
@options.overwrite
@options.settings("unit", "dictionary", "epochs", "seed", "device")
@options.as_json
def vectors(
    corpus: tuple[Path, ...],
    output: Path,
    dimension: int,
    min_count: int,
    overwrite: bool,
    settings: Settings,
    as_json: bool,
) -> None:
    """Pre-train word or character vectors on text files, or folders of them, with a paragraph on each line.

    Example: kbc vectors corpus.txt --unit word -o words.vec
    """
    count = options.knowledge_base().vectors(
        *corpus, output=output, dimension=dimension, min_count=min_count, overwrite=overwrite, settings=settings
    )
    if as_json:
        return print_json({"file": output, "vectors": count, "dimension": dimension})
    say(f"Wrote {count:,} vectors to {output}.")
    next_step(f"kbc evaluate --model ntn --unit {settings.unit} --vectors {quoted(output)}")
