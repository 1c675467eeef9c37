"""Every write belongs to a run, and one run writes at a time."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from kbc.cypher import runs as cypher
from kbc.graph.connection import Connection
from kbc.graph.lock import GRAPH_FORMAT
from kbc.records import Proposal, Run

FIRST_FORMAT = 1  # of a run, until its journal holds something that must not be lost


@dataclass
class OpenRun:
    id: str
    summary: str = ""


@contextmanager
def recorded(
    graph: Connection,
    command: str,
    settings: Mapping[str, object],
    proposals: Iterable[Proposal] = (),
    new_format: bool = False,
) -> Iterator[OpenRun]:
    """The caller is the sole writer. `proposals` are those that it writes or decides.

    A kbc that knows only edges would forget a rejected value, and undo an accepted one into a proposed edge.
    """
    run = OpenRun(secrets.token_hex(4))
    graph.write(
        cypher.BEGIN,
        run=run.id,
        command=command,
        format=GRAPH_FORMAT if new_format or any(proposal.kind != "edge" for proposal in proposals) else FIRST_FORMAT,
        settings=json.dumps(settings, ensure_ascii=False, default=str),
    )
    yield run
    graph.write(cypher.FINISH, run=run.id, summary=run.summary)


def list_runs(graph: Connection) -> list[Run]:
    """Newest first."""
    rows = graph.read(cypher.LIST)
    return [
        Run(id_, name, started, state, json.loads(settings), text) for id_, name, started, state, settings, text in rows
    ]
