"""Facts in and out: import, remove, query, export."""

import json
from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.deciding import SHOWN_SKIPPED
from kbc.commands.output import as_invoked, next_for_real, next_step, print_json, say, table
from kbc.errors import KbcError
from kbc.loaders.formats import FORMATS
from kbc.records import Imported
from kbc.runtime.wording import counted, quoted, some


@click.command("import", short_help="Load triples or infobox tables from files.")
@click.argument("files", nargs=-1, type=options.FILE)
@click.option("--names", type=options.FILE, help="A file of id, name rows. It also corrects the names that kbc stored.")
@options.texts
@click.option("--replace", is_flag=True, help="Remove the other stored values of the slots that the files fill.")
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
    texts: Path | None,
    replace: bool,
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
    """Load triples, infobox tables, or nodes and edges. It is safe to repeat.

    The files may be TSV, CSV, Excel, JSON, Parquet, GraphML or RDF (Turtle, N-Triples, N-Quads, TriG, RDF/XML or
    JSON-LD), and - is standard input. RELATION=FILE gives one relation to all the edges of a file.

    \b
    Example: kbc import infobox.tsv
             kbc import infobox.tsv --texts texts.tsv
             kbc import people.csv films.csv ACTED_IN=roles.csv
    """
    if not (files or names or texts):
        raise click.UsageError("Give a file to import, as in `kbc import infobox.tsv`.")
    base = options.knowledge_base()
    titles = [title.strip() for title in columns.replace("，", ",").split(",")] if columns else []
    result = base.import_files(
        *files,
        names=names,
        texts=texts,
        encoding=encoding,
        format=format_,
        columns=titles,
        split_lists=split,
        separator=separator,
        split_at=split_at,
        sheets=sheets,
        dry_run=dry_run,
        replace=replace,
    )
    if as_json:
        return print_json(result)
    for note in result.notes:
        say(note)
    if dry_run and files:
        table(["head", "relation", "tail"], result.sample)
    if files or names:
        say(
            f"{'Would add' if dry_run else 'Added'} {counted(result.added, 'fact')} to {options.place(base)}; "
            f"{result.already_present:,} already present, {result.skipped:,} skipped."
        )
    if texts or result.texts:
        _show_texts(result, dry_run, options.place(base))
    if replace:
        say(f"{'Would remove' if dry_run else 'Removed'} {counted(result.removed, 'value')} that the input replaces.")
    if result.renamed or (names and not files):
        say(f"{'Would rename' if dry_run else 'Renamed'} {counted(result.renamed, 'entity')}.")
    if dry_run:
        return next_for_real()
    if result.removed or result.renamed:
        return next_step("kbc propose", f"or {as_invoked('kbc undo')} {result.run}")
    next_step("kbc propose", f"or {as_invoked('kbc status')}, to choose a --relation")


def _show_texts(result: Imported, dry_run: bool, place: str) -> None:
    say(f"{'Would store' if dry_run else 'Stored'} {counted(result.texts, 'new or changed text')} in {place}.")
    if keys := result.unmatched_texts:
        say(f"Left out {counted(len(keys), 'text')} whose key fits no entity: {some([key[:60] for key in keys])}.")


@click.command(short_help="Take wrong facts out.")
@click.argument("triple", nargs=-1, metavar="[HEAD RELATION TAIL]")
@click.option("--file", type=options.FILE, help="The facts that this file lists, in any format that import reads.")
@click.option("--dry-run", is_flag=True, help="Count the facts, and remove nothing.")
@options.as_json
def remove(triple: tuple[str, ...], file: Path | None, dry_run: bool, as_json: bool) -> None:
    """Take stored facts out. Their nodes stay, and `kbc undo` brings them back with all their properties.

    Example: kbc remove 银杏 门 被子植物门
    """
    if len(triple) != (0 if file else 3):
        raise click.UsageError("Give HEAD RELATION TAIL, or --file.")
    base = options.knowledge_base()
    result = base.remove(file or [(triple[0], triple[1], triple[2])], dry_run)
    if triple and result.not_found:
        raise KbcError(
            f"{' '.join(triple)} is not a stored fact. Check its spelling and direction; "
            "if it is a proposal, use `kbc reject`."
        )
    if as_json:
        return print_json(result)
    what = " ".join(triple) or counted(result.removed, "fact")
    say(f"{'Would remove' if dry_run else 'Removed'} {what} from {options.place(base)}.")
    if result.not_found:
        say(f"Not in the graph: {counted(len(result.not_found), 'fact')}.")
        table(["head", "relation", "tail"], result.not_found[:SHOWN_SKIPPED])
    if dry_run:
        return next_for_real()
    next_step("kbc status", f"or {as_invoked('kbc undo')} {result.run}" if result.run else "")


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
@options.relations
@click.option("--min-confidence", type=options.SHARE, default=0, metavar="C", help="Only proposals at or above this.")
@options.overwrite
@options.as_json
def export(
    file: Path, what: str, relations: tuple[str, ...], min_confidence: float, overwrite: bool, as_json: bool
) -> None:
    """Write facts, undecided proposals or the ontology to a .tsv, .csv, .jsonl, .xlsx, .ttl or .nt file.

    Example: kbc export proposals.csv --what proposals
    """
    rows = options.knowledge_base().export(file, what, overwrite, relations, min_confidence)
    if as_json:
        return print_json({"file": file, "rows": rows})
    say(f"Wrote {rows:,} {'edges of the ontology' if what == 'ontology' else what} to {file}.")
    if what == "proposals" and rows and file.suffix.lower() not in (".ttl", ".nt"):
        next_step(f"kbc decide {quoted(file)}", "after filling in verdict, or correction")
    else:
        next_step("kbc status")
