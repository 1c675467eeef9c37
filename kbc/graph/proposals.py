"""Proposals in the graph, and decisions on them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from kbc.cypher import proposals as cypher
from kbc.errors import KbcError
from kbc.graph.connection import Connection, Row, Run
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory
from kbc.graph.reading import read_facts
from kbc.graph.runs import recorded
from kbc.records import Decided, Proposal, Triple, expected_wrong, surest_first
from kbc.runtime import progress
from kbc.runtime.wording import some

BATCH = 10_000


def replace_proposals(
    graph: Connection, proposals: Sequence[Proposal], relations: Sequence[str] | None, settings: Mapping[str, object]
) -> str:
    """The new are written before the old are deleted."""
    with sole_writer(graph), recorded(graph, "propose", settings) as run:
        for start in progress.track("Writing proposals", range(0, len(proposals), BATCH)):
            batch = proposals[start : start + BATCH]
            graph.writing(partial(_apply, cypher.CREATE, batch, run=run.id, model=settings["model"]))
        graph.write_in_batches(cypher.DELETE_OLDER, run=run.id, relations=relations)
        run.summary = f"{len(proposals):,} proposals"
    return run.id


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


def keys_of(graph: Connection, head: str, relation: str, tail: str) -> Triple:
    """A text that is some node's key never counts as another's name. What fits no proposal comes back as given."""

    def keys(run: Run) -> dict[str, str]:
        directory = Directory(run)
        ids = directory.ids_of({head, tail})
        described = directory.described(ids.values())
        return {text: described[id_][0] for text, id_ in ids.items()}

    def fits(text: str, key: str, name: str) -> bool:
        return key == key_of[text] if text in key_of else name == text

    key_of = graph.reading(keys)
    if head in key_of and tail in key_of:
        return key_of[head], relation, key_of[tail]
    proposed = read_proposals(graph, [relation])
    fitting = [p.triple for p in proposed if fits(head, p.head, p.head_name) and fits(tail, p.tail, p.tail_name)]
    if len(fitting) > 1:
        raise KbcError(f"Several proposals fit these names. Give the keys of one: {some([*map(' '.join, fitting)])}.")
    return fitting[0] if fitting else (head, relation, tail)


def decide(graph: Connection, triples: Sequence[Triple], verdict: str) -> Decided:
    """The verdict is "reject", or the way of accepting: "review" or "bulk". Deciding nothing is no run."""
    with sole_writer(graph):
        by_relation = graph.reading(partial(_decidable, set(triples), verdict))
        if not by_relation:
            return Decided(None, [], list(triples), 0)
        with recorded(graph, "reject" if verdict == "reject" else "accept", {"how": verdict}) as run:
            done = [proposal for own in by_relation.values() for proposal in _decided(graph, own, verdict, run.id)]
            run.summary = " ".join(done[0].triple) if len(done) == 1 else f"{len(done):,} proposals"
    decided = dict.fromkeys(proposal.triple for proposal in done)
    skipped = [triple for triple in triples if triple not in decided]
    return Decided(run.id, list(decided), skipped, expected_wrong(proposal.confidence for proposal in done))


def _decided(graph: Connection, proposals: list[Proposal], verdict: str, run_id: str) -> Iterator[Proposal]:
    """Of one relation."""
    statement = cypher.REJECT if verdict == "reject" else cypher.accept(proposals[0].relation)
    for start in range(0, len(proposals), BATCH):
        batch = proposals[start : start + BATCH]
        for (position,) in graph.writing(partial(_apply, statement, batch, run=run_id, how=verdict)):
            yield batch[position]


def _apply(statement: str, proposals: Sequence[Proposal], run: Run, /, **parameters: object) -> list[Row]:
    """Run a statement on the proposals whose nodes are still there."""
    ids = Directory(run).ids_of({end for proposal in proposals for end in (proposal.head, proposal.tail)})
    rows = [
        vars(proposal)
        | {"runners_up": None, "head": ids[proposal.head], "tail": ids[proposal.tail], "position": position}
        for position, proposal in enumerate(proposals)
        if proposal.head in ids and proposal.tail in ids
    ]
    return run(statement, rows=rows, **parameters)


def _records(directory: Directory, rows: list[Row]) -> list[Proposal]:
    nodes = directory.described({end for head, _, tail, *_ in rows for end in (head, tail)})
    found = [
        Proposal(nodes[h][0], relation, nodes[t][0], confidence, threshold, reason, single, nodes[h][1], nodes[t][1])
        for h, relation, t, confidence, threshold, reason, single in rows
        if h in nodes and t in nodes
    ]
    return surest_first(found)


def _decidable(wanted: set[Triple], verdict: str, run: Run) -> dict[str, list[Proposal]]:
    directory, by_relation, slots = Directory(run), defaultdict(list), set()
    heads = directory.ids_of({head for head, _, _ in wanted})
    for proposal in _records(directory, run(cypher.READ_FOR_HEADS, heads=list(heads.values()))):
        # A statement does not see its own writes, so it must not be given two values for one slot.
        second_value = verdict != "reject" and proposal.single_valued and proposal.triple[:2] in slots
        if proposal.triple in wanted and not second_value:
            by_relation[proposal.relation].append(proposal)
            slots.add(proposal.triple[:2])
    return by_relation
