"""One run writes at a time, and only to a graph whose format this kbc knows."""

from collections.abc import Iterator
from contextlib import contextmanager

from kbc.cypher import lock as cypher
from kbc.errors import newer_format
from kbc.graph.connection import Connection
from kbc.runtime import progress

GRAPH_FORMAT = 1  # also that of a run which records none


def check_format(graph: Connection) -> None:
    ((found,),) = graph.read(cypher.NEWEST_FORMAT)
    if (found or GRAPH_FORMAT) > GRAPH_FORMAT:
        raise newer_format(f"The graph at {graph.address}", found, GRAPH_FORMAT)


@contextmanager
def sole_writer(graph: Connection, creates_entities: bool = False) -> Iterator[None]:
    """Entity may be a label of the user's, so it is constrained only when kbc adds to it."""
    needed = {"kbc_run_id", "kbc_entity_key"} if creates_entities else {"kbc_run_id"}
    for name in needed.difference(name for (name,) in graph.read(cypher.CONSTRAINT_NAMES)):
        graph.write(cypher.CONSTRAINTS[name])
    with graph.session() as session:
        lock = session.begin_transaction(timeout=0)
        with progress.stage("Waiting for the turn to write"):
            lock.run(cypher.LOCK).consume()
        try:
            check_format(graph)
            graph.write(cypher.MARK_INTERRUPTED)
            yield
        finally:
            lock.close()
