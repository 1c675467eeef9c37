"""Deciding and taking back: proposals, accept, reject, decide, runs, undo."""

from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.output import as_invoked, next_step, print_json, proposal_table, say, table
from kbc.errors import KbcError
from kbc.records import Decided, Undo
from kbc.runtime.wording import counted, quoted

SHOWN_SKIPPED = 10


def _decision(verb: str, help_text: str) -> click.Command:
    @click.command(verb, help=help_text)
    @click.argument("triple", nargs=-1, metavar="[HEAD RELATION TAIL]")
    @options.relations
    @click.option(
        "--min-confidence", type=options.SHARE, metavar="C", help="All proposals at or above this confidence."
    )
    @click.option(
        "--file", type=options.FILE, help="The proposals that this file lists, such as an export cut down to them."
    )
    @options.as_json
    def command(
        triple: tuple[str, ...],
        relations: tuple[str, ...],
        min_confidence: float | None,
        file: Path | None,
        as_json: bool,
    ) -> None:
        filtered = bool(relations) or min_confidence is not None
        if len(triple) not in (0, 3) or bool(triple) + bool(file) + filtered != 1:
            raise click.UsageError("Give HEAD RELATION TAIL, or --file, or --relation and --min-confidence.")
        base = options.knowledge_base()
        if filtered:
            chosen = [proposal.triple for proposal in base.proposals(*relations, min_confidence=min_confidence or 0)]
        else:
            chosen = [base.keys_of(*triple)] if triple else []
        listed = file or chosen
        result = base.accept(listed, one_by_one=bool(triple)) if verb == "accept" else base.reject(listed)
        if triple and result.skipped:
            raise KbcError(f"{' '.join(triple)} is {_why_skipped(verb)}. `kbc proposals` lists them.")
        if as_json:
            return print_json(result)
        _show_decided(verb, result, options.place(base))

    return command


def _why_skipped(verb: str) -> str:
    return "not an undecided proposal" + (", or its slot is filled" if verb == "accept" else "")


def _show_decided(verb: str, result: Decided, place: str) -> None:
    what = result.summary or counted(0, "proposal")
    say(f"{verb.capitalize()}ed {what} in {place}.")
    if verb == "accept" and (wrong := round(result.expected_wrong)) and len(result.decided) > 1:
        say(f"By their confidences, about {wrong:,} of them may be wrong.")
    if result.skipped:
        say(f"Skipped {len(result.skipped):,}, each {_why_skipped(verb)}:")
        table(["head", "relation", "tail"], result.skipped[:SHOWN_SKIPPED])
    next_step("kbc status", f"or {as_invoked('kbc undo')} {result.run}" if result.run else "")


@click.command()
@options.relations
@click.option("--top", type=options.COUNT, metavar="K", default=20, show_default=True, help="How many to list.")
@options.as_json
def proposals(relations: tuple[str, ...], top: int, as_json: bool) -> None:
    """List the undecided proposals, surest first.

    Example: kbc proposals --relation 门 --top 50
    """
    found = options.knowledge_base().proposals(*relations)
    if as_json:
        return print_json(found[:top])
    if found:
        proposal_table(found[:top])
    say(f"{len(found[:top]):,} of {counted(len(found), 'undecided proposal')}.")
    next_step(f"kbc {quoted('review' if found else 'propose', *options.relation_words(relations))}")


accept = _decision(
    "accept", "Turn proposals into facts and properties.\n\nExample: kbc accept --relation 门 --min-confidence 0.98"
)
reject = _decision(
    "reject", "Mark proposals as wrong, never to be made again.\n\nExample: kbc reject 银杏 门 被子植物门"
)


@click.command(short_help="Read back a spreadsheet of verdicts and corrections.")
@click.argument("file", type=options.FILE)
@options.as_json
def decide(file: Path, as_json: bool) -> None:
    """Accept, reject and correct proposals in one run, from an export whose last two columns you filled in.

    Under verdict, write yes or no, 对 or 错. Under correction, write the right value. A blank row stays undecided.

    \b
    Example: kbc decide proposals.xlsx
    """
    base = options.knowledge_base()
    result = base.decide(file)
    if as_json:
        return print_json(result)
    counts = f"Accepted {result.accepted:,}, rejected {result.rejected:,} and corrected {result.corrected:,}"
    say(f"{counts} in {options.place(base)}.")
    if blank := result.skipped - len(result.stale):
        say(f"Left {counted(blank, 'row')} undecided, with nothing under verdict or correction.")
    if result.stale:
        say(f"Skipped {len(result.stale):,}, each {_why_skipped('accept')}:")
        table(["head", "relation", "tail"], result.stale[:SHOWN_SKIPPED])
    if result.run:
        return next_step("kbc propose", f"learns from your answers; or {as_invoked('kbc undo')} {result.run}")
    next_step("kbc proposals")


@click.command()
@options.as_json
def runs(as_json: bool) -> None:
    """List what kbc has written, newest first.

    Example: kbc runs
    """
    found = options.knowledge_base().runs()
    if as_json:
        return print_json(found)
    rows = [(run.id, run.started[:16].replace("T", " "), run.command, run.state, run.summary) for run in found]
    table(["run", "started (UTC)", "command", "state", "summary"], rows)
    next_step("kbc undo RUN" if found else "kbc import FILE")


@click.command()
@click.argument("run", required=False)
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.as_json
def undo(run: str | None, yes: bool, as_json: bool) -> None:
    """Take back a run, by default the latest.

    Example: kbc undo 3fa2c91d
    """
    base = options.knowledge_base()
    plan = base.undo(run, dry_run=True)
    say(f"Undoing {plan.command} run {plan.run} {_effects(plan)} in {options.place(base)}.", stderr=as_json)
    if plan.lost:
        lost = counted(plan.lost, "removed fact")
        say(f"{lost} cannot come back, as a node was deleted or has another key.", stderr=as_json)
    if not yes:
        click.confirm("Go on? (--yes skips this question)", abort=True, err=True)
    result = base.undo(plan.run)
    if as_json:
        return print_json(result)
    say("Undone.")
    next_step("kbc runs")


def _effects(plan: Undo) -> str:
    removed = {
        "fact": plan.facts,
        "entity": plan.entities,
        "proposal": plan.proposals,
        "decision": plan.decisions,
        "concept": plan.concepts,
    }
    restored = {"fact": plan.restored, "name": plan.reverted}
    changed = {"text": plan.texts, "property": plan.properties}
    effects = [
        f"{verb} {', '.join(counted(n, what) for what, n in counts.items() if n)}"
        for verb, counts in (("removes", removed), ("restores", restored), ("takes back", changed))
        if any(counts.values())
    ]
    return " and ".join(effects) or "removes nothing but its record"
