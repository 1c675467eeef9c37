"""Every write belongs to a run. One run writes at a time, and each can be undone."""

import json
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from kbc.cypher import ontology
from kbc.cypher import runs as cypher
from kbc.errors import KbcError
from kbc.graph.connection import Connection
from kbc.graph.lock import GRAPH_FORMAT, sole_writer
from kbc.records import Run, Undo
from kbc.runtime import progress


@dataclass
class OpenRun:
    id: str
    summary: str = ""


@contextmanager
def recorded(graph: Connection, command: str, settings: Mapping[str, object]) -> Iterator[OpenRun]:
    """The caller is the sole writer."""
    run = OpenRun(secrets.token_hex(4))
    graph.write(
        cypher.BEGIN,
        run=run.id,
        command=command,
        format=GRAPH_FORMAT,
        settings=json.dumps(settings, ensure_ascii=False, default=str),
    )
    yield run
    graph.write(cypher.FINISH, run=run.id, summary=run.summary)


def delete_ontology(graph: Connection, run_id: str, others: bool = False) -> None:
    """What one run of `induce` made or, with `others`, what all the others did."""
    for statement in (ontology.DELETE_EDGES, ontology.DELETE_NODES):
        graph.write_in_batches(statement, run=run_id, others=others)


def list_runs(graph: Connection) -> list[Run]:
    """Newest first."""
    rows = graph.read(cypher.LIST)
    return [
        Run(id_, name, started, state, json.loads(settings), text) for id_, name, started, state, settings, text in rows
    ]


def plan_undo(graph: Connection, run_id: str | None) -> Undo:
    run = next((run for run in list_runs(graph) if run_id in (None, run.id)), None)
    if run is None:
        raise KbcError(f"There is no run {run_id}. `kbc runs` lists them." if run_id else "There is no run to undo.")
    if later := graph.read(cypher.DEPENDENT_RUNS, run=run.id):
        names = ", ".join(f"{other} ({command})" for other, command in later[:10])
        raise KbcError(f"Later runs depend on {run.id}: {names}. Start with `kbc undo {later[0][0]}`.")
    edges = {kind: count for kind, count in graph.read(cypher.COUNT_EDGES, run=run.id)}  # noqa: C416
    ((entities,),) = graph.read(cypher.COUNT_NODES, run=run.id)
    decisions = edges.get("accepted", 0) + edges.get("rejection", 0)
    ((concepts,),) = graph.read(ontology.COUNT_CONCEPTS, run=run.id)
    return Undo(run.id, run.command, edges.get("fact", 0), entities, edges.get("proposal", 0), decisions, concepts)


def undo(graph: Connection, run_id: str | None) -> Undo:
    """The run's record goes last, so an interrupted undo can be run again."""
    with sole_writer(graph):
        plan = plan_undo(graph, run_id)
        with progress.stage("Undoing"):
            if plan.command == "induce":
                delete_ontology(graph, plan.run)
            graph.write(cypher.RESTORE_PROPOSALS, run=plan.run)
            graph.write_in_batches(cypher.DELETE_EDGES, run=plan.run)
            graph.write_in_batches(cypher.DELETE_NODES, run=plan.run)
            graph.write(cypher.UNNAME, run=plan.run)
            graph.write(cypher.FORGET, run=plan.run)
    return replace(plan, done=True)
