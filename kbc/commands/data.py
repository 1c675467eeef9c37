"""Facts in and out: import, adopt, status, query, export."""

import json
from datetime import timedelta
from itertools import cycle
from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.output import SHOWN_RELATIONS, as_invoked, next_for_real, next_step, print_json, say, table, to_copy
from kbc.loaders.formats import FORMATS
from kbc.runtime.wording import counted, quoted, some


@click.command("import", short_help="Load triples or infobox tables from files.")
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option("--names", type=options.FILE, help="A file of id, name rows, for triples that hold ids.")
@click.option("--encoding", help="The files' encoding, if it is not recognised.")
@click.option(
    "--format", "format_", type=click.Choice(list(FORMATS)), help="The files' format, if it is not recognised."
)
@click.option(
    "--columns",
    help="Such as head,tail,relation or head,科,目; or the header's own names for the triple or the subject.",
)
@click.option("--split/--no-split", default=True, help="Whether 腊肠、米 is two values.  [default: split]")
@click.option("--split-at", metavar="CHARS", help="Also divide values at each of these characters, such as ' ,'.")
@click.option("--separator", metavar="S", help="What divides a table's columns, if it is not recognised.")
@click.option("--sheet", "sheets", multiple=True, metavar="NAME", help="Only this sheet; may be repeated.")
@click.option("--dry-run", is_flag=True, help="Show how the files are read, and write nothing.")
@options.as_json
def import_(
    files: tuple[Path, ...],
    names: Path | None,
    encoding: str | None,
    format_: str | None,
    columns: str | None,
    split: bool,
    split_at: str | None,
    separator: str | None,
    sheets: tuple[str, ...],
    dry_run: bool,
    as_json: bool,
) -> None:
    """Load triples or infobox tables: TSV, CSV, Excel, JSON, Parquet or RDF; - is standard input. Safe to repeat.

    Example: kbc import infobox.tsv
    """
    base = options.knowledge_base()
    titles = [title.strip() for title in columns.replace("，", ",").split(",")] if columns else []
    result = base.import_files(
        *files,
        names=names,
        encoding=encoding,
        format=format_,
        columns=titles,
        split_lists=split,
        separator=separator,
        split_at=split_at,
        sheets=sheets,
        dry_run=dry_run,
    )
    if as_json:
        return print_json(result)
    for note in result.notes:
        say(note)
    if dry_run:
        table(["head", "relation", "tail"], result.sample)
    say(
        f"{'Would add' if dry_run else 'Added'} {counted(result.added, 'fact')} to {options.place(base)}; "
        f"{result.already_present:,} already present, {result.skipped:,} skipped."
    )
    if dry_run:
        return next_for_real()
    next_step("kbc propose", f"or {as_invoked('kbc status')}, to choose a --relation")


@click.command()
@click.option("--label", "labels", multiple=True, required=True, help="A label of your nodes; may be repeated.")
@click.option("--key", "keys", multiple=True, required=True, help="Its unique property: one for all, or one for each.")
@click.option("--name", "names", multiple=True, help="Its readable property, likewise.  [default: name or title]")
@options.as_json
def adopt(labels: tuple[str, ...], keys: tuple[str, ...], names: tuple[str, ...], as_json: bool) -> None:
    """Work on the nodes that your graph already has. They are not changed.

    Example: kbc adopt --label Person --key id --label Movie --key title
    """
    if len(keys) not in (1, len(labels)) or len(names) not in (0, 1, len(labels)):
        raise click.UsageError("Give --key, and --name if you use it, once for all labels or once for each.")
    base = options.knowledge_base()
    result = base.adopt(*(dict(zip(labels, cycle(properties), strict=False)) for properties in (keys, names)))
    if as_json:
        return print_json(result)
    table(["label", "key", "name", "nodes"], [(a.label, a.key, a.name, result.nodes[a.label]) for a in result.labels])
    say(f"kbc now works on these labels in {options.place(base)} (run {result.run}).")
    if result.more:
        to_copy(f"It ignores the other labels' nodes. To add them: {as_invoked(result.more)}")
    next_step("kbc status")


@click.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show counts, gaps by relation and the model's age.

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
        if keyless := [label for label, key in result.unadopted.items() if not key]:
            say(f"To adopt {some(keyless)}, first give each node a property that is unique.")
        say("Adopting them changes none of their nodes. Check the keys, and drop the labels that you do not need.")
        return next_step(result.next)
    sizes = f"{counted(result.entities, 'entity')}, {counted(result.facts, 'fact')}"
    say(f"{sizes} and {counted(result.proposals, 'proposal')} in {options.place(base)}.")
    if result.relations:
        rows = [(r.relation, r.facts, r.gaps, r.proposals) for r in result.relations[:SHOWN_RELATIONS]]
        table(["relation", "facts", "subjects without it", "proposals"], rows)
    if len(result.relations) > SHOWN_RELATIONS:
        say(f"{len(result.relations) - SHOWN_RELATIONS:,} smaller relations are listed by --json.")
    age = result.model_age_seconds
    say("No model yet." if age is None else f"The newest model is {timedelta(seconds=round(age))} old.")
    next_step(result.next)


@click.command()
@click.argument("cypher")
@options.as_json
def query(cypher: str, as_json: bool) -> None:
    """Run a read-only Cypher query.

    Example: kbc query "MATCH (e:Entity) RETURN count(e)"
    """
    rows = options.knowledge_base().query(cypher)
    if as_json:
        return print_json(rows)
    if rows:
        table(list(rows[0]), [list(map(_as_text, row.values())) for row in rows])
    say(f"{counted(len(rows), 'row')}.")
    next_step("kbc browse", "to see results as a graph")


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


@click.command(short_help="Write facts, proposals or the ontology to a file.")
@click.argument("file", type=options.FILE)
@click.option(
    "--what",
    type=click.Choice(["facts", "proposals", "ontology"]),
    default="facts",
    show_default=True,
    help="What to write.",
)
@options.overwrite
@options.as_json
def export(file: Path, what: str, overwrite: bool, as_json: bool) -> None:
    """Write facts, undecided proposals or the ontology to a .tsv, .csv, .jsonl, .xlsx, .ttl or .nt file.

    Example: kbc export proposals.csv --what proposals
    """
    rows = options.knowledge_base().export(file, what, overwrite)
    if as_json:
        return print_json({"file": file, "rows": rows})
    say(f"Wrote {rows:,} {'edges of the ontology' if what == 'ontology' else what} to {file}.")
    if what == "proposals" and rows:
        next_step(f"kbc accept --file {quoted(file)}", "after deleting unwanted rows")
    else:
        next_step("kbc status")
