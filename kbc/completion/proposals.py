"""Gaps -> candidates -> thresholds -> proposals with reasons."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kbc.completion.answers import answer_of
from kbc.completion.gaps import Candidate, Gaps, candidates_for, consistent, surest_first
from kbc.completion.model import Model
from kbc.completion.reasons import reason
from kbc.completion.support import naming_both
from kbc.confidence.thresholds import Thresholds
from kbc.records import Alternative, Proposal, Proposed, RelationOutcome, Triple, expected_wrong
from kbc.runtime import progress

GUESSES = 10
SAMPLED_FOR_GUESSES = 1000
ALTERNATIVES = (0.9, 0.8, 0.7, 0.5, 0.3, 0.0)
WORTH_A_LOOK = 0.1  # confidence from which a rival is argued against, and an addition to a list kept as a guess


@dataclass
class _Search:
    gaps: dict[int, Gaps] = field(default_factory=dict)  # by relation
    candidates: list[Candidate] = field(default_factory=list)
    hopeless: set[int] = field(default_factory=set)  # relations whose empty slots were at most sampled


def propose(
    model: Model,
    relations: Sequence[int] | None,
    precision: float,
    min_confidence: float | None,
    standing: Iterable[Triple] = (),
) -> Proposed:
    """In no order. `standing` are undecided proposals of other relations, which the new ones must not contradict."""
    thresholds = Thresholds(model.confidence, precision, min_confidence)
    search = _of_promising(model, thresholds) if relations is None else _of_named(model, thresholds, relations)
    candidates = consistent(model, search.candidates, standing)
    by_relation = defaultdict(list)
    for candidate in candidates:
        by_relation[candidate.relation].append(candidate)

    passed, guesses, outcomes = [], [], []
    for relation, gaps in search.gaps.items():
        confidences = np.array([candidate.confidence for candidate in by_relation[relation] if candidate.empty_slot])
        cut = None if relation in search.hopeless else thresholds.for_gaps(relation, confidences)
        own = _passing(by_relation[relation], cut, thresholds.for_lists(cut))
        passed += own
        guesses += [] if own else by_relation[relation][:GUESSES]
        outcomes.append(_outcome(model, relation, gaps, cut, own))
    return Proposed(
        proposals=_with_reasons(model, passed),
        relations=outcomes,
        guesses=[_proposal(model, guess) for guess in surest_first(guesses)[:GUESSES]],
        calibrated=model.confidence.measured,
        alternatives=_alternatives(model, relations, candidates) if relations else [],
    )


def _of_named(model: Model, thresholds: Thresholds, relations: Sequence[int]) -> _Search:
    search = _Search()
    for relation in progress.track("Scoring gaps", relations):
        search.gaps[relation] = gaps = Gaps.of(model, relation)
        subjects = np.union1d(gaps.empty, gaps.lists)
        search.candidates += candidates_for(model, relation, subjects, min(thresholds.floor, WORTH_A_LOOK))
    return search


def _of_promising(model: Model, thresholds: Thresholds) -> _Search:
    """A graph may have thousands of relations, so only questions whose answers could pass are asked."""
    search = _Search()
    for relation in progress.track("Scoring gaps", thresholds.promising()):
        search.gaps[relation] = gaps = Gaps.of(model, relation)
        if thresholds.attainable(relation):
            search.candidates += candidates_for(model, relation, gaps.empty, thresholds.floor)
        else:
            search.hopeless.add(relation)
        if thresholds.learnable(relation):
            search.candidates += candidates_for(model, relation, gaps.lists, thresholds.floor)
    if model.confidence.measured and any(
        candidate.confidence >= thresholds.precision for candidate in search.candidates
    ):
        return search
    # Nothing will pass, so a sample gives the best guesses.
    for relation in sorted(search.hopeless, key=lambda r: (-model.ensemble.index.sizes[r], r))[:GUESSES]:
        subjects = search.gaps[relation].empty
        sample = subjects[:: 1 + len(subjects) // SAMPLED_FOR_GUESSES]
        search.candidates += candidates_for(model, relation, sample, thresholds.floor)
    return search


def _passing(candidates: list[Candidate], for_gaps: float | None, for_lists: float | None) -> list[Candidate]:
    cuts = ((candidate, for_gaps if candidate.empty_slot else for_lists) for candidate in candidates)
    return [replace(c, threshold=cut) for c, cut in cuts if cut is not None and c.confidence >= cut]


def _outcome(model: Model, relation: int, gaps: Gaps, cut: float | None, passed: list[Candidate]) -> RelationOutcome:
    return RelationOutcome(
        relation=model.facts.relations[relation],
        gaps=len(gaps.empty),
        vetoed=gaps.vetoed,
        proposed=len(passed),
        threshold=cut,
        expected_wrong=expected_wrong(candidate.confidence for candidate in passed),
        single_valued=bool(model.schema.single_valued[relation]),
    )


def _alternatives(model: Model, relations: Sequence[int], candidates: list[Candidate]) -> list[Alternative]:
    known_from = 0 if model.schema.single_valued[list(relations)].all() else WORTH_A_LOOK
    passing = {
        cut: [c.confidence for c in candidates if c.confidence >= cut] for cut in ALTERNATIVES if cut >= known_from
    }
    return [Alternative(cut, len(own), expected_wrong(own)) for cut, own in passing.items()]


def _with_reasons(model: Model, candidates: list[Candidate]) -> list[Proposal]:
    # Proposals of one value share most of their counting.
    by_value = sorted(candidates, key=lambda candidate: (candidate.relation, candidate.answer))
    return [_proposal(model, candidate) for candidate in progress.track("Finding reasons", by_value)]


def _proposal(model: Model, candidate: Candidate) -> Proposal:
    facts, slot = model.facts, (candidate.subject, candidate.relation)
    if (key := (*slot, candidate.answer, candidate.runners_up)) not in model.memo:
        answers = [answer_of(model.ensemble, *slot, *own) for own in ((candidate.answer, 0), *candidate.runners_up)]
        rival = next((answer for answer, chance in candidate.runners_up if chance >= WORTH_A_LOOK), None)
        text, quote = reason(model.ensemble, *slot, candidate.answer, rival)
        if answers[0].kind == "edge" and model.is_extracted:
            quote = naming_both(model.index, candidate.subject, candidate.answer) or quote
        model.memo[key] = text, quote, *answers
    text, quote, tail, *runners_up = model.memo[key]
    return Proposal(
        head=facts.keys[candidate.subject],
        relation=facts.relations[candidate.relation],
        tail=tail.entity,
        confidence=candidate.confidence,
        threshold=candidate.threshold,
        reason=text,
        single_valued=bool(model.schema.single_valued[candidate.relation]),
        head_name=facts.names[candidate.subject],
        tail_name=tail.name,
        runners_up=tuple(runners_up),
        kind=tail.kind,
        quote=quote,
    )
