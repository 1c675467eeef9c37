"""Review proposals with one key each."""

import random
import sys

import click

from kbc.commands import options
from kbc.commands.output import next_step, print_json, say
from kbc.errors import KbcError
from kbc.records import Proposal

KEYS = {"y": "accepted", "n": "rejected", "s": "skipped", "b": "back", "q": "quit"}


@click.command()
@options.relations
@click.option("--sample", type=click.IntRange(1), help="Review this many at random, to measure the batch's precision.")
@options.as_json
def review(relations: tuple[str, ...], sample: int | None, as_json: bool) -> None:
    """Decide proposals one by one. Each answer is saved at once.

    Example: kbc review --relation 门 --sample 30
    """
    if not sys.stdin.isatty():
        raise KbcError("`kbc review` reads keys from a terminal. In a script, use `kbc accept` and `kbc reject`.")
    base = options.knowledge_base()
    batch = base.proposals(*relations)
    queue = random.sample(batch, min(sample, len(batch))) if sample else batch
    answers: list[tuple[str, str | None]] = []  # each with the run that saved it
    while len(answers) < len(queue):
        proposal, verdicts = queue[len(answers)], [verdict for verdict, _ in answers]
        counts = f"{verdicts.count('accepted')} yes, {verdicts.count('rejected')} no"
        verdict = _ask(proposal, f"{len(answers) + 1} of {len(queue):,}; {counts}")
        if verdict == "quit":
            break
        if verdict == "back":
            if answers and (run := answers.pop()[1]):
                base.undo(run)
        elif verdict == "skipped":
            answers.append((verdict, None))
        else:
            saved = (
                base.accept([proposal.triple], one_by_one=True)
                if verdict == "accepted"
                else base.reject([proposal.triple])
            )
            if saved.skipped:
                say("Not saved: it was decided elsewhere, or its slot has been filled.", stderr=True)
            answers.append(("skipped" if saved.skipped else verdict, saved.run))
    yes, no, skipped = (sum(verdict == name for verdict, _ in answers) for name in ("accepted", "rejected", "skipped"))
    precision = _measured(yes, yes + no) if sample and yes + no else None
    if as_json:
        return print_json({"accepted": yes, "rejected": no, "skipped": skipped, "precision": precision})
    say(f"\nAccepted {yes}, rejected {no} and skipped {skipped} of {len(batch):,} proposals in {options.place(base)}.")
    if precision:
        say("Measured precision of the batch: {share:.0%} (95% interval {low:.0%} to {high:.0%}).".format(**precision))
    next_step("kbc propose")


def _ask(proposal: Proposal, position: str) -> str:
    say(f"\n[{position}]", "dim", stderr=True)
    say(
        f"{proposal.head_name}  {proposal.relation}  {proposal.tail_name}   confidence {proposal.confidence:.3f}",
        "bold",
        stderr=True,
    )
    say(proposal.reason, stderr=True)
    say("[y]es  [n]o  [s]kip  [b]ack  [q]uit", stderr=True)
    try:
        while (key := click.getchar().lower()) not in KEYS:
            pass
    except (KeyboardInterrupt, EOFError):
        return "quit"
    return KEYS[key]


def _measured(right: int, judged: int) -> dict[str, float]:
    from scipy.stats import binomtest

    low, high = binomtest(right, judged).proportion_ci(method="wilson")
    return {"share": right / judged, "low": float(low), "high": float(high)}
