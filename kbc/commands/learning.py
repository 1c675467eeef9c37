"""Fitting: demo, propose, train, evaluate, vectors."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbc import team
from kbc.commands import options
from kbc.commands.concepts import tree_lines
from kbc.commands.output import as_invoked, next_step, print_json, quoted, say, table
from kbc.records import Proposal, Proposed
from kbc.settings import Settings

if TYPE_CHECKING:
    from kbc.knowledge_base import KnowledgeBase

SHOWN_PROPOSALS = 8
SHOWN_RELATIONS = 30


@click.command()
@options.settings()
@options.as_json
def demo(settings: Settings, as_json: bool) -> None:
    """Import a sample of infoboxes, induce its concepts and propose what it lacks, in a store of its own.

    Example: kbc demo
    """
    base = options.knowledge_base()
    result = base.demo(settings)
    if as_json:
        return print_json(result)
    for line in tree_lines(base.concepts(), None, 12):
        say(line)
    say(f"These are the largest concepts. {as_invoked('kbc concepts')} shows the rest.\n")
    _show_proposed(base, result, (), settings)


@click.command()
@options.relations
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, True, True),
    help="The share that should be right.  [default: 0.9]",
)
@click.option("--min-confidence", type=options.SHARE, help="Write all that reach this confidence instead.")
@click.option("--dry-run", is_flag=True, help="Show the proposals, and write nothing.")
@options.settings()
@options.as_json
def propose(
    relations: tuple[str, ...],
    precision: float | None,
    min_confidence: float | None,
    dry_run: bool,
    settings: Settings,
    as_json: bool,
) -> None:
    """Write PROPOSED edges for the facts that the graph probably lacks.

    They replace the undecided proposals of the same relations.

    Example: kbc propose --relation 门
    """
    if precision is not None and min_confidence is not None:
        raise click.UsageError("Give --precision or --min-confidence, not both.")
    base = options.knowledge_base()
    result = base.propose(
        *relations,
        precision=precision or 0.9,
        min_confidence=min_confidence,
        dry_run=dry_run,
        settings=settings,
    )
    if not team.launched_rank():
        print_json(result) if as_json else _show_proposed(base, result, relations, settings)


def _show_proposals(proposals: list[Proposal]) -> None:
    table(
        ["head", "relation", "tail", "confidence"],
        [(p.head_name, p.relation, p.tail_name, p.confidence) for p in proposals],
    )
    say(f"Why {proposals[0].head_name} {proposals[0].relation} {proposals[0].tail_name}: {proposals[0].reason}\n")


def _show_proposed(base: "KnowledgeBase", result: Proposed, relations: tuple[str, ...], settings: Settings) -> None:
    if result.proposals:
        _show_proposals(result.proposals[:SHOWN_PROPOSALS])
    outcomes = sorted(result.relations, key=lambda r: (-r.proposed, -r.gaps))[:SHOWN_RELATIONS]
    rows = [(r.relation, r.gaps, r.vetoed, r.proposed, r.threshold, round(r.expected_wrong)) for r in outcomes]
    table(["relation", "gaps", "not applicable", "proposed", "threshold", "expected wrong"], rows)
    if not result.calibrated:
        say("Uncalibrated: the graph is too small to measure confidences on.")
    if result.guesses and (relations or not result.proposals):
        say("Best guesses where nothing passed. They are not written:")
        _show_proposals(result.guesses)
        words = [word for name in dict.fromkeys(g.relation for g in result.guesses) for word in ("--relation", name)]
        words += [
            word
            for name, value in vars(settings).items()
            if value != getattr(Settings, name)
            for word in ([f"--{name}"] if value is True else [f"--{name}", str(value)])
        ]
        least = math.floor(100 * result.guesses[-1].confidence) / 100
        say(f"To write them anyway: {as_invoked('kbc propose')} {quoted(*words)} --min-confidence {least}")
    if result.run is None:
        say(f"Dry run: {len(result.proposals):,} proposals were not written.")
        next_step("kbc propose", "with the same options, but for --dry-run")
        return
    say(f"Wrote {len(result.proposals):,} proposals to {options.place(base)} (run {result.run}).")
    if result.proposals:
        say(f"Browser: {base.browse(*relations)}")
        next_step("kbc browse", f"to log in and look; or {as_invoked('kbc review')} to decide")
    else:
        next_step("kbc status", "to see which relations have gaps")


@click.command()
@click.option("--refit", is_flag=True, help="Start from nothing, even if the saved model would do.")
@options.settings()
@options.as_json
def train(refit: bool, settings: Settings, as_json: bool) -> None:
    """Fit the model now. Other commands fit it when they need to.

    Example: kbc train --model ntn --unit word
    """
    result = options.knowledge_base().train(settings, refit)
    if team.launched_rank():
        return None
    if as_json:
        return print_json(result)
    say(f"{result.how.capitalize()} the {result.model} model on {result.facts:,} facts in {result.seconds} s.")
    _show_coverage(result.vector_coverage)
    next_step("kbc propose", "" if settings == Settings() else "with the same model options")


def _show_coverage(coverage: float | None) -> None:
    if coverage is not None:
        say(f"The vectors cover {coverage:.1%} of the distinct units in the graph's names.")


@click.command()
@click.option("--data", type=options.FILE, help="A folder with train.tsv, valid.tsv and test.tsv. Needs no server.")
@click.option("--plot", type=options.FILE, help="Draw accuracy by relation and reliability into this .svg file.")
@options.overwrite
@options.settings()
@options.as_json
def evaluate(data: Path | None, plot: Path | None, overwrite: bool, settings: Settings, as_json: bool) -> None:
    """Measure ranking and classification on held-out facts. Writes nothing to the graph.

    Example: kbc evaluate --model ntn --plot accuracy.svg
    """
    result = options.knowledge_base().evaluate(data, plot, overwrite, settings)
    if as_json:
        return print_json(result)
    named = [
        ("all", result),
        ("baseline", result.baseline),
        *((r.relation, r) for r in result.relations[:SHOWN_RELATIONS]),
    ]
    rows = [
        (
            name,
            m.test_facts,
            m.mrr,
            m.tail_mrr,
            m.hits_at_1,
            m.hits_at_10,
            m.accuracy,
            m.same_relation_accuracy,
        )
        for name, m in named
    ]
    table(["relation", "facts", "MRR", "tail MRR", "hits@1", "hits@10", "accuracy", "hard"], rows)
    say("baseline: always the most frequent values. hard: accuracy against other values of the same relation.")
    _show_coverage(result.vector_coverage)
    say(f"Measured {result.model} in {result.seconds} s." + (f" The plot is in {plot}." if plot else ""))
    next_step("kbc propose" if data is None else "kbc import FILE")


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=options.FILE)
@click.option("--output", "-o", required=True, type=options.FILE, help="The word2vec text file to write.")
@click.option("--dimension", type=click.IntRange(1, 1024), default=50, show_default=True)
@click.option("--min-count", type=click.IntRange(1), default=3, show_default=True, help="Leave out rarer units.")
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
        *corpus,
        output=output,
        dimension=dimension,
        min_count=min_count,
        overwrite=overwrite,
        settings=settings,
    )
    if as_json:
        return print_json({"file": output, "vectors": count, "dimension": dimension})
    say(f"Wrote {count:,} vectors to {output}.")
    next_step(f"kbc evaluate --model ntn --unit {settings.unit} --vectors {quoted(output)}")


COMMANDS = [demo, propose, train, evaluate, vectors]
