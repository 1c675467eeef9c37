"""Proposals in the graph, and decisions on them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from kbc import progress
from kbc.cypher import proposals as cypher
from kbc.facts import Triple
from kbc.graph.connection import Connection
from kbc.graph.runs import recorded, sole_writer, until_none_left
from kbc.records import Decided, Proposal

BATCH = 5000


def replace_proposals(
    graph: Connection,
    proposals: Sequence[Proposal],
    relations: Sequence[str] | None,
    settings: Mapping[str, object],
) -> str:
    """The new are written before the old are deleted."""
    with sole_writer(graph), recorded(graph, "propose", settings) as run:
        for start in progress.track("Writing proposals", range(0, len(proposals), BATCH)):
            rows = [vars(proposal) for proposal in proposals[start : start + BATCH]]
            graph.write(cypher.CREATE, rows=rows, run=run.id, model=settings["model"])
        until_none_left(graph, cypher.DELETE_OLDER, run=run.id, relations=relations)
        run.summary = f"{len(proposals):,} proposals"
    return run.id


def read_proposals(graph: Connection, relations: Sequence[str] | None = None, least: float = 0) -> list[Proposal]:
    """Most confident first."""
    return [Proposal(*row) for row in graph.read(cypher.READ, relations=relations or None, least=least)]


def decide(graph: Connection, triples: Sequence[Triple], verdict: str) -> Decided:
    """The verdict is "reject", or the way of accepting: "review" or "bulk". Deciding nothing is no run."""
    done: list[Triple] = []
    run_id = None
    with sole_writer(graph):
        if by_relation := _decidable(graph, triples, verdict):
            with recorded(graph, "reject" if verdict == "reject" else "accept", {"how": verdict}) as run:
                for relation, rows in by_relation.items():
                    statement = cypher.REJECT if verdict == "reject" else cypher.accept(relation)
                    for start in range(0, len(rows), BATCH):
                        pairs = graph.write(statement, rows=rows[start : start + BATCH], run=run.id, how=verdict)
                        done += [(head, relation, tail) for head, tail in pairs]
                run_id, run.summary = (
                    run.id,
                    " ".join(done[0]) if len(done) == 1 else f"{len(done):,} proposals",
                )
    decided = set(done)
    return Decided(run_id, done, [triple for triple in triples if triple not in decided])


def _decidable(graph: Connection, triples: Sequence[Triple], verdict: str) -> dict[str, list[dict[str, object]]]:
    by_relation: dict[str, list[dict[str, object]]] = defaultdict(list)
    wanted, slots = set(triples), set()
    for row in graph.read(cypher.READ_FOR_HEADS, heads=sorted({head for head, _, _ in triples})):
        proposal = Proposal(*row)
        # A statement does not see its own writes, so it must not be given two values for one slot.
        if proposal.triple in wanted and (
            verdict == "reject" or not proposal.single_valued or proposal.triple[:2] not in slots
        ):
            by_relation[proposal.relation].append(vars(proposal))
            slots.add(proposal.triple[:2])
    return by_relation
