"""Answer questions about any name, in the graph or not, without writing."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kbc.completion.model import Model
from kbc.errors import KbcError
from kbc.evidence.index import Index
from kbc.facts import Array, Facts
from kbc.records import Answer, Prediction, Question
from kbc.values import is_informative

VETOED = 0.05  # what is left of a confidence when the relation does not seem to apply


def resolve(facts: Facts, questions: Sequence[Question]) -> list[Question]:
    """An entity may be given by its key, or by its name if no other has it."""
    by_name = defaultdict(list)
    if unknown := {end for head, _, tail in questions for end in (head, tail) if end} - facts.entity_ids.keys():
        for key, name in zip(facts.keys, facts.names, strict=True):
            # A key with a label before it is known by its value too, so that giving that alone is not misread.
            for text in unknown.intersection([name, key.partition(":")[2] if facts.labels else name]):
                by_name[text].append(key)

    def key_of(text: str | None) -> str | None:
        keys = [text] if text is None or text in facts.entity_ids else by_name.get(text, [text])
        if len(keys) > 1:
            raise KbcError(
                f"{len(keys)} entities go by {text}. Give one of their keys: {', '.join(map(str, keys[:10]))}."
            )
        return keys[0]

    for head, relation, tail in questions:
        facts.relation_id(relation)
        if head is None and tail is None:
            raise KbcError(f"Both ends of a question about {relation} are open. Give its head or its tail.")
    return [(key_of(head), relation, key_of(tail)) for head, relation, tail in questions]


def meeting(model: Model, questions: Sequence[Question]) -> Model:
    """The model, with an entity for each name that it has never seen."""
    facts = model.facts.with_entities(end for head, _, tail in questions for end in (head, tail) if end is not None)
    return model if facts is model.facts else model.through(model.panel.facing(Index(facts)))


def predict(model: Model, questions: Sequence[Question], top: int) -> list[Prediction]:
    questions = resolve(model.facts, questions)
    seen = model.facts.entity_ids
    model = meeting(model, questions)
    facts, rows = model.facts, []
    for head, name, tail in questions:
        subject, other = (tail, None) if head is None else (head, tail)
        relation = facts.relation_id(name) + (len(facts.relations) if head is None else 0)
        rows.append((facts.entity_ids[str(subject)], relation, -1 if other is None else facts.entity_ids[other]))
    asked = np.array(rows).reshape(-1, 3)
    question, edges, confidence = _answers(model, asked, top)
    backwards = edges[:, 1] >= len(facts.relations)
    triples = np.where(backwards[:, None], edges[:, ::-1] - [0, len(facts.relations), 0], edges)
    # Whether an entity has this one value is judged better from its own side, against its other options.
    turned = backwards & model.schema.single_valued[triples[:, 1]]
    if turned.any():
        confidence[turned] = _answers(model, triples[turned], 1)[2]
    notes = {i: "never seen: judged by its name alone" for i, row in enumerate(rows) if facts.keys[row[0]] not in seen}
    for relation in np.unique(triples[:, 1]).tolist():
        veto, own = model.veto(relation), triples[:, 1] == relation
        for row in np.flatnonzero(own & ~model.panel.index.may_join(triples[:, 0], relation, triples[:, 2])):
            confidence[row], notes[question[row]] = 0, model.panel.index.why_not_joined(*triples[row].tolist())
        for row in np.flatnonzero(own & (veto.cause[triples[:, 0]] >= 0)):
            confidence[row] *= VETOED
            if not backwards[row]:
                notes[question[row]] = (
                    f"{facts.relations[relation]} does not seem to apply: {veto.reason(triples[row, 0])}"
                )
    for rows_, value, note in (
        (np.concatenate([facts.triples, facts.bulk]), 1, "a stored fact"),
        (facts.rejected, 0, "rejected"),
    ):
        settled = facts.among(triples, rows_)
        confidence[settled] = value
        notes.update(dict.fromkeys(question[settled].tolist(), note))
    answers: list[list[Answer]] = [[] for _ in questions]
    for row in np.argsort(-confidence, kind="stable").tolist():
        entity = edges[row, 2]
        answers[question[row]].append(Answer(facts.keys[entity], facts.names[entity], float(f"{confidence[row]:.4g}")))
    return [Prediction(*q, answers[i], notes.get(i)) for i, q in enumerate(questions)]


def _answers(model: Model, asked: Array, top: int) -> tuple[Array, Array, Array]:
    """Each answer's question, directed edge and confidence, best first within a question."""
    if not len(asked):
        return np.empty(0, int), asked, np.empty(0)
    facts, scored = model.facts, model.ask(asked)
    named = scored.candidates == asked[scored.question, 2]
    keep = named | ~facts.among(scored.edges, facts.both_ways(facts.rejected))
    scored, named = scored.rows(keep), named[keep]
    confidence = model.confidence(scored)
    distinct, position = np.unique(scored.candidates, return_inverse=True)
    informative = np.array([is_informative(facts.names[i] or facts.keys[i]) for i in distinct.tolist()], bool)
    unsettled = ~facts.among(scored.edges, facts.both_ways(facts.bulk)) & informative[position]
    place = scored.places(np.where(unsettled, scored.scores, -np.inf))
    rows = np.flatnonzero(np.where(asked[scored.question, 2] >= 0, named, unsettled & (place < top)))
    rows = rows[np.lexsort((place[rows], scored.question[rows]))]
    return scored.question[rows], scored.edges[rows], confidence[rows]
