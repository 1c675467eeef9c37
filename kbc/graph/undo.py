"""Taking back a run: what it made goes, and what its journal holds comes back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from kbc.cypher import ontology, proposals
from kbc.cypher import runs as cypher
from kbc.cypher.properties import NODE
from kbc.cypher.proposed_values import OF_EDGES
from kbc.errors import KbcError
from kbc.graph import batches, proposed_values, slots
from kbc.graph.connection import Connection, Run
from kbc.graph.journal import Entry, Journal, edges_between, revertible, with_ids
from kbc.graph.lock import sole_writer
from kbc.graph.runs import list_runs
from kbc.records import Undo
from kbc.runtime import progress

UNDOING = "Undoing"


def plan_undo(graph: Connection, run_id: str | None) -> Undo:
    runs = list_runs(graph)
    run = next((run for run in runs if run_id in (None, run.id)), None)
    if run is None:
        raise KbcError(f"There is no run {run_id}. `kbc runs` lists them." if run_id else "There is no run to undo.")
    if later := runs[: runs.index(run)]:
        dependent = graph.reading(partial(_dependent, run.id, [other.id for other in later]))
        if blocking := [other for other in later if other.id in dependent]:
            names = ", ".join(f"{other.id} ({other.command})" for other in blocking[:10])
            raise KbcError(f"Later runs depend on {run.id}: {names}. Start with `kbc undo {blocking[0].id}`.")
    edges = Counter({row[0]: row[1] for row in graph.read(cypher.COUNT_EDGES, run=run.id)})
    ((concepts,),) = graph.read(ontology.COUNT_CONCEPTS, run=run.id)
    decisions = edges["accepted"] + edges["rejection"] + edges["property"]
    plan = Undo(
        run.id, run.command, edges["fact"], 0, edges["proposal"], decisions, concepts, properties=edges["property"]
    )
    return graph.reading(partial(_with_journal, plan, _parameters(graph, run.id)))


def undo(graph: Connection, run_id: str | None) -> Undo:
    """The run's record goes last, so an interrupted undo can be run again."""
    with sole_writer(graph):
        plan = plan_undo(graph, run_id)
        drain = partial(batches.drain, graph, UNDOING, **_parameters(graph, plan.run))
        graph.write(cypher.BEGIN_UNDO, run=plan.run)
        if plan.decisions:
            drain(cypher.FIND_DECISIONS, partial(_restore_proposals, plan.run))
        if plan.proposals:
            drain(proposals.FIND, proposals.WITHDRAW, others=False, relations=None)
        for ranks in _types(graph, plan.run):
            drain(cypher.FIND_EDGES, cypher.DELETE_EDGES, ranks=ranks)
        for _ in progress.track(UNDOING, range(graph.reading(lambda run: Journal(run, plan.run).pages()))):
            graph.writing(partial(_revert_last_page, plan.run))
        proposed_values.delete_unused(graph)
        drain(cypher.FIND_NODES, cypher.DELETE_NODES)
        drain(cypher.FIND_NAMED, cypher.UNNAME)
        if plan.command == "induce":
            drain(ontology.FIND_UNUSED_NODES, ontology.DELETE_UNUSED_NODES)
        graph.write(cypher.FORGET, run=plan.run)
    return replace(plan, done=True)


def _parameters(graph: Connection, run_id: str) -> dict[str, object]:
    return {"run": run_id, "names_recorded": graph.read(cypher.NAMES_RECORDED, run=run_id)[0][0]}


def _types(graph: Connection, run_id: str) -> list[dict[str, int]]:
    """The ranks of the types of the run's edges, in groups of about half a page of edges."""
    rank = batches.type_ranks(graph)
    counts = sorted(graph.read(cypher.COUNT_TYPES, run=run_id), key=lambda row: rank[row[0]])
    groups = batches.split(counts, max(batches.PAGE // 2, 1), (count for _, count in counts))
    return [{name: rank[name] for name, _ in group} for group in groups]


def _restore_proposals(run_id: str, ids: list[int], run: Run) -> None:
    slots.take_back(run, run_id, ids)
    values = proposed_values.ensure(run, (value for (value,) in run(OF_EDGES, ids=ids)))
    run(cypher.RESTORE_PROPOSALS, ids=ids, run=run_id, values=values)


def _revert_last_page(run_id: str, run: Run) -> None:
    run(proposals.CHECK_RESTORED, ids=Journal(run, run_id).revert_last_page())


def _pages(run: Run, run_id: str) -> Iterator[list[Entry]]:
    """Without the proposals."""
    journal = Journal(run, run_id)
    for number in range(1, journal.pages() + 1):
        yield [entry for entry in journal.page(number) if not entry.is_proposal]


def _dependent(run_id: str, later: list[str], run: Run) -> set[str]:
    """The runs that use what this one made, made again what it removed, or changed what it changed."""
    dependent = {other for (other,) in run(cypher.DEPENDENT_RUNS, run=run_id)}
    subjects: set[object] = set()
    for page in _pages(run, run_id):
        subjects.update(subject for entry in page for subject in entry.subjects)
        removed = with_ids(run, [entry for entry in page if entry.after is None])
        dependent.update(maker for _, _, kind, maker in edges_between(run, removed) if kind in (None, "accepted"))
    for other in later if subjects else ():
        if any(entry.subjects & subjects for page in _pages(run, other) for entry in page):
            dependent.add(other)
    return dependent


def _with_journal(plan: Undo, parameters: dict[str, object], run: Run) -> Undo:
    """Also counts the entities, as those go whose text goes."""
    counts, described = Counter[str](), list[int]()
    for page in _pages(run, plan.run):
        removed = [entry for entry in page if entry.after is None]
        restored = len(with_ids(run, removed))
        texts = revertible(run, NODE, [(e, ids[0]) for e, ids in with_ids(run, [e for e in page if e.is_text])])
        described += [id_ for id_, before in texts.items() if not any(before.values())]
        reverted = sum(not (entry.type or entry.is_text) for entry in page)
        counts.update(restored=restored, lost=len(removed) - restored, reverted=reverted, texts=len(texts))
    ((entities,),) = run(cypher.COUNT_NODES, described=described, **parameters)
    if plan.command == "decide":  # whose corrections are its only changes to nodes
        counts["properties"] = plan.properties + counts.pop("reverted", 0)
    return replace(plan, entities=entities, **dict[str, Any](counts))
