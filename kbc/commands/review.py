"""Review proposals with one key each."""

import random
import sys
from collections import Counter

import click
lazy from scipy.stats import binomtest

from kbc.commands import options
from kbc.commands.output import as_invoked, named, next_step, print_json, say, say_reason, tail_of
from kbc.errors import KbcError
from kbc.records import Proposal
from kbc.runtime.wording import counted, quoted
lazy from kbc.knowledge_base import KnowledgeBase

KEYS = {"y": "accepted", "n": "rejected", "s": "skipped", "b": "back", "q": "quit"}
TRUSTED = 0.8  # a sample's lower bound, from which accepting in bulk is suggested
MANY = 200  # proposals, too many to go through


@click.command()
@options.relations
@click.option("--sample", type=options.COUNT, metavar="N", help="Review this many at random, to measure the precision.")
@options.as_json
def review(relations: tuple[str, ...], sample: int | None, as_json: bool) -> None:
    """Decide proposals one by one, surest first. Each answer is saved at once.

    Example: kbc review --relation 门 --sample 30
    """
    if not sys.stdin.isatty():
        raise KbcError("`kbc review` reads keys from a terminal. In a script, use `kbc accept` and `kbc reject`.")
    base = options.knowledge_base()
    batch = base.proposals(*relations)
    same = options.relation_words(relations)
    if len(batch) > MANY and not sample:
        advice = as_invoked(f"`kbc {quoted('review', *same)} --sample 30` measures their precision instead.")
        say(f"{len(batch):,} proposals, surest first. {advice}", stderr=True)
    tally = _go_through(base, random.sample(batch, min(sample, len(batch))) if sample else batch)
    yes = tally["accepted"]
    no = tally["rejected"]
    skipped = tally["skipped"]
    precision = _measured(yes, yes + no) if sample and yes + no else None
    if as_json:
        return print_json({"accepted": yes, "rejected": no, "skipped": skipped, "precision": precision})
    if not batch:
        say(f"No proposal awaits a decision in {options.place(base)}.")
        return next_step("kbc propose")
    total = counted(len(batch), "proposal")
    say(f"\nAccepted {yes}, rejected {no} and skipped {skipped} of {total} in {options.place(base)}.")
    if precision:
        say("Measured precision of the batch: {share:.0%} (95% interval {low:.0%} to {high:.0%}).".format(**precision))
    if precision and precision["low"] >= TRUSTED and not skipped and yes + no < len(batch):
        return next_step(f"kbc {quoted('accept', *(same or ['--min-confidence', '0']))}", "takes the rest")
    if yes + no < len(batch):
        return next_step("kbc export rest.xlsx --what proposals", "to decide in a spreadsheet")
    next_step(f"kbc {quoted('propose', *same)}", "learns from your answers")


def _go_through(base: KnowledgeBase, queue: list[Proposal]) -> Counter[str]:
    verdicts: list[str] = []
    runs: list[str | None] = []  # that saved each verdict
    while len(verdicts) < len(queue):
        proposal = queue[len(verdicts)]
        counts = f"{verdicts.count('accepted')} yes, {verdicts.count('rejected')} no"
        verdict = _ask(proposal, f"{len(verdicts) + 1} of {len(queue):,}; {counts}")
        if verdict == "quit":
            break
        if verdict != "back":
            runs.append(None if verdict == "skipped" else _saved(base, proposal, verdict))
            verdicts.append(verdict if runs[-1] else "skipped")
            say(verdicts[-1].capitalize() + ".", stderr=True)
        elif verdicts:
            verdicts.pop()
            if run := runs.pop():
                base.undo(run)
    return Counter(verdicts)


def _saved(base: KnowledgeBase, proposal: Proposal, verdict: str) -> str | None:
    decided = base.accept([proposal], one_by_one=True) if verdict == "accepted" else base.reject([proposal])
    if decided.skipped:
        say("Not saved: it was decided elsewhere, or its slot has been filled.", stderr=True)
    return decided.run


def _ask(proposal: Proposal, position: str) -> str:
    head = named(proposal.head_name, proposal.head)
    tail = tail_of(proposal) + " (property)" * (proposal.kind == "property")
    say(f"\n[{position}]", "dim", stderr=True)
    say(f"{head}  {proposal.relation}  {tail}   confidence {proposal.confidence:.3f}", "bold", stderr=True)
    if proposal.quote:
        say(f"“{proposal.quote}”", stderr=True, bullet="  ")
    say_reason(proposal.reason, stderr=True)
    say("[y]es  [n]o  [s]kip  [b]ack  [q]uit", stderr=True)
    try:
        while (key := click.getchar().lower()) not in KEYS:
            pass
    except KeyboardInterrupt, EOFError:
        return "quit"
    return KEYS[key]


def _measured(right: int, judged: int) -> dict[str, float]:
    low, high = binomtest(right, judged).proportion_ci(method="wilson")
    return {"share": right / judged, "low": float(low), "high": float(high)}
