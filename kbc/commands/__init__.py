"""The command line: parse, call the API, print."""

import io
import os
import sys
from contextlib import nullcontext
from itertools import chain

import click

from kbc.commands import asking, concepts, data, deciding, learning, proposing, review, server, surveying
from kbc.commands.output import COMMAND_LINE, as_invoked, printable
from kbc.commands.progress_display import progress_display
from kbc.errors import KbcError
from kbc.runtime import distributed, progress

SECTIONS: dict[str, list[click.Command]] = {
    "Start": [proposing.demo, data.import_, surveying.adopt, surveying.status],
    "Complete": [proposing.propose, asking.predict, asking.explain, asking.audit],
    "Decide": [server.browse, deciding.proposals, review.review, deciding.accept, deciding.reject, deciding.decide],
    "Correct and take back": [data.remove, deciding.runs, deciding.undo],
    "Concepts": [concepts.induce, concepts.concepts],
    "Models": [learning.train, learning.evaluate, learning.vectors],
    "Data and server": [data.query, data.export, server.server],
}


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[COMMAND_LINE] = list(args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:9}", command.get_short_help_str(65)) for command in commands])

    def invoke(self, ctx: click.Context) -> object:
        try:
            with nullcontext() if distributed.launched_rank() else progress.reporting_to(progress_display()):
                return super().invoke(ctx)
        except KbcError as error:
            raise click.ClickException(as_invoked(printable(str(error)))) from error
        except MemoryError as error:
            raise click.ClickException("Out of memory. Close other programs, and run the command again.") from error
        except KeyboardInterrupt:
            click.echo("\nStopped. Run the command again to carry on.", err=True)
            ctx.exit(130)
        except BrokenPipeError:
            raise
        except OSError as error:
            place = f" ({error.filename})" if error.filename else ""
            raise click.ClickException(
                f"{error.strerror or error}{place}. Put that right and run the command again."
            ) from error


@click.group(
    cls=_Commands, commands=[*chain(*SECTIONS.values())], context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("--demo", is_flag=True, help="Work on the demo's graph.")
@click.version_option(package_name="kbc")
def cli(demo: bool) -> None:
    """Find the facts that a Neo4j graph lacks, and write them back for review.

    \b
    Example: kbc import infobox.tsv
             kbc propose --relation 门
             kbc browse

    For a graph that is already in Neo4j, start with `kbc status`.

    kbc uses the server that NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE name. Without them it
    starts a private one.
    """
    if distributed.launched_rank():  # under torchrun, the other processes only help the first, with these two
        if click.get_current_context().invoked_subcommand in ("train", "propose"):
            distributed.job(lambda: None)
        sys.exit()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # No command needs pandas, but the driver and LightGBM would load it where it is installed, which takes 0.3 s.
    sys.modules.setdefault("pandas", None)  # type: ignore[arg-type]
    os.environ.setdefault("KBC_BACKGROUND", "1")
    cli(prog_name="kbc")
