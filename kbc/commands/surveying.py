"""What a graph holds and lacks: adopt, status."""

from collections import defaultdict
from datetime import timedelta
from itertools import cycle

import click

from kbc.commands import options
from kbc.commands.output import SHOWN_RELATIONS, as_invoked, next_step, print_json, say, table, to_copy
from kbc.records import Adopted, Label, RelationStatus
from kbc.runtime.wording import counted, some

_READ_AS = {"secret": "not read: secret", "ignored": "not read: ignored"}


@click.command()
@click.option("--label", "labels", multiple=True, help="A label of your nodes; may be repeated.  [default: all]")
@click.option("--key", "keys", multiple=True, help="Its unique property: one for all, or one for each.")
@click.option("--name", "names", multiple=True, help="Its readable property, or FIRST+LAST, likewise.")
@click.option("--ignore", multiple=True, metavar="NAME", help="A property, edge type or label to leave out.")
@options.as_json
def adopt(
    labels: tuple[str, ...], keys: tuple[str, ...], names: tuple[str, ...], ignore: tuple[str, ...], as_json: bool
) -> None:
    """Work on the nodes that your graph already has. They are not changed.

    kbc chooses the labels, keys and names that you do not give.

    \b
    Example: kbc adopt --ignore salary
             kbc adopt --label Person --key id --label Movie --key title
    """
    if any(len(given) not in (0, min(len(labels), 1), len(labels)) for given in (keys, names)):
        raise click.UsageError("Give --key and --name with --label, once for all labels or once for each.")
    base = options.knowledge_base()
    key_of, name_of = (dict(zip(labels, cycle(given), strict=False)) for given in (keys, names))
    result = base.adopt({label: key_of.get(label) for label in labels}, name_of, ignore)
    if as_json:
        return print_json(result)
    _show_adopted(result)
    say(f"kbc now works on these labels in {options.place(base)} (run {result.run}).")
    if result.more:
        to_copy(f"It ignores the other labels' nodes. To add them: {as_invoked(result.more)}")
    next_step("kbc status")


def _show_adopted(result: Adopted) -> None:
    rows = [(own.label, own.key, _name(own), result.nodes[own.label]) for own in result.labels]
    table(["label", "key", "name", "nodes"], rows[:SHOWN_RELATIONS])
    if len(rows) > SHOWN_RELATIONS:
        say(f"{len(rows) - SHOWN_RELATIONS:,} more labels are listed by --json.")
    by_kind = defaultdict(list)
    for use in result.properties:
        by_kind[_READ_AS.get(use.kind, use.kind)].append(use.property)
    if by_kind:
        table(["read as", "properties"], [(kind, ", ".join(own)) for kind, own in sorted(by_kind.items())])
    if keyless := [own.label for own in result.labels if not own.key]:
        say(f"{some(keyless)} nodes have no key property. Each goes by its name, and by name#id among namesakes.")
    if result.sources:
        say(f"{some(result.sources)} nodes are read as the texts of the nodes that they mention, and get no proposals.")
    if result.ignored:
        say(f"Left out: {', '.join(result.ignored)}.")


def _name(label: Label) -> str | None:
    return f"{label.name}+{label.last_name}" if label.last_name else label.name


@click.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show counts, gaps by relation and property, and the model's age.

    Example: kbc status
    """
    base = options.knowledge_base()
    result = base.status()
    if as_json:
        return print_json(result)
    if result.unadopted:
        say(
            f"The graph in {options.place(base)} has labels that kbc does not work on yet: {some([*result.unadopted])}."
        )
        say("Adopting them changes none of their nodes, and shows what kbc will read.")
        return next_step(result.next)
    sizes = f"{counted(result.entities, 'entity')}, {counted(result.facts, 'fact')}"
    say(f"{sizes} and {counted(result.proposals, 'proposal')} in {options.place(base)}.")
    if result.texts:
        say(f"Entities with a text: {result.texts:,}.")
    _show_gaps(result.relations)
    age = result.model_age_seconds
    say("No model yet." if age is None else f"The newest model is {timedelta(seconds=round(age))} old.")
    next_step(result.next)


def _show_gaps(relations: list[RelationStatus]) -> None:
    edges = [row for row in relations if row.kind == "edge"]
    if edges:
        width = 5 if any(row.tail_gaps for row in edges[:SHOWN_RELATIONS]) else 4
        rows = [(r.relation, r.facts, r.gaps, r.proposals, r.tail_gaps)[:width] for r in edges[:SHOWN_RELATIONS]]
        table(["relation", "facts", "subjects without it", "proposals", "tails without it"][:width], rows)
    lacking = [(r.relation, r.facts, r.gaps, r.proposals) for r in relations if r.kind == "property" and r.gaps]
    if lacking:
        table(["property", "values", "nodes without it", "proposals"], lacking[:SHOWN_RELATIONS])
    if more := len(relations) - len(edges[:SHOWN_RELATIONS]) - len(lacking[:SHOWN_RELATIONS]):
        say(f"--json lists {more:,} more: smaller relations, and properties that few or no nodes lack.")
    if any(row.gaps or row.tail_gaps for row in relations):
        learned = "`kbc propose` also learns where a blank is right, and counts those apart, as not applicable."
        say(as_invoked(f"These counts go by labels alone. {learned}"))
