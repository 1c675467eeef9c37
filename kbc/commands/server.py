"""Neo4j itself: browse, and the private server."""

import os
import sys
import webbrowser
from pathlib import Path

import click

from kbc.commands import options
from kbc.commands.output import next_step, print_json, say, to_copy
lazy from kbc.cache import background


@click.command(short_help="Open Neo4j Browser on the best proposals.")
@options.relations
@click.option("--favourites", type=options.FILE, help="Where to write the .zip file of saved queries.")
@options.overwrite
@options.as_json
def browse(relations: tuple[str, ...], favourites: Path | None, overwrite: bool, as_json: bool) -> None:
    """Open Neo4j Browser on the best proposals, and show the private server's password.

    Example: kbc browse --relation 门
    """
    base = options.knowledge_base()
    favourites, style = base.browser_files(favourites, overwrite)
    url = base.browse(*relations)
    user, password = ("neo4j", base.server.password) if base.private else (None, None)
    if as_json:
        return print_json({"url": url, "user": user, "password": password, "favourites": favourites, "style": style})
    to_copy(url + "\n")
    if base.private:
        to_copy(f"Log in as {user} with the password {password}")
    else:
        say("Log in as you do with NEO4J_USERNAME. If Browser is not on port 7474, change the link.")
    say("Then run the query in the editor, and click a proposal for its reason.\n")
    say("To get kbc's queries as favourites, drop this file on Browser's window:")
    to_copy(f"  {favourites}")
    if style:
        say("To colour and caption proposals, drop this one too. It replaces your style there:")
        to_copy(f"  {style}")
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
    if action == "stop":
        background.stop()
    result = {"start": base.server.start, "stop": base.server.stop, "status": base.server.status}[action]()
    if as_json:
        return print_json(result)
    if result.running:
        say(f"The private Neo4j is running at {result.bolt}, with Browser at {result.browser}")
    else:
        say("The private Neo4j is stopped. Any command that needs it starts it again.")
    to_copy(f"Its store is {result.store}")
    if not base.private:
        say("NEO4J_URI is set, so other commands use that server instead.")
    next_step("kbc status" if result.running else "kbc server start")
