"""One run writes at a time, and only to a graph whose format this kbc knows.

The lock is an open transaction, which the network or an administrator can end at any moment. So a writer confirms it
before each commit, and the next writer reads nothing until every transaction of the last one has ended.
"""

import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import neo4j
from neo4j import exceptions

from kbc.cypher import lock as cypher
from kbc.errors import KbcError, newer_format
from kbc.graph.connection import Connection, Row
from kbc.graph.failures import DRIVER_ERRORS, UNREACHABLE
from kbc.runtime import progress

GRAPH_FORMAT = 2  # the newest; a run records 1 unless a reader of that format would misread it
HEARTBEAT = 0.5  # seconds


def check_format(graph: Connection) -> None:
    ((found,),) = graph.read(cypher.NEWEST_FORMAT)
    if (found or GRAPH_FORMAT) > GRAPH_FORMAT:
        raise newer_format(f"The graph at {graph.address}", found, GRAPH_FORMAT)


@contextmanager
def sole_writer(graph: Connection, creates_entities: bool = False) -> Iterator[None]:
    """Entity may be a label of the user's, so it is constrained only when kbc adds to it."""
    graph.check_room()
    _constrain(graph, {"KbcRun", "Entity"} if creates_entities else {"KbcRun"})
    ((database,),) = graph.read(cypher.DATABASE_NAME)
    with graph.session() as session:
        lock = _Lock(graph, database, _wait_for_turn(graph, database, session))
        with lock.kept_alive():
            lock.end_earlier_writes()
            with graph.fenced_by(lock):
                check_format(graph)
                graph.write(cypher.MARK_INTERRUPTED)
                yield


def _constrain(graph: Connection, labels: set[str]) -> None:
    missing = sorted(labels.difference(label for (label,) in graph.read(cypher.PREPARED_LABELS)))
    statements = [cypher.CONSTRAINTS[label] for label in missing]
    try:
        for statement in statements:
            graph.write(statement)
    except KbcError as error:
        code = getattr(error.__cause__, "code", None) or ""
        if not (".Schema." in code or code.endswith("Security.Forbidden")):
            raise
        who = "Put that right, then" if ".Schema." in code else "Ask someone with the architect or admin role to"
        raise KbcError(
            f"kbc could not create the uniqueness constraints that it needs, and wrote nothing. {error}\n"
            f"{who} run this once, and run the command again:\n" + "\n".join(f"  {line};" for line in statements)
        ) from error


def _wait_for_turn(graph: Connection, database: str, session: neo4j.Session) -> neo4j.Transaction:
    def holders() -> list[Row]:
        # A cluster's member shows only its own transactions, and a write goes to the one that has the lock.
        with graph.session() as asking:
            return asking.run(cypher.HOLDER, database=database).values()

    this_process, holder = f"process {os.getpid()} on {socket.gethostname()}", holders()
    with progress.stage(f"Waiting for {f'kbc {holder[0][0]!s}' if holder else 'another kbc'} to finish writing"):
        while True:
            try:
                transaction = session.begin_transaction({"kbc_lock": this_process}, timeout=0)
                transaction.run(cypher.LOCK).consume()
                return transaction
            except UNREACHABLE:
                if not holder:
                    raise
                holder = holders()  # a waiting connection is silent, so a proxy may have closed it


class _Lock:
    """The fence of a connection that holds the lock."""

    def __init__(self, graph: Connection, database: str, transaction: neo4j.Transaction) -> None:
        self._graph, self._database, self._transaction = graph, database, transaction
        self.writer = secrets.token_hex(8)
        self._in_use = threading.Lock()  # a transaction is not thread-safe
        self._failure: str | None = None

    def confirm(self) -> None:
        self._run("RETURN 1")

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        released = threading.Event()
        heartbeat = threading.Thread(target=self._watch, args=[released], daemon=True)
        heartbeat.start()
        try:
            yield
        finally:
            released.set()
            heartbeat.join()
            with self._in_use, suppress(*DRIVER_ERRORS):
                self._transaction.close()

    def end_earlier_writes(self) -> None:
        """They are listed in the lock's own transaction, so none of them can be a later holder's."""
        with progress.stage("Waiting for the last writer's transactions to end"):
            while earlier := self._run(cypher.OPEN_WRITES, database=self._database, writer=None):
                self._terminate(earlier)
                time.sleep(0.1)

    def _watch(self, released: threading.Event) -> None:
        """Keeps the connection from being idle, and ends a statement that commits as it goes once it may not."""
        try:
            while not released.wait(HEARTBEAT):
                self.confirm()
                self._graph.check_room()
        except KbcError as error:
            self._failure = str(error)
            with suppress(KbcError), self._graph.session() as session:
                self._terminate(session.run(cypher.OPEN_WRITES, database=self._database, writer=self.writer).values())

    def _terminate(self, transactions: list[Row]) -> None:
        # Another user's may be visible and yet not ours to end.
        with self._graph.session() as session, suppress(exceptions.ClientError):
            session.run(cypher.TERMINATE, ids=[id_ for (id_,) in transactions]).consume()

    def _run(self, query: str, **parameters: object) -> list[Row]:
        with self._in_use:
            if not self._failure:
                try:
                    return self._transaction.run(query, parameters).values()
                except DRIVER_ERRORS:
                    self._failure = (
                        f"kbc lost the writers' lock on {self._graph.address}, because its connection was closed or "
                        "its transaction was terminated, and has stopped writing. To carry on, run the command again."
                    )
            raise KbcError(self._failure)
