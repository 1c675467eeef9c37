"""A relation's gaps, and the answers that might fill them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kbc.completion.answers import answer_of, is_rejected, is_worth_giving
from kbc.completion.copying import may_answer
from kbc.completion.model import Model
from kbc.completion.restating import has_free_wordings, unrestated
from kbc.completion.support import is_supported
from kbc.data.facts import Array
from kbc.records import Triple

NOTABLE_RIVAL = 0.02
RUNNERS_UP = 3
QUESTIONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Gaps:
    empty: Array  # subjects that lack the relation and may have it
    lists: Array  # subjects that have it, if it takes many values
    vetoed: int  # how many lack it because it does not apply to them

    @classmethod
    def of(cls, model: Model, relation: int) -> Gaps:
        index, open_gaps = model.index, model.confidence.open_gaps(relation)
        described = np.bincount(index.triples[:, 0], minlength=index.entities) + index.texts.lengths > 0
        # A property that is set is never changed, even if it is a list.
        closed = model.schema.single_valued[relation] or index.source(relation).is_property
        lists = np.empty(0, int) if closed else np.setdiff1d(index.holders(relation), model.facts.foreign)
        return cls(open_gaps, lists, int((index.empty_slots(relation) & described).sum() - described[open_gaps].sum()))


@dataclass(frozen=True)
class Candidate:
    confidence: float
    subject: int
    relation: int
    answer: int
    runners_up: tuple[tuple[int, float], ...]  # (answer, confidence) of those worth a mention, in a single-valued slot
    empty_slot: bool
    threshold: float | None = None


def surest_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-c.confidence, c.subject, c.relation, c.answer))


def candidates_for(model: Model, relation: int, subjects: Array, floor: float) -> list[Candidate]:
    """Each empty slot's best answer, however unlikely; in a many-valued relation also all that reach the floor."""
    if not model.index.source(relation).is_target:
        return []
    if (key := (relation, subjects.tobytes(), floor)) not in model.memo:
        batches = (subjects[start : start + QUESTIONS_AT_ONCE] for start in range(0, len(subjects), QUESTIONS_AT_ONCE))
        model.memo[key] = [candidate for batch in batches for candidate in _candidates(model, relation, batch, floor)]
    return model.memo[key]


def _candidates(model: Model, relation: int, subjects: Array, floor: float) -> list[Candidate]:
    facts, aliases = model.facts, model.schema.aliases
    scored = model.pipeline.score_slots(relation, subjects)
    scored = scored.rows(~is_rejected(model.ensemble, scored))
    confidence = model.confidence.of_gaps(scored).round(3)
    edges = scored.edges
    # In its usual spelling, a value may be one that the subject has already, or that was rejected.
    settled = np.concatenate([facts.triples, facts.bulk, facts.rejected])
    settled = aliases.canonicalised(settled[settled[:, 1] == relation])
    circular = (edges[:, 0] == edges[:, 2]) & (not model.schema.is_reflexive(relation))
    usable = ~(aliases.is_variant(scored) | facts.among(edges, settled) | circular)
    usable[usable] = may_answer(model.ensemble, edges[usable])
    scored, confidence = scored.rows(usable), confidence[usable]

    single = model.schema.single_valued[relation]
    place = scored.places(scored.scores)
    empty = (scored.known == 0)[scored.question]
    notable = np.flatnonzero((place > 0) & (place <= RUNNERS_UP) & (confidence >= NOTABLE_RIVAL) & single)
    notable = notable[~model.index.identifiers[scored.candidates[notable]]]
    rivals = defaultdict(list)
    for row in notable[np.argsort(place[notable], kind="stable")].tolist():
        rivals[scored.question[row]].append((int(scored.candidates[row]), float(confidence[row])))
    chosen = ((place == 0) & empty) | ((confidence >= floor) & ~single)
    if has_free_wordings(model.index):
        chosen &= confidence >= min(floor, NOTABLE_RIVAL)
        chosen[chosen] = [is_supported(model.index, *edge) for edge in scored.edges[chosen].tolist()]
    columns = (confidence, scored.edges, scored.question, empty)
    return [
        Candidate(chance, subject, relation, answer, tuple(rivals[question]), empty_slot)
        for chance, (subject, _, answer), question, empty_slot in zip(
            *(c[chosen].tolist() for c in columns), strict=True
        )
        if is_worth_giving(answer_of(model.ensemble, subject, relation, answer))
    ]


def consistent(model: Model, candidates: list[Candidate], standing: Iterable[Triple]) -> list[Candidate]:
    """Surest first, without those that contradict or restate a fact, a `standing` proposal or a surer candidate."""
    facts, schema = model.facts, model.schema
    stated = np.concatenate([facts.encode(standing), facts.bulk, facts.triples])
    is_new = unrestated(model.index, stated)
    stated = stated[schema.single_valued[stated[:, 1]] & np.isin(stated[:, 0], [c.subject for c in candidates])]
    values: dict[int, dict[int, int]] = defaultdict(dict)
    for subject, relation, value in schema.aliases.canonicalised(stated).tolist():
        values[subject][relation] = value
    kept = []
    for candidate in surest_first(candidates):
        subject, relation, answer = candidate.subject, candidate.relation, candidate.answer
        single = schema.single_valued[relation]
        if (single and schema.contradicts(relation, answer, values[subject])) or not is_new(subject, relation, answer):
            continue
        if single:
            values[subject][relation] = answer
        kept.append(candidate)
    return kept
