"""Neo4j itself: browse, and the private server."""

import json
import os
import sys
import webbrowser
import zipfile
from pathlib import Path

import click

from kbc import storage
from kbc.commands import options
from kbc.commands.output import next_step, print_json, say


@click.command()
@options.relations
@click.option(
    "--favourites",
    type=options.FILE,
    help="Where to write the .zip file of saved queries.",
)
@options.overwrite
@options.as_json
def browse(relations: tuple[str, ...], favourites: Path | None, overwrite: bool, as_json: bool) -> None:
    """Open Neo4j Browser on the best proposals, and show the private server's password.

    Example: kbc browse --relation 门
    """
    base = options.knowledge_base()
    queries, style = base.browser_setup()
    favourites = storage.check_new(favourites, overwrite) if favourites else base.home / "kbc-queries.zip"
    with storage.replacing(favourites) as file, zipfile.ZipFile(file, "w") as archive:
        for name, text in queries.items():
            archive.writestr(f"kbc/{name}", text)
    url, password = base.browse(*relations), base.server.password if base.private else None
    if as_json:
        user = "neo4j" if base.private else None
        return print_json({"url": url, "user": user, "password": password, "favourites": favourites})
    say(url)
    if base.private:
        say(f"Log in as neo4j with the password {password}, then run the query in the editor.")
    else:
        say("Log in as you do with NEO4J_USERNAME. If Browser is not on port 7474, change the link.")
        say("To colour and caption proposals, run this in Browser once (it replaces your style there):")
        say(f":style {json.dumps(style)}")
    say(f"To get kbc's queries as favourites, drop this file on Browser's window: {favourites}")
    next_step("kbc review")
    # Without a desktop, webbrowser would start a text browser in this terminal.
    if sys.stdout.isatty() and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
        webbrowser.open(url)


@click.command()
@click.argument("action", type=click.Choice(["start", "stop", "status"]))
@options.as_json
def server(action: str, as_json: bool) -> None:
    """Manage the private Neo4j. Other commands start it when they need it.

    Example: kbc server stop
    """
    base = options.knowledge_base()
    result = {"start": base.server.start, "stop": base.server.stop, "status": base.server.status}[action]()
    if as_json:
        return print_json(result)
    state = f"running at {result.bolt}, with Browser at {result.browser}" if result.running else "not running"
    say(f"The private Neo4j is {state}. Its store is {result.store}.")
    if not base.private:
        say("NEO4J_URI is set, so other commands use that server instead.")
    next_step("kbc status")


COMMANDS = [browse, server]
