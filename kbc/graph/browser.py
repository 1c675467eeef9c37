"""What Neo4j Browser needs to show a graph: a link, and files to drop on its window."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from kbc.cypher import browser
from kbc.graph.connection import Connection, user_name
from kbc.graph.nodes import adopted_labels
from kbc.graph.server import USER, PrivateServer
from kbc.runtime import storage


def link(graph: Connection, private: PrivateServer | None, relations: Sequence[str]) -> str:
    query = browser.best_proposals(relations)
    if private:
        return browser.link(str(private.status().browser), graph.address, USER, query)
    return browser.link(_stock_page(graph.address), graph.address, user_name(), query)


def write_files(graph: Connection, private: bool, favourites: Path, style: Path) -> tuple[Path, Path | None]:
    """No style is written where logging in applies it, as on the private server with kbc's own labels."""
    adopted = graph.reading(adopted_labels)
    with storage.replacing(favourites, private=False) as file, zipfile.ZipFile(file, "w") as archive:
        for name, text in browser.saved_queries(adopted).items():
            archive.writestr(f"kbc/{name}", text)
    if private and not adopted:
        return favourites, None
    with storage.replacing(style, private=False) as file:
        file.write(json.dumps(browser.style(adopted)).encode())
    return favourites, style


def _stock_page(address: str) -> str:
    """Where a server with default ports has Browser."""
    host = urlsplit(address).hostname or "localhost"
    return f"http://{f'[{host}]' if ':' in host else host}:7474/browser/"
