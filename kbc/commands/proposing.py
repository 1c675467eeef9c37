"""The main job: demo and propose."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import click

from kbc.commands import options
from kbc.commands.concepts import tree_lines
from kbc.commands.output import (
    SHOWN_RELATIONS,
    as_invoked,
    next_for_real,
    next_step,
    print_json,
    proposal_table,
    say,
    say_reason,
    table,
    to_copy,
)
from kbc.records import Proposal, Proposed
from kbc.runtime.wording import counted, quoted, some
from kbc.settings import Settings
lazy from kbc.knowledge_base import KnowledgeBase

SHOWN_PROPOSALS = 8
SHOWN_CONCEPTS = 8
LEAST_FOR_LISTS = 0.1  # a lower confidence would add dozens of values to every list


@click.command(cls=options.Fitting, short_help="Try kbc on a sample, in a store of its own.")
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
    say(as_invoked("The sample's largest concepts; `kbc concepts` shows the rest:"), "bold")
    for line in tree_lines(base.concepts(), None, SHOWN_CONCEPTS):
        to_copy(line)
    say("\nSome of the facts that it lacks:", "bold")
    _show(base, result, (), settings)


@click.command(cls=options.Fitting, short_help="Write PROPOSED edges for the facts that the graph lacks.")
@options.relations
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    help="The share that should be right; 0.9 by default.",
)
@click.option("--min-confidence", type=options.SHARE, metavar="C", help="Write all that reach this confidence instead.")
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

    They replace the undecided proposals of the same relations. The first run fits a model, which later ones reuse.

    \b
    Example: kbc propose --relation 门
             kbc propose --relation 菜系 --min-confidence 0.5
    """
    if precision is not None and min_confidence is not None:
        raise click.UsageError("Give --precision or --min-confidence, not both.")
    base = options.knowledge_base()
    result = base.propose(
        *relations, precision=precision or 0.9, min_confidence=min_confidence, dry_run=dry_run, settings=settings
    )
    if as_json:
        return print_json(result)
    _show(base, result, relations, settings)


def _show(base: KnowledgeBase, result: Proposed, relations: Sequence[str], settings: Settings) -> None:
    if result.proposals:
        _show_proposals(_varied(result.proposals))
    outcomes = sorted(result.relations, key=lambda r: (-r.proposed, -r.gaps))[:SHOWN_RELATIONS]
    rows = [(r.relation, r.gaps, r.vetoed, r.proposed, r.threshold, round(r.expected_wrong)) for r in outcomes]
    table(["relation", "gaps", "not applicable", "proposed", "threshold", "expected wrong"], rows)
    if not result.calibrated:
        say("Uncalibrated: the graph is too small to measure confidences on.")
    guesses = result.guesses if relations or not result.proposals else []
    if guesses:
        if result.calibrated and (unsure := [r.relation for r in outcomes if r.threshold is None]):
            say(f"No threshold is sure enough to reach the target precision for {some(unsure)}.")
        say("Best guesses where nothing passed. They are not written:")
        _show_proposals(guesses)
    _show_alternatives(result)
    anyway = _writing_guesses(result, settings) if guesses else None
    if anyway and (result.proposals or result.run is None):
        to_copy(f"To write the guesses anyway: {as_invoked(anyway)}")
    elif not (guesses or relations) and (idle := [r.relation for r in outcomes if r.gaps and not r.proposed]):
        to_copy(f"For more guesses: {as_invoked(_command(idle[:1], settings, '--dry-run'))}")
    _show_end(base, result, relations, anyway)


def _command(relations: Iterable[str], settings: Settings, *more: object) -> str:
    return f"kbc propose {quoted(*options.relation_words(relations), *options.settings_words(settings), *more)}"


def _writing_guesses(result: Proposed, settings: Settings) -> str:
    """With a confidence from the table of alternatives, where one is low enough."""
    least = math.floor(100 * result.guesses[-1].confidence) / 100
    if not all(guess.single_valued or guess.single_head for guess in result.guesses):
        least = max(least, LEAST_FOR_LISTS)
    listed = [a.min_confidence for a in result.alternatives if 0 < a.min_confidence <= least]
    relations = (guess.relation for guess in result.guesses)
    return _command(relations, settings, "--min-confidence", max(listed, default=least))


def _varied(proposals: list[Proposal]) -> list[Proposal]:
    """The best of each value in turn, as the very best are mostly of one. The best with a quote is among them."""
    seen, turns = Counter[tuple[str, str]](), []
    for proposal in proposals:
        turns.append(seen[proposal.relation, proposal.tail])
        seen[proposal.relation, proposal.tail] += 1
    if (with_quote := next((i for i, proposal in enumerate(proposals) if proposal.quote), None)) is not None:
        turns[with_quote] = -1
    chosen = sorted(range(len(proposals)), key=turns.__getitem__)[:SHOWN_PROPOSALS]
    return [proposals[i] for i in sorted(chosen)]


def _show_proposals(proposals: list[Proposal]) -> None:
    proposal_table(proposals)
    say(f"Why {proposals[0].head_name} {proposals[0].relation} {proposals[0].tail_name}:")
    say_reason(proposals[0].reason)
    say()


def _show_alternatives(result: Proposed) -> None:
    more = {a.proposals: a for a in reversed(result.alternatives) if a.proposals > len(result.proposals)}
    if more and result.calibrated:
        say("A lower bar would write more:")
        rows = [(f"{a.min_confidence:g}", n, round(a.expected_wrong)) for n, a in sorted(more.items())]
        table(["--min-confidence", "proposed", "expected wrong"], rows)


def _show_end(base: KnowledgeBase, result: Proposed, relations: Sequence[str], anyway: str | None) -> None:
    count = counted(len(result.proposals), "proposal")
    replaced = f", in place of {counted(result.replaced, 'undecided one')}" if result.replaced else ""
    if result.run is None:
        say(f"Dry run: would write {count}{replaced}.")
        return next_for_real()
    say(f"Wrote {count} to {options.place(base)} (run {result.run}){replaced}.")
    if not result.proposals:
        return next_step(anyway, "writes them anyway") if anyway else next_step("kbc import FILE", "for more evidence")
    to_copy(f"Browser: {base.browse().partition('?')[0]}")
    browse = quoted("browse", *options.relation_words(relations))
    next_step(f"kbc {browse}", f"or {as_invoked('kbc review')}, to decide")
