"""The ontology: induce, concepts."""

import heapq
from collections.abc import Iterator
from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.output import next_step, print_json, quoted, say, table
from kbc.hierarchy import Concept, Hierarchy

EXAMPLES = 4
SIBLINGS = 4  # earlier ones, which halve a concept's claim to be shown
SHOWN_MEMBERS, SHOWN_ATTRIBUTES = 40, 30


@click.command()
@click.option("--text", is_flag=True, help="Learn from the FILES, not from the graph: CoNLL-U, or plain text.")
@click.argument("files", nargs=-1, type=options.FILE)
@click.option("--split-compounds", is_flag=True, help='Take "horse leg" as two nouns.')
@click.option("--encoding", help="The files' encoding, if it is not recognised.")
@click.option("--most-concepts", type=click.IntRange(1), default=2000, show_default=True)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--dry-run", is_flag=True, help="Show the concepts, and write nothing.")
@options.as_json
def induce(
    text: bool,
    files: tuple[Path, ...],
    split_compounds: bool,
    encoding: str | None,
    most_concepts: int,
    seed: int,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Learn a hierarchy of concepts and their attributes. It replaces kbc's earlier one.

    \b
    Example: kbc induce
             kbc induce --text corpus.conllu.gz
    """
    if text != bool(files):
        raise click.UsageError("--text and files go together, as in `kbc induce --text corpus.conllu`.")
    base = options.knowledge_base()
    result = base.induce(
        *files,
        split_compounds=split_compounds,
        encoding=encoding,
        most_concepts=most_concepts,
        seed=seed,
        dry_run=dry_run,
    )
    if as_json:
        return print_json(result)
    _show_tree(result.hierarchy, None, 20)
    if dry_run:
        say(f"Dry run: {result.concepts:,} concepts were not written.")
        return next_step("kbc induce", "with the same options, but for --dry-run")
    counts = f"{result.concepts:,} concepts and {result.attributes:,} attributes"
    say(f"Wrote {counts} to {options.place(base)} (run {result.run}).")
    next_step("kbc concepts")


@click.command()
@click.argument("name", required=False)
@click.option("--top", type=click.IntRange(1), help="Concepts to show.  [default: 120; under NAME, 20]")
@options.as_json
def concepts(name: str | None, top: int | None, as_json: bool) -> None:
    """Show the tree of concepts, or one concept's members and attributes.

    Example: kbc concepts 鳞翅目
    """
    hierarchy = options.knowledge_base().concepts()
    if as_json:
        return print_json(hierarchy.whole(name) if name else hierarchy)
    if name:
        _show_concept(hierarchy, hierarchy.whole(name), top or 20)
        return next_step("kbc export ontology.ttl --what ontology")
    _show_tree(hierarchy, None, top or 120)
    next_step(f"kbc concepts {quoted(hierarchy.concepts[0].name)}")


def _show_concept(hierarchy: Hierarchy, concept: Concept, lines: int) -> None:
    say(f"{concept.name}: {concept.size:,} members", "bold")
    if above := hierarchy.ancestors(concept.key):
        say("Under: " + ", ".join(hierarchy.by_key[key].name for key in above))
    if namesakes := [c.key for c in hierarchy.concepts if c.name == concept.name and c.key != concept.key]:
        say("Others of this name: " + ", ".join(namesakes))
    members = [hierarchy.names.get(key, key) for key in concept.members]
    say("Members: " + ", ".join(members[:SHOWN_MEMBERS]) + (", ..." if len(members) > SHOWN_MEMBERS else "") + "\n")
    _show_tree(hierarchy, concept.key, lines)
    names: dict[str | None, str] = {None: "", **{c.key: c.name for c in hierarchy.concepts}}
    own, inherited = ([a for a in concept.attributes if bool(a.inherited_from) == kind] for kind in (False, True))
    rows = [
        (a.name, a.weight, a.role or "", names.get(a.range, a.range), names[a.inherited_from])
        for a in own[:SHOWN_ATTRIBUTES] + inherited[:SHOWN_ATTRIBUTES]
    ]
    table(["attribute", "weight", "role", "range", "inherited from"], rows)
    if len(rows) < len(concept.attributes) or len(members) > SHOWN_MEMBERS:
        say("--json lists all members and attributes.")


def _show_tree(hierarchy: Hierarchy, root: str | None, lines: int) -> None:
    tree = list(tree_lines(hierarchy, root, lines))
    for line in tree:
        say(line)
    if tree:
        say(
            f"{len(tree):,} of {len(hierarchy.concepts):,} concepts, with (members, +concepts not shown below).\n",
            "dim",
        )


def tree_lines(hierarchy: Hierarchy, root: str | None, lines: int) -> Iterator[str]:
    """The largest concepts under the root, each once. Later siblings yield to deeper levels."""
    shown: dict[str | None, list[Concept]] = {root: []}
    queue: list[tuple[float, str, str | None]] = []

    def offer(parent: str | None) -> None:
        for place, child in enumerate(hierarchy.children[parent]):
            heapq.heappush(queue, (-child.size / (1 + place / SIBLINGS), child.key, parent))

    offer(root)
    while queue and len(shown) <= lines:
        _, key, parent = heapq.heappop(queue)
        if key not in shown:
            shown[parent].append(hierarchy.by_key[key])
            shown[key] = []
            offer(key)

    def branch(key: str | None, level: int) -> Iterator[str]:
        for child in shown[key]:
            examples = ", ".join(hierarchy.names.get(member, member) for member in list(child.members)[:EXAMPLES])
            more = sum(below.key not in shown for below in hierarchy.children[child.key])
            counts = f"{child.size:,}, +{more:,}" if more else f"{child.size:,}"
            yield f"{'  ' * level}{child.name} ({counts}){f': {examples}' if examples else ''}"
            yield from branch(child.key, level + 1)

    return branch(root, 0)


COMMANDS = [induce, concepts]
