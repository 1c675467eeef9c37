"""server.json: the private server's password, ports and process."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from kbc.errors import newer_format
from kbc.runtime import storage

STORE_FORMAT = 1  # also that of a store which records none
# Clear of Neo4j's own 7687 and 7474, which a server of the user's may want later.
FIRST_BOLT, FIRST_HTTP = 17687, 17474


@dataclass(frozen=True)
class State:
    password: str
    bolt: int = FIRST_BOLT
    http: int = FIRST_HTTP
    pid: int | None = None
    ready: bool = False
    format: int = STORE_FORMAT

    def save(self, file: Path) -> None:
        with storage.replacing(file) as stream:
            stream.write(json.dumps(asdict(self)).encode())


def load_state(file: Path) -> State | None:
    """None if the file is missing or damaged."""
    try:
        stored = dict(json.loads(file.read_bytes()))
        if stored.get("format", STORE_FORMAT) > STORE_FORMAT:
            raise newer_format(f"The store in {file.parent}", stored["format"], STORE_FORMAT)
        match state := State(**stored):
            case State(password=str(), bolt=int(), http=int(), pid=int() | None):
                return state
    except FileNotFoundError, ValueError, TypeError:
        pass
    return None
