"""Proposals in the graph: writing them, reading them, and taking settled ones out of the queue."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from kbc.cypher import proposals as cypher
from kbc.cypher.facts import RELATION_TYPES
from kbc.cypher.properties import EDGE
from kbc.errors import KbcError
from kbc.graph import batches, extracted, properties, proposed_values, slots
from kbc.graph.connection import Connection, Row, Run
from kbc.graph.journal import Journal
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory, Node, value_ids
from kbc.graph.reading import read_facts
from kbc.graph.runs import recorded
from kbc.loaders.cells import clean
from kbc.records import Answer, Proposal, Proposed, RelationOutcome, Triple, expected_wrong, surest_first
from kbc.runtime.wording import counted, some

BATCH = 10_000
_STORED = ("relation", "confidence", "threshold", "reason", "single_valued", "kind", "quote")


def replace_proposals(
    graph: Connection, proposals: Sequence[Proposal], relations: Sequence[str] | None, settings: Mapping[str, object]
) -> str:
    """The new are written before the old are deleted."""
    new_format = graph.reading(lambda run: extracted.has_stand_ins(Directory(run)))
    with sole_writer(graph), recorded(graph, "propose", settings, proposals, new_format) as run:
        write = partial(_create, run.id, settings["model"])
        written = sum(batches.write(graph, "Writing proposals", write, in_batches(proposals)))
        chosen = {"run": run.id, "others": True, "relations": relations}
        batches.drain(graph, "Removing earlier proposals", cypher.FIND, cypher.WITHDRAW, **chosen)
        proposed_values.delete_unused(graph)
        run.summary = counted(written, "proposal")
    return run.id


def writable(graph: Connection, result: Proposed) -> Proposed:
    """Without the values that fit none of their property's types, which are never written."""
    fitting: set[Proposal] = set()
    own = [p for p in (*result.proposals, *result.guesses) if p.kind == "property"]
    for batch in batches.split(own, BATCH):
        fitting.update(graph.reading(partial(_fitting, batch)))
    if not (unfit := set(own) - fitting):
        return result
    kept, guesses = ([p for p in found if p not in unfit] for found in (result.proposals, result.guesses))
    changed = {p.relation for p in unfit}

    def recounted(outcome: RelationOutcome) -> RelationOutcome:
        confidences = [p.confidence for p in kept if p.relation == outcome.relation]
        return replace(outcome, proposed=len(confidences), expected_wrong=expected_wrong(confidences))

    outcomes = [recounted(outcome) if outcome.relation in changed else outcome for outcome in result.relations]
    return replace(result, proposals=kept, guesses=guesses, relations=outcomes)


def read_proposals(
    graph: Connection, relations: Sequence[str] | None = None, least: float = 0, excluded: Sequence[str] = ()
) -> list[Proposal]:
    """Most confident first."""
    chosen = {"relations": relations, "least": least, "excluded": excluded}
    return graph.reading(lambda run: _records(Directory(run), run(cypher.READ, **chosen)))


def count_proposals(graph: Connection) -> Counter[str]:
    """By relation."""
    return Counter({row[0]: row[1] for row in graph.read(cypher.COUNT_BY_RELATION)})


def undecided(graph: Connection, relations: Sequence[str], least: float) -> list[Proposal]:
    """As `read_proposals`, but a misspelt relation is an error."""
    found = read_proposals(graph, relations or None, least)
    if without := set(relations) - {proposal.relation for proposal in found}:
        read_facts(graph, sorted(without), may_be_empty=True)
    return found


def matching(graph: Connection, triples: Collection[Triple]) -> dict[Triple, Proposal]:
    """The undecided proposal of each triple of keys that has one. An end may also be written as Label:value."""

    def match(run: Run) -> dict[Triple, Proposal]:
        directory = Directory(run)
        nodes = directory.with_keys({end for head, _, tail in triples for end in (head, tail)})
        heads = {node.id for head, _, _ in triples for node in nodes.get(head, ())}
        proposed = {p.triple: p for p in _records(directory, run(cypher.READ_FOR_HEADS, heads=list(heads)))}
        found = {}
        for triple in triples:
            fitting = [triple] if triple in proposed else [*filter(proposed.__contains__, _readings(triple, nodes))]
            if fitting:
                found[triple] = proposed[_only(fitting)]
        return found

    return graph.reading(match)


def by_names(graph: Connection, triple: Triple) -> Triple:
    """With names for the keys, where a command would take each to mean just that node."""

    def named(run: Run) -> Triple:
        directory, (head, relation, tail) = Directory(run), triple
        keys = {head, tail} if [relation] in run(RELATION_TYPES) else {head}
        nodes = {key: n for key, n in directory.one_each(keys).items() if key != n.name == clean(n.name)}
        meant = directory.meant_by({node.name for node in nodes.values()})
        names = {key: node.name for key, node in nodes.items() if [n.id for n in meant.get(node.name, ())] == [node.id]}
        return names.get(head, head), relation, names.get(tail, tail) if len(keys) > 1 else tail

    return graph.reading(named)


def keys_of(graph: Connection, head: str, relation: str, tail: str) -> Triple:
    """A text that is some node's key never counts as another's name. What fits no proposal comes back as given."""
    nodes = graph.reading(lambda run: Directory(run).meant_by({head, tail}))
    fitting = sorted({p.triple for p in matching(graph, _readings((head, relation, tail), nodes)).values()})
    return _only(fitting) if fitting and (head, relation, tail) not in fitting else (head, relation, tail)


def settle_all(graph: Connection, run_id: str) -> None:
    counts = graph.read(cypher.HEADS_OF_SETTLED)
    heads = batches.split([head for head, _ in counts], BATCH, (5 * count for _, count in counts))
    batches.write(graph, "Removing settled proposals", partial(settle, run_id), heads)
    proposed_values.delete_unused(graph)


def settle(run_id: str, heads: Collection[int], run: Run) -> None:
    """Take out of the queue the proposals of these nodes that a fact has answered."""
    journal, rows = Journal(run, run_id), run(cypher.SETTLED, heads=list(heads))
    journal.remove_edges([id_ for id_, unedited in rows if unedited])
    journal.change_edges([id_ for id_, unedited in rows if not unedited], {"kbc_kind": "withdrawn"})


def in_batches(proposals: Sequence[Proposal]) -> list[Sequence[Proposal]]:
    texts = (
        (p.head_name, p.tail_name, p.reason, p.quote or "", *(other.name for other in p.runners_up)) for p in proposals
    )
    return batches.split(proposals, BATCH, (1 + batches.cost_of(*own) for own in texts))


def rows_for(proposals: Sequence[Proposal], run: Run) -> list[dict[str, Any]]:
    """For the statements that take $rows: the proposals whose nodes are still there. `target` is an edge's tail."""
    directory = Directory(run)
    ids = directory.ids_of({p.head for p in proposals} | {p.tail for p in proposals if p.kind == "edge"})
    ends = _values(directory, proposals)
    values = value_ids(run, set(ends.values()))
    both_ways = any(map(extracted.is_undirected, directory.adopted))
    rows = []
    for position, p in enumerate(proposals):
        target = ids.get(p.tail) if p.kind == "edge" else None
        # Without its stand-in, it is a proposal that an earlier release wrote.
        tail = values.get(ends[p], target) if p in ends else target
        if p.head in ids and tail is not None:
            row = {name: getattr(p, name) for name in _STORED} | {"position": position, "runners_up": _runners_up(p)}
            undirected = both_ways and target not in (None, tail)
            # A stand-in does not show which heads its node has.
            row |= {"undirected": undirected, "single_head": p.single_head and tail == target}
            rows.append(row | {"head": ids[p.head], "tail": tail, "target": target})
    return rows


def _fitting(proposals: Sequence[Proposal], run: Run) -> Collection[Proposal]:
    return slots.proposed(Directory(run), proposals)


def _values(directory: Directory, proposals: Sequence[Proposal]) -> dict[Proposal, str]:
    """Of those that end in a ProposedValue."""
    return {p: p.tail for p in proposals if p.kind != "edge"} | extracted.stand_ins(directory, proposals)


def _create(run_id: str, model: object, proposals: Sequence[Proposal], run: Run) -> int:
    directory = Directory(run)
    more = extracted.edge_properties(directory, proposals) | slots.proposed(directory, proposals)
    proposals = [p for p in proposals if p.kind != "property" or p in more]
    proposed_values.ensure(run, ((value, p.tail_name, run_id) for p, value in _values(directory, proposals).items()))
    rows = rows_for(proposals, run)
    run(cypher.CREATE, rows=rows, run=run_id, model=model)
    if rows := [row for row in rows if more and proposals[row["position"]] in more]:
        written = run(cypher.WRITTEN, rows=rows, run=run_id)
        properties.write(run, EDGE, {id_: more[proposals[position]] for position, id_ in written})
    return len(proposals)


def _runners_up(proposal: Proposal) -> str | None:
    answers = [(answer.entity, answer.name, answer.confidence, answer.kind) for answer in proposal.runners_up]
    return json.dumps(answers, ensure_ascii=False) if answers else None


def _records(directory: Directory, rows: list[Row]) -> list[Proposal]:
    nodes, found = directory.nodes({end for head, _, tail, *_ in rows for end in (head, tail)}), {}
    holders = directory.adopted_with({value[1] for *_, value in rows if value and value[0] == "edge"})
    for h, relation, t, confidence, threshold, reason, single, others, quote, single_head, value in rows:
        head, end = nodes.get(h), nodes.get(t)
        if head and value and value[0] == "edge":
            end, value = extracted.meant(head, holders.get(value[1], ())), None
        if head and (value := value or (end and ("edge", end.key, end.name))):
            kind, tail, name = value
            answers = tuple(Answer(*answer) for answer in json.loads(others)) if others else ()
            rest = single, head.name, name or tail, answers, kind or "value", quote, single_head
            found[h, relation, tail] = Proposal(head.key, relation, tail, confidence, threshold, reason, *rest)
    return surest_first(found.values())


def _readings(triple: Triple, nodes: Mapping[str, list[Node]]) -> set[Triple]:
    """The keys that a triple may stand for. Its tail may also be a value."""
    head, relation, tail = triple
    tails = {tail, *(node.key for node in nodes.get(tail, ()))}
    return {(node.key, relation, own) for node in nodes.get(head, ()) for own in tails}


def _only(fitting: list[Triple]) -> Triple:
    if len(fitting) > 1:
        raise KbcError(
            f"Several proposals fit these names. Give the keys of one: {some(sorted(map(' '.join, fitting)))}."
        )
    return fitting[0]
