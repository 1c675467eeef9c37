"""Accepting, rejecting and correcting proposals. Deciding nothing is no run."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

from kbc.cypher import proposals as cypher
from kbc.cypher.proposed_values import ANY
from kbc.cypher.runs import DELETE_NODES
from kbc.graph import batches, extracted, importing, proposals, proposed_values, slots
from kbc.graph.connection import Connection, Row, Run
from kbc.graph.corrections import as_facts, resolve
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory
from kbc.graph.runs import recorded
from kbc.records import Decided, DecidedSheet, Proposal, Triple, Verdict, expected_wrong, surest_first

REJECT, REVIEW, BULK = "reject", "review", "bulk"  # the last two are ways of accepting


def decide(graph: Connection, triples: Sequence[Triple], how: str) -> Decided:
    with sole_writer(graph, creates_entities=how != REJECT and _has_values(graph, triples)):
        found = proposals.matching(graph, set(triples))
        if not found:
            return Decided(None, [], list(triples), 0)
        if how != REJECT:
            graph.reading(partial(proposed_values.check_acceptable, found.values()))
        with recorded(
            graph, "reject" if how == REJECT else "accept", {"how": how}, found.values(), _has_stand_ins(graph)
        ) as run:
            done = _decided(graph, found.values(), how, run.id)
            named = [f"{p.head_name} {p.relation} {p.tail_name}" for p in done]
            run.summary = named[0] if len(done) == 1 else f"{len(done):,} proposals"
    decided = [proposal.triple for proposal in surest_first(done)]
    skipped = [triple for triple in triples if found.get(triple) not in done]
    return Decided(run.id, decided, skipped, expected_wrong(proposal.confidence for proposal in done), run.summary)


def decide_each(graph: Connection, verdicts: Sequence[Verdict], blank: int, source: str) -> DecidedSheet:
    """Corrections are added first, so that no interruption leaves one's proposal rejected and itself unwritten."""
    corrected = proposals.matching(graph, [v.triple for v in verdicts if v.correction]).values()
    creates = any(p.kind != "property" for p in corrected)
    creates = creates or _has_values(graph, [v.triple for v in verdicts if v.accept])
    with sole_writer(graph, creates_entities=creates):
        found = proposals.matching(graph, {verdict.triple for verdict in verdicts})
        live = [(verdict, found[verdict.triple]) for verdict in verdicts if verdict.triple in found]
        if not live:
            return DecidedSheet(None, 0, 0, 0, blank + len(verdicts), [verdict.triple for verdict in verdicts])
        corrections = graph.reading(partial(resolve, live))
        # A correction that repeats the proposed value confirms it.
        accepted = {p for verdict, p in live if verdict.accept or p.answer in corrections.get(p, ())}
        corrections = {p: values for p, values in corrections.items() if list(values) != [p.answer]}
        graph.reading(partial(proposed_values.check_acceptable, accepted))
        values = {p: own for p, own in corrections.items() if p.kind == "property"}
        changes = graph.reading(partial(slots.corrected, values, {p: verdict.place for verdict, p in live}))
        with recorded(graph, "decide", {"file": source}, found.values(), _has_stand_ins(graph)) as run:
            if facts := {p: values for p, values in corrections.items() if p.kind != "property"}:
                importing.add_facts(graph, as_facts(facts, accepted), run.id)
            if changes:
                write = partial(slots.write_corrections, changes, run.id)
                batches.write(graph, "Writing properties", write, batches.split(list(changes), batches.BATCH))
            no = _decided(graph, {p for _, p in live} - accepted, REJECT, run.id)
            yes = _decided(graph, accepted, REVIEW, run.id)
            if corrections:
                proposals.settle_all(graph, run.id)
            counts = len(yes - corrections.keys()), len(no - corrections.keys()), len(corrections)
            run.summary = "{:,} accepted, {:,} rejected, {:,} corrected".format(*counts)
    done = yes | no | corrections.keys()
    stale = [verdict.triple for verdict in verdicts if found.get(verdict.triple) not in done]
    return DecidedSheet(run.id, *counts, blank + len(stale), stale)


def _has_stand_ins(graph: Connection) -> bool:
    return graph.reading(lambda run: extracted.has_stand_ins(Directory(run)))


def _has_values(graph: Connection, triples: Collection[Triple]) -> bool:
    return graph.read(ANY)[0][0] and any(p.kind == "value" for p in proposals.matching(graph, triples).values())


def _decided(graph: Connection, chosen: Iterable[Proposal], how: str, run_id: str) -> set[Proposal]:
    by_relation, filled = defaultdict(list), set()
    for proposal in surest_first(set(chosen)):
        # A statement does not see its own writes, so it must not be given two values for one slot.
        slot = (None, proposal.relation, proposal.tail) if proposal.single_head else proposal.triple[:2]
        if how == REJECT or not ((proposal.single_valued or proposal.single_head) and slot in filled):
            by_relation[proposal.relation, proposal.kind == "property"].append(proposal)
            filled.add(slot)

    def write(batch: Sequence[Proposal], run: Run) -> list[Proposal]:
        if how == REJECT:
            rows = run(cypher.REJECT, rows=proposals.rows_for(batch, run), run=run_id)
        else:
            rows = (_set if batch[0].kind == "property" else _accept)(batch, how, run_id, run)
        return [batch[position] for position, _ in rows]

    own = [batch for group in by_relation.values() for batch in proposals.in_batches(group)]
    decided = {proposal for done in batches.write(graph, "Deciding", write, own) for proposal in done}
    proposed_values.delete_unused(graph)
    return decided


def _accept(batch: Sequence[Proposal], how: str, run_id: str, run: Run) -> list[Row]:
    """Proposals of one relation."""
    relation, rows = batch[0].relation, proposals.rows_for(batch, run)
    names = {p.tail: p.tail_name for p in batch if p.kind == "value"}
    entities = proposed_values.as_entities(run, relation, names, run_id) if names else {}
    distinct: dict[object, dict[str, Any]] = {}
    for row in rows:
        if row["kind"] == "value":
            row["target"] = entities[batch[row["position"]].tail]
        ends = row["head"], row["target"]
        distinct.setdefault(frozenset(ends) if row["undirected"] else ends, row)
    accepted = run(cypher.accept(relation), rows=list(distinct.values()), run=run_id, how=how)
    if entities:  # those whose slot turned out to be filled
        run(DELETE_NODES, ids=list(entities.values()), run=run_id, names_recorded=True)
    heads = {head for _, head in accepted} | {row["target"] for row in rows if row["undirected"]}
    if tails := [row["tail"] for row in rows if row["single_head"]]:
        heads.update(head for (head,) in run(cypher.HEADS_FOR_TAILS, tails=tails))
    proposals.settle(run_id, heads, run)
    return accepted


def _set(batch: Sequence[Proposal], how: str, run_id: str, run: Run) -> list[Row]:
    """Proposals of one property."""
    name, rows = slots.Slots(Directory(run)).name_of(batch[0].relation), proposals.rows_for(batch, run)
    accepted = run(cypher.accept_property(name), rows=rows, run=run_id, how=how, name=name)
    proposals.settle(run_id, {head for _, head in accepted}, run)
    return accepted
