"""Fetch the server's jars from a Maven repository. Neo4j is GPL-3, so kbc ships none of it."""

import hashlib
import os
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

import requests
from filelock import FileLock
from jgo.constants import MAVEN_CENTRAL_URL
from requests.adapters import HTTPAdapter, Retry

from kbc.errors import KbcError
from kbc.runtime import storage
from kbc.runtime.pools import pooled

MIRROR = "KBC_MAVEN_MIRROR"
CONNECTIONS = 6
PINS = files("kbc.graph.server") / "jars.sha256"


def pinned_jars(sums: Traversable = PINS) -> dict[str, str]:
    """Repository path -> SHA-256."""
    lines = sums.read_text("ascii").splitlines()
    return {path: digest for digest, path in map(str.split, lines)}


def fetch_jars(pins: dict[str, str], cache: Path) -> Path:
    """A folder with exactly these jars. Whole files are kept, so an interrupted download carries on."""
    folder = cache / f"neo4j-{hashlib.sha256(''.join(pins.values()).encode()).hexdigest()[:12]}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        missing = [path for path, digest in pins.items() if not _is_whole(folder / Path(path).name, digest)]
        if not missing:
            return folder
        for partial in folder.glob(".*.partial"):
            partial.unlink()
        with requests.Session() as session:
            retries = Retry(3, backoff_factor=1, status_forcelist=[429, 502, 503])
            for scheme in ("https://", "http://"):
                session.mount(scheme, HTTPAdapter(max_retries=retries))
            pooled("Downloading Neo4j", lambda path: _download(session, path, pins[path], folder), missing, CONNECTIONS)
    return folder


def _is_whole(jar: Path, digest: str) -> bool:
    return jar.exists() and hashlib.sha256(jar.read_bytes()).hexdigest() == digest


def _download(session: requests.Session, path: str, digest: str, folder: Path) -> None:
    name = Path(path).name
    advice = f"Run the command again to carry on, or set {MIRROR} to the URL of a mirror of Maven Central."
    try:
        response = session.get(f"{(os.environ.get(MIRROR) or MAVEN_CENTRAL_URL).rstrip('/')}/{path}", timeout=120)
    except requests.RequestException as error:
        # The exception's own text holds the URL, which may hold a mirror's password.
        raise KbcError(f"Could not download {name} ({type(error).__name__}). {advice}") from None
    if not response.ok:
        raise KbcError(f"Could not download {name} (HTTP {response.status_code}). {advice}")
    if hashlib.sha256(response.content).hexdigest() != digest:
        raise KbcError(f"The download of {name} does not match its pinned SHA-256 sum and was discarded. {advice}")
    with storage.replacing(folder / name) as file:
        file.write(response.content)
