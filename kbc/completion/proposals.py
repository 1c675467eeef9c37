"""Gaps -> candidates -> confidences -> proposals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kbc import progress, team
from kbc.completion.model import Model
from kbc.completion.reasons import reason
from kbc.completion.thresholds import CUTS, FEWEST_SUCCESSES, Thresholds
from kbc.facts import Array
from kbc.records import Proposal, Proposed, RelationOutcome, Triple
from kbc.values import is_informative

GUESSES = 10
SAMPLED_FOR_GUESSES = 1000
NOTABLE_RIVAL = 0.02
ALWAYS_ASKED = 50
QUESTIONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Candidate:
    confidence: float
    subject: int
    relation: int
    answer: int
    rival: int | None
    empty_slot: bool
    threshold: float | None = None


def propose(
    model: Model,
    relations: Sequence[int] | None,
    precision: float,
    min_confidence: float | None,
    standing: Iterable[Triple] = (),
) -> Proposed:
    """`standing` are undecided proposals of other relations, which the new ones must not contradict."""
    candidates, gaps, thresholds, unasked = [], {}, Thresholds(model), {}
    named, relations = relations is not None, _promising(model, thresholds) if relations is None else relations
    floor = CUTS[0] if min_confidence is None else min_confidence
    for relation in progress.track("Scoring gaps", relations):
        empty, lists, gaps[relation] = _gaps(model, relation)
        if min_confidence is None and not thresholds.attainable(relation, precision, named):
            empty, unasked[relation] = empty[:0], empty
        subjects = np.union1d(empty, lists if named or thresholds.learnable(relation) else lists[:0])
        for start in range(0, len(subjects), QUESTIONS_AT_ONCE):
            candidates += _candidates(model, relation, subjects[start : start + QUESTIONS_AT_ONCE], floor)
    # Where nothing can pass, a sample gives the best guesses.
    if named or not model.calibrated or not any(candidate.confidence >= precision for candidate in candidates):
        for relation in sorted(unasked, key=lambda relation: -model.panel.index.sizes[relation])[:GUESSES]:
            if len(subjects := unasked[relation][:: 1 + len(unasked[relation]) // SAMPLED_FOR_GUESSES]):
                candidates += _candidates(model, relation, subjects, floor)
    by_relation = defaultdict(list)
    for candidate in _consistent(model, sorted(candidates, key=_surest_first), standing):
        by_relation[candidate.relation].append(candidate)

    passed, guesses, outcomes = [], [], []
    for relation in relations:
        for_gaps = [candidate for candidate in by_relation[relation] if candidate.empty_slot]
        cut = list_cut = min_confidence
        if min_confidence is None and model.calibrated:
            confidences = np.array([candidate.confidence for candidate in for_gaps])
            cut = None if relation in unasked else thresholds.of(relation, confidences, precision)
            # Additions to a list have no held-out precision to bound, so each must reach the target alone.
            list_cut = max(cut or float(CUTS[0]), precision)
        marked = [replace(c, threshold=cut if c.empty_slot else list_cut) for c in by_relation[relation]]
        own = [c for c in marked if c.threshold is not None and c.confidence >= c.threshold]
        passed += own
        guesses += [] if own else for_gaps[:GUESSES]
        name, single = model.facts.relations[relation], bool(model.schema.single_valued[relation])
        wrong = round(sum(1 - candidate.confidence for candidate in own), 1)
        outcomes.append(RelationOutcome(name, *gaps[relation], len(own), cut, wrong, single))
    # Proposals of one value share most of their counting.
    passed.sort(key=lambda candidate: (candidate.relation, candidate.answer))
    proposals = team.shared(lambda own: (_proposal(model, c) for c in progress.track("Finding reasons", own)), passed)
    proposals.sort(key=lambda proposal: (-proposal.confidence, proposal.triple))
    best_guesses = [_proposal(model, c) for c in sorted(guesses, key=_surest_first)[:GUESSES]]
    return Proposed(proposals, outcomes, best_guesses, model.calibrated)


def _promising(model: Model, thresholds: Thresholds) -> list[int]:
    """The largest relations, and any other whose hidden facts the model could find."""
    count = len(model.facts.relations)
    largest = np.argsort(np.argsort(-model.panel.index.sizes[:count], kind="stable")) < ALWAYS_ASKED
    return np.flatnonzero(largest | (thresholds.successes[:count] >= FEWEST_SUCCESSES)).tolist()


def _surest_first(candidate: Candidate) -> tuple[float, int, int, int]:
    return -candidate.confidence, candidate.subject, candidate.relation, candidate.answer


def _gaps(model: Model, relation: int) -> tuple[Array, Array, tuple[int, int]]:
    """Subjects with an empty slot, and those with a list; then how many lack it and may have it, and may not."""
    index, (empty, applies) = model.panel.index, model.gaps(relation)
    lists = np.setdiff1d(index.holders(relation), model.facts.foreign)[
        : 0 if model.schema.single_valued[relation] else None
    ]
    described = np.bincount(index.triples[:, 0], minlength=index.entities) > 0
    return (
        np.flatnonzero(empty & applies),
        lists,
        (int((empty & applies).sum()), int((empty & ~applies & described).sum())),
    )


def _candidates(model: Model, relation: int, subjects: Array, floor: float) -> list[Candidate]:
    """Those above the floor, and each empty slot's best however low."""
    facts, spellings = model.facts, model.schema.spellings
    scored = model.ask(np.column_stack([subjects, np.full(len(subjects), relation)]))
    scored = scored.rows(~facts.among(scored.edges, facts.rejected))
    confidence, edges = model.confidence(scored).round(3), scored.edges
    # In its usual spelling, a value may be one that the subject has already, or that was rejected.
    settled = np.concatenate([facts.triples, facts.bulk, facts.rejected])
    settled = spellings.respelled(settled[settled[:, 1] == relation])
    usable = ~(spellings.is_variant(scored) | facts.among(edges, settled) | (edges[:, 0] == edges[:, 2]))
    scored, confidence = scored.rows(usable), confidence[usable]
    place, empty = scored.places(scored.scores), (scored.known == 0)[scored.question]
    single, rivals = model.schema.single_valued[relation], np.full(len(subjects), -1)
    runner_up = (place == 1) & (confidence >= NOTABLE_RIVAL) & single
    rivals[scored.question[runner_up]] = scored.candidates[runner_up]
    chosen = np.flatnonzero(((place == 0) & empty) | ((confidence >= floor) & ~single))
    rows = zip(
        confidence[chosen].tolist(),
        scored.edges[chosen].tolist(),
        rivals[scored.question[chosen]].tolist(),
        empty[chosen].tolist(),
        strict=True,
    )
    return [
        Candidate(chance, subject, relation, answer, rival if rival >= 0 else None, empty_slot)
        for chance, (subject, _, answer), rival, empty_slot in rows
        if is_informative(facts.names[answer] or facts.keys[answer])
    ]


def _consistent(model: Model, candidates: list[Candidate], standing: Iterable[Triple]) -> list[Candidate]:
    """Candidates come surest first, and each must agree with its subject's facts and with those before it."""
    facts, schema = model.facts, model.schema
    stated = np.concatenate([facts.encode(standing), facts.bulk, facts.triples])
    stated = stated[schema.single_valued[stated[:, 1]] & np.isin(stated[:, 0], [c.subject for c in candidates])]
    values: dict[int, dict[int, int]] = defaultdict(dict)
    for subject, relation, value in schema.spellings.respelled(stated).tolist():
        values[subject][relation] = value
    kept = []
    for candidate in candidates:
        if schema.single_valued[candidate.relation]:
            if schema.contradicts(candidate.relation, candidate.answer, values[candidate.subject]):
                continue
            values[candidate.subject][candidate.relation] = candidate.answer
        kept.append(candidate)
    return kept


def _proposal(model: Model, candidate: Candidate) -> Proposal:
    facts, (subject, relation, answer) = (
        model.facts,
        (candidate.subject, candidate.relation, candidate.answer),
    )
    return Proposal(
        head=facts.keys[subject],
        relation=facts.relations[relation],
        tail=facts.keys[answer],
        confidence=candidate.confidence,
        threshold=candidate.threshold,
        reason=reason(model.panel, subject, relation, answer, candidate.rival),
        single_valued=bool(model.schema.single_valued[relation]),
        head_name=facts.names[subject],
        tail_name=facts.names[answer],
    )
