"""A connection to one database, whose failures become messages that name the cause."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import neo4j
from neo4j import exceptions

from kbc.errors import KbcError
from kbc.graph.failures import DRIVER_ERRORS, explained, http_given
from kbc.graph.server import USER, PrivateServer

Row = list[Any]
ELEMENT_BYTES = 500  # of disk for a new node or edge, in the transaction log and the store together


# Every failure that the driver logs is retried, or reaches the user as an error.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Run(Protocol):
    """Runs a statement in one open transaction."""

    def __call__(self, query: str, /, **parameters: object) -> list[Row]: ...


class Fence(Protocol):
    """Decides whether a writer may still commit."""

    writer: str  # marks its transactions on the server

    def confirm(self) -> None:
        """Raises a KbcError if it may not."""


class Connection:
    def __init__(
        self, driver: neo4j.Driver, database: str | None, address: str, private: PrivateServer | None = None
    ) -> None:
        self.driver, self.database, self.address, self._private = driver, database, address, private
        self._fence: Fence | None = None
        self._fenced = threading.Lock()

    @classmethod
    def of_driver(cls, driver: neo4j.Driver, database: str | None) -> Connection:
        routed = isinstance(driver, neo4j.Neo4jDriver)
        address = driver.initial_addresses[0] if routed else driver.address  # type: ignore[attr-defined]
        scheme = ("neo4j" if routed else "bolt") + ("+s" if driver.encrypted else "")
        return cls(driver, database, f"{scheme}://{address}")

    @classmethod
    def to_private_server(cls, home: Path, database: str | None) -> Connection:
        server = PrivateServer(home)
        address = str(server.start().bolt)
        try:
            return cls.to(address, USER, server.password, database or "neo4j", server)
        except KbcError:
            if server.status().running:
                raise
        # Its database had failed, so it has just been stopped.
        return cls.to(str(server.start().bolt), USER, server.password, database or "neo4j", server)

    @classmethod
    def from_environment(cls, database: str | None) -> Connection:
        get = os.environ.get
        return cls.to(os.environ["NEO4J_URI"], user_name(), get("NEO4J_PASSWORD"), database or get("NEO4J_DATABASE"))

    @classmethod
    def to(
        cls, uri: str, user: str, password: str | None, database: str | None, private: PrivateServer | None = None
    ) -> Connection:
        if "@" in uri:
            raise KbcError("NEO4J_URI must not hold a user or password. Use NEO4J_USERNAME and NEO4J_PASSWORD.")
        if uri.lower().startswith("http"):
            raise http_given(uri)
        try:
            driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password) if password else None,
                connection_timeout=10,
                liveness_check_timeout=1,  # a proxy may have closed an idle connection
                max_transaction_retry_time=10,
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise KbcError(f"NEO4J_URI={uri} is not a Neo4j address. Write it as bolt://HOST:7687.") from error
        connection = cls(driver, database or None, uri, private)
        try:
            # Managed transactions would go on retrying an unreachable server.
            with connection.session() as session:
                session.run("RETURN 1").consume()
        except KbcError:
            driver.close()
            raise
        return connection

    @contextmanager
    def session(self, read_only: bool = False) -> Iterator[neo4j.Session]:
        try:
            with self.driver.session(
                database=self.database,
                default_access_mode=neo4j.READ_ACCESS if read_only else neo4j.WRITE_ACCESS,
                bookmark_manager=self.driver.execute_query_bookmark_manager,
                fetch_size=-1,
                notifications_min_severity="OFF",
            ) as session:
                yield session
        except DRIVER_ERRORS as error:
            raise explained(error, self.address, self.database, self._private) from error

    @contextmanager
    def fenced_by(self, fence: Fence) -> Iterator[None]:
        """For the writes of every thread. One fence at a time, or a writer could commit under its successor's."""
        with self._fenced:
            self._fence = fence
            try:
                yield
            finally:
                self._fence = None

    def check_room(self, elements: int = 0) -> None:
        """Refuses to go on unless so many more nodes and edges fit. Only the private server's disk can be seen."""
        if self._private:
            self._private.disk.require(self._private.disk.needed_to_write() + elements * ELEMENT_BYTES)

    def reading[T](self, work: Callable[[Run], T]) -> T:
        """One transaction. The driver calls `work` again if that failed and was rolled back."""
        with self.session() as session:
            return session.execute_read(lambda transaction: work(_runner(transaction)))

    def writing[T](self, work: Callable[[Run], T]) -> T:
        with self._write_session() as (session, metadata, confirm):

            @neo4j.unit_of_work(metadata)
            def confirmed(transaction: neo4j.ManagedTransaction) -> T:
                result = work(_runner(transaction))
                confirm()
                return result

            return session.execute_write(confirmed)

    def read(self, query: str, **parameters: object) -> list[Row]:
        return self.reading(lambda run: run(query, **parameters))

    def write(self, query: str, **parameters: object) -> list[Row]:
        return self.writing(lambda run: run(query, **parameters))

    def write_in_batches(self, query: str, **parameters: object) -> None:
        """For a statement that commits as it goes, which no transaction may enclose."""
        with self._write_session() as (session, metadata, confirm):
            confirm()
            session.run(neo4j.Query(query, metadata), parameters).consume()

    @contextmanager
    def _write_session(self) -> Iterator[tuple[neo4j.Session, dict[str, str], Callable[[], None]]]:
        """With the metadata for its transactions, and what to call before a commit."""
        self.check_room()
        fence = self._fence
        with self.session() as session:
            try:
                yield (session, {"kbc_writer": fence.writer}, fence.confirm) if fence else (session, {}, lambda: None)
            except exceptions.Neo4jError as error:
                if fence and "terminated" in str(error):
                    fence.confirm()  # which may know why
                raise


def user_name() -> str:
    return os.environ.get("NEO4J_USERNAME") or USER


def _runner(transaction: neo4j.ManagedTransaction) -> Run:
    def run(query: str, /, **parameters: object) -> list[Row]:
        return transaction.run(query, parameters).values()

    return run
