"""Asking without writing: predict, explain, audit."""

from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.output import named, next_step, print_json, say, say_reason, table
from kbc.runtime.wording import quoted
from kbc.settings import Settings
lazy from kbc.loaders.cells import clean
lazy from kbc.loaders.listings import read_questions

OPEN = "_"


@click.command(cls=options.Fitting)
@click.argument("question", nargs=-1, metavar="HEAD RELATION [TAIL]")
@click.option("--file", type=options.FILE, help="Questions, as head, relation, tail rows.")
@click.option(
    "--top", type=options.COUNT, metavar="K", default=10, show_default=True, help="Answers for each open question."
)
@click.option("--text", help="A description of HEAD, to read the answer from.")
@options.settings()
@options.as_json
def predict(
    question: tuple[str, ...], file: Path | None, top: int, text: str | None, settings: Settings, as_json: bool
) -> None:
    """Ask for tails, heads or a triple's confidence, about any name. _ marks the open end.

    \b
    Example: kbc predict 云南松 门
             kbc predict _ 目 鳞翅目
    """
    if len(question) not in ((0,) if file else (2, 3)):
        raise click.UsageError("Give HEAD RELATION [TAIL], or --file.")
    if text and (file or question[0] == OPEN):
        raise click.UsageError("--text describes the HEAD of one question.")
    rows = read_questions(file, OPEN) if file else [(*map(clean, question), OPEN)[:3]]
    asked = [
        (None if head == OPEN else head, relation, None if tail == OPEN else tail) for head, relation, tail in rows
    ]
    base = options.knowledge_base()
    predictions = base.predict(asked, top, settings, {rows[0][0]: text} if text else None)
    if as_json:
        return print_json(predictions)
    for row, prediction in zip(rows, predictions, strict=True):
        say(" ".join(row) + (f"  ({prediction.note})" if prediction.note else ""), "bold")
        table(
            ["answer", "confidence"],
            [(named(a.name, a.entity) + " (new)" * (a.kind == "value"), a.confidence) for a in prediction.answers],
        )
    if text or not predictions[0].answers:
        return next_step("kbc status")
    head, relation, tail = asked[0]
    best = predictions[0].answers[0].entity
    triple = base.names_of(head or best, relation, tail or best)
    next_step(f"kbc explain {quoted(*triple, *options.settings_words(settings))}")


@click.command(cls=options.Fitting)
@click.argument("head")
@click.argument("relation")
@click.argument("tail")
@options.settings()
@options.as_json
def explain(head: str, relation: str, tail: str, settings: Settings, as_json: bool) -> None:
    """Show the evidence for and against one triple.

    Example: kbc explain 荔枝异形小卷蛾 门 节肢动物门
    """
    base = options.knowledge_base()
    result = base.explain(clean(head), clean(relation), clean(tail), settings)
    if as_json:
        return print_json(result)
    head, relation, tail = base.names_of(result.head, result.relation, result.tail)
    stored = " It is a stored fact, judged here with itself hidden from the rules." if result.stored else ""
    note = f" {result.note}." if result.note else ""
    say(f"{head} {relation} {tail}: confidence {result.confidence:.3f}.{stored}{note}\n", "bold")
    rows = [(e.witness, e.contribution, e.text or "") for e in result.evidence]
    table(["witness", "adds", "evidence"], [*rows, ("score", result.score, "")])
    if quoting := next((e for e in result.evidence if e.quote and e.span), None):
        quote, (begin, end) = quoting.quote or "", quoting.span or (0, 0)
        say(f"In the text: {quote[:begin]}【{quote[begin:end]}】{quote[end:]}")
    if result.rival:
        say(f"The best other answer is {result.rival.name}, at {result.rival.confidence:.3f}.")
    for text in result.against:
        say(f"Against: {text}")
    next_step(f"kbc predict {quoted(head, relation, *options.settings_words(settings))}", "for the other answers")


@click.command(cls=options.Fitting, short_help="List stored facts that are probably wrong.")
@click.option(
    "--top", type=options.COUNT, metavar="K", default=20, show_default=True, help="How many suspects to list."
)
@options.settings()
@options.as_json
def audit(top: int, settings: Settings, as_json: bool) -> None:
    """List stored facts that the rest of the graph contradicts, worst first. Changes nothing.

    Example: kbc audit --top 50
    """
    base = options.knowledge_base()
    result = base.audit(top, settings)
    if as_json:
        return print_json(result)
    for suspect in result.suspects:
        fact = f"{suspect.head_name} {suspect.relation} {suspect.tail_name}" + " (property)" * (
            suspect.kind == "property"
        )
        say(f"{fact}: confidence {suspect.confidence:.3f}; more likely {suspect.instead_name}", "bold")
        say_reason(suspect.reason)
    say("" if result.suspects else "No stored fact is contradicted.")
    if result.spellings:
        say("Values that are probably one thing:")
        table(["relation", "variant", "usual"], [(s.relation, s.variant, s.usual) for s in result.spellings])
    worst = [word for s in result.suspects[:1] for word in base.names_of(s.head, s.relation, s.tail)]
    next_step(f"kbc {quoted('explain' if worst else 'propose', *worst, *options.settings_words(settings))}")
