"""Accepting, rejecting and correcting proposals. Deciding nothing is no run."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from kbc.cypher import proposals as cypher
from kbc.cypher.nodes import ENTITY
from kbc.data.facts import Facts
from kbc.errors import KbcError
from kbc.graph import batches, importing, proposals
from kbc.graph.connection import Connection, Run
from kbc.graph.lock import sole_writer
from kbc.graph.nodes import Directory, Node
from kbc.graph.runs import recorded
from kbc.loaders.cells import key_for
from kbc.records import Decided, DecidedSheet, Proposal, Triple, Verdict, expected_wrong, surest_first
from kbc.runtime.wording import some

REJECT, REVIEW, BULK = "reject", "review", "bulk"  # the last two are ways of accepting


def decide(graph: Connection, triples: Sequence[Triple], how: str) -> Decided:
    with sole_writer(graph):
        found = proposals.matching(graph, set(triples))
        if not found:
            return Decided(None, [], list(triples), 0)
        with recorded(graph, "reject" if how == REJECT else "accept", {"how": how}) as run:
            done = _decided(graph, found.values(), how, run.id)
            run.summary = " ".join(next(iter(done)).triple) if len(done) == 1 else f"{len(done):,} proposals"
    decided = [proposal.triple for proposal in surest_first(done)]
    skipped = [triple for triple in triples if found.get(triple) not in done]
    return Decided(run.id, decided, skipped, expected_wrong(proposal.confidence for proposal in done))


def decide_each(graph: Connection, verdicts: Sequence[Verdict], blank: int, source: str) -> DecidedSheet:
    """Corrections are added first, so that no interruption leaves one's proposal rejected and itself unwritten."""
    with sole_writer(graph, creates_entities=any(verdict.correction for verdict in verdicts)):
        found = proposals.matching(graph, {verdict.triple for verdict in verdicts})
        live = [(verdict, found[verdict.triple]) for verdict in verdicts if verdict.triple in found]
        if not live:
            return DecidedSheet(None, 0, 0, 0, blank + len(verdicts), [verdict.triple for verdict in verdicts])
        corrections = graph.reading(partial(_corrections, live))
        # A correction that repeats the proposed value confirms it.
        accepted = {p for verdict, p in live if verdict.accept or p.tail in corrections.get(p, ())}
        corrections = {p: values for p, values in corrections.items() if list(values) != [p.tail]}
        with recorded(graph, "decide", {"file": source}) as run:
            if corrections:
                importing.add_facts(graph, _as_facts(corrections, accepted), run.id)
            no = _decided(graph, {p for _, p in live} - accepted, REJECT, run.id)
            yes = _decided(graph, accepted, REVIEW, run.id)
            if corrections:
                proposals.settle_all(graph, run.id)
            counts = len(yes - corrections.keys()), len(no - corrections.keys()), len(corrections)
            run.summary = "{:,} accepted, {:,} rejected, {:,} corrected".format(*counts)
    done = yes | no | corrections.keys()
    stale = [verdict.triple for verdict in verdicts if found.get(verdict.triple) not in done]
    return DecidedSheet(run.id, *counts, blank + len(stale), stale)


def _decided(graph: Connection, chosen: Iterable[Proposal], how: str, run_id: str) -> set[Proposal]:
    by_relation, slots = defaultdict(list), set()
    for proposal in surest_first(set(chosen)):
        # A statement does not see its own writes, so it must not be given two values for one slot.
        if how == REJECT or not (proposal.single_valued and proposal.triple[:2] in slots):
            by_relation[proposal.relation].append(proposal)
            slots.add(proposal.triple[:2])

    def write(batch: Sequence[Proposal], run: Run) -> list[Proposal]:
        statement = cypher.REJECT if how == REJECT else cypher.accept(batch[0].relation)
        rows = proposals.apply(statement, batch, run, run=run_id, how=how)
        if how != REJECT:
            proposals.settle(run_id, {head for _, head in rows}, run)
        return [batch[position] for position, _ in rows]

    own = [batch for group in by_relation.values() for batch in proposals.in_batches(group)]
    return {proposal for done in batches.write(graph, "Deciding", write, own) for proposal in done}


def _corrections(live: list[tuple[Verdict, Proposal]], run: Run) -> dict[Proposal, dict[str, str]]:
    """For each corrected proposal, the keys and names of its right values."""
    directory = Directory(run)
    texts = {p: (verdict.correction, verdict.place) for verdict, p in live if verdict.correction}
    nodes = directory.meant_by({key_for(item) for text, _ in texts.values() for item in (text, *_items(text))})
    proposed = {node.key: node for own in directory.with_keys({p.tail for p in texts}).values() for node in own}
    return {
        p: dict(
            _value(item, nodes.get(key_for(item), []), p, proposed[p.tail], place)
            for item in ([text] if p.single_valued or text in nodes else _items(text))
        )
        for p, (text, place) in texts.items()
    }


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split("、") if item.strip()] or [text]


def _value(text: str, nodes: list[Node], proposal: Proposal, proposed: Node, place: str) -> tuple[str, str]:
    """A key and a name. A node counts if it is of the proposed value's label, or if the text names its label."""
    qualified = [node for node in nodes if text.partition(":")[0] in node.labels]
    fitting = qualified or [node for node in nodes if proposed.label.label in node.labels]
    offered = {proposal.tail, *(answer.entity for answer in proposal.runners_up)}
    fitting = [node for node in nodes if node.key in offered and not qualified] or fitting
    if len(fitting) > 1:
        raise KbcError(f"{place}: several nodes are called {text}. Write one's key: {some([n.key for n in fitting])}.")
    if fitting:
        # With its label, or importing it could take it for a plain value.
        node, prefix = fitting[0], f"{fitting[0].label.label}:"
        bare = node.label is ENTITY or node.key == proposal.tail or node.key.startswith(prefix)
        return node.key if bare else prefix + node.key, node.name
    if proposed.label is not ENTITY:
        raise KbcError(
            f"{place}: no {proposed.label.label} has the key or the name {text}. Correct it, or create the node first. "
            "For a node of another label, write Label:key."
        )
    return key_for(text), text


def _as_facts(corrections: dict[Proposal, dict[str, str]], accepted: set[Proposal]) -> Facts:
    triples = (
        (p.head, p.relation, key)
        for p, values in corrections.items()
        for key in values
        if not (key == p.tail and p in accepted)
    )
    return Facts.from_triples(triples, {key: name for values in corrections.values() for key, name in values.items()})
