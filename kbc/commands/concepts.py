"""The ontology: induce, concepts."""

import heapq
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
from rich.cells import cell_len

from kbc.commands import options
from kbc.commands.output import next_for_real, next_step, print_json, say, table, to_copy
from kbc.data.hierarchy import Concept, Hierarchy
from kbc.runtime.wording import counted, quoted

WIDTH = 80
EXAMPLES = 4
SIBLINGS = 4  # earlier ones, which halve a concept's claim to be shown
SHOWN_MEMBERS, SHOWN_ATTRIBUTES = 40, 30


@click.command()
@click.option("--text", is_flag=True, help="Learn from the FILES, not from the graph: CoNLL-U, or plain text.")
@click.argument("files", nargs=-1, type=options.FILE)
@click.option("--split-compounds", is_flag=True, help='Take "horse leg" as two nouns.')
@click.option("--encoding", help="The files' encoding, if it is not recognised.")
@click.option(
    "--most-concepts", type=options.COUNT, metavar="N", default=2000, show_default=True, help="The largest stay."
)
@click.option(
    "--seed", type=click.IntRange(0), metavar="N", default=0, show_default=True, help="Of the random choices."
)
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
        return next_for_real()
    counts = f"{counted(result.concepts, 'concept')} and {counted(result.attributes, 'attribute')}"
    say(f"Wrote {counts} to {options.place(base)} (run {result.run}).")
    next_step("kbc concepts")


@click.command(short_help="Show the tree of concepts, or one of them.")
@click.argument("name", required=False)
@click.option("--top", type=options.COUNT, metavar="K", help="Concepts to show: by default 120, or 20 under NAME.")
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
    next_step(f"kbc concepts {quoted(hierarchy.concepts[0].key)}")


def _show_concept(hierarchy: Hierarchy, concept: Concept, lines: int) -> None:
    say(f"{_title(concept)}: {counted(concept.size, 'member')}", "bold")
    if above := hierarchy.ancestors(concept.key):
        say("Under: " + ", ".join(_title(hierarchy.by_key[key]) for key in above))
    if namesakes := [c.key for c in hierarchy.concepts if c.name == concept.name and c.key != concept.key]:
        say("Others of this name: " + ", ".join(namesakes))
    members = [hierarchy.names.get(key, key) for key in concept.members]
    say("Members: " + ", ".join(members[:SHOWN_MEMBERS]) + (", ..." if len(members) > SHOWN_MEMBERS else "") + "\n")
    _show_tree(hierarchy, concept.key, lines)
    names: dict[str | None, str] = {None: "", **{c.key: _title(c) for c in hierarchy.concepts}}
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
        to_copy(line)
    if tree:
        legend = "with (members, +concepts not shown below). Members are also inferred from the concepts below."
        say(f"{len(tree):,} of {len(hierarchy.concepts):,} concepts, {legend}\n", "dim")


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
            more = sum(below.key not in shown for below in hierarchy.children[child.key])
            line = f"{'  ' * level}{_title(child)} ({child.size:,}{f', +{more:,}' if more else ''})"
            yield _with_examples(
                line, [hierarchy.names.get(member, member) for member in islice(child.members, EXAMPLES)]
            )
            yield from branch(child.key, level + 1)

    return branch(root, 0)


def _title(concept: Concept) -> str:
    """French may be a language or a cuisine, so its relation is shown. 鳞翅目 says its own."""
    relation = concept.key.partition("=")[0]
    stated = f"{relation}={concept.name}"
    is_value = any(attribute.name == stated for attribute in concept.attributes)
    return stated if is_value and not concept.name.endswith(relation) else concept.name


def _with_examples(line: str, examples: list[str]) -> str:
    """As many as fit."""
    longer = (f"{line}: {', '.join(examples[:count])}" for count in range(len(examples), 0, -1))
    return next((text for text in longer if cell_len(text) <= WIDTH), line)
