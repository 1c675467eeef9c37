"""A connection to one database, whose failures become messages that name the cause."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

import neo4j
from neo4j import exceptions

from kbc.errors import KbcError
from kbc.graph.server import USER, PrivateServer

Row = list[Any]
T = TypeVar("T")


# Every failure that the driver logs is retried, or reaches the user as an error.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


class Run(Protocol):
    """Runs a statement in one open transaction."""

    def __call__(self, query: str, /, **parameters: object) -> list[Row]: ...


class Connection:
    def __init__(self, driver: neo4j.Driver, database: str | None, address: str) -> None:
        self.driver, self.database, self.address = driver, database, address

    @classmethod
    def of_driver(cls, driver: neo4j.Driver, database: str | None) -> "Connection":
        routed = isinstance(driver, neo4j.Neo4jDriver)
        address = driver.initial_addresses[0] if routed else driver.address  # type: ignore[attr-defined]
        scheme = ("neo4j" if routed else "bolt") + ("+s" if driver.encrypted else "")
        return cls(driver, database, f"{scheme}://{address}")

    @classmethod
    def to_private_server(cls, home: Path, database: str | None) -> "Connection":
        server = PrivateServer(home)
        return cls.to(str(server.start().bolt), USER, server.password, database or "neo4j")

    @classmethod
    def from_environment(cls, database: str | None) -> "Connection":
        get = os.environ.get
        return cls.to(os.environ["NEO4J_URI"], user_name(), get("NEO4J_PASSWORD"), database or get("NEO4J_DATABASE"))

    @classmethod
    def to(cls, uri: str, user: str, password: str | None, database: str | None) -> "Connection":
        if "@" in uri:
            raise KbcError("NEO4J_URI must not hold a user or password. Use NEO4J_USERNAME and NEO4J_PASSWORD.")
        if uri.lower().startswith("http"):
            raise _http_given(uri)
        try:
            driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password) if password else None,
                connection_timeout=10,
                max_transaction_retry_time=10,
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise KbcError(f"NEO4J_URI={uri} is not a Neo4j address. Write it as bolt://HOST:7687.") from error
        connection = cls(driver, database or None, uri)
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
        except (exceptions.Neo4jError, exceptions.DriverError) as error:
            raise self._explained(error) from error

    def reading(self, work: Callable[[Run], T]) -> T:
        """One transaction. The driver calls `work` again if that failed and was rolled back."""
        with self.session() as session:
            return session.execute_read(lambda transaction: work(_runner(transaction)))

    def writing(self, work: Callable[[Run], T]) -> T:
        with self.session() as session:
            return session.execute_write(lambda transaction: work(_runner(transaction)))

    def read(self, query: str, **parameters: object) -> list[Row]:
        return self.reading(lambda run: run(query, **parameters))

    def write(self, query: str, **parameters: object) -> list[Row]:
        return self.writing(lambda run: run(query, **parameters))

    def write_in_batches(self, query: str, **parameters: object) -> None:
        """For a statement that commits as it goes, which no transaction may enclose."""
        with self.session() as session:
            session.run(query, parameters).consume()

    def _explained(self, error: Exception) -> KbcError:
        code = getattr(error, "code", None) or ""
        causes = _causes(error)
        if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
            return KbcError(f"Neo4j at {self.address} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD.")
        if code.endswith("DatabaseNotFound"):
            return KbcError(
                f"Neo4j at {self.address} has no database {self.database!r}. "
                "Correct or unset NEO4J_DATABASE, or the `database` argument."
            )
        if code.endswith("Statement.AccessMode"):
            return KbcError("`kbc query` only reads. To change the graph, run the statement in Neo4j Browser.")
        if "looks like HTTP" in causes:
            return _http_given(self.address)
        if isinstance(error, exceptions.ServiceUnavailable | exceptions.SessionExpired):
            return KbcError(
                f"Cannot reach Neo4j at {self.address}. Check that it is running and that NEO4J_URI is right "
                "(without NEO4J_URI, kbc starts its own server), then run the command again."
            )
        return KbcError(f"Neo4j at {self.address} answered: {getattr(error, 'message', None) or error}")


def user_name() -> str:
    return os.environ.get("NEO4J_USERNAME") or USER


def _runner(transaction: neo4j.ManagedTransaction) -> Run:
    def run(query: str, /, **parameters: object) -> list[Row]:
        return transaction.run(query, parameters).values()

    return run


def _causes(error: BaseException | None) -> str:
    if error is None:
        return ""
    nested = [error.__cause__, *getattr(error, "exceptions", ())]
    return " ".join([str(error), *map(_causes, nested)])


def _http_given(uri: str) -> KbcError:
    return KbcError(
        f"{uri} is Neo4j's HTTP address, which is for Browser. Set NEO4J_URI to its Bolt port, as in bolt://HOST:7687."
    )
