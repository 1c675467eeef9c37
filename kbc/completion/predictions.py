"""Answer questions about any name, in the graph or not, without writing."""

from collections.abc import Sequence

import numpy as np

from kbc.completion.model import Model
from kbc.completion.questions import objections, with_unseen
from kbc.data.facts import Array, Facts
from kbc.data.values import is_informative
from kbc.records import Answer, Prediction, Question


def predict(model: Model, questions: Sequence[Question], top: int) -> list[Prediction]:
    """The questions hold keys."""
    notes: dict[int, str] = {}
    model = with_unseen(model, questions)
    facts = model.facts
    question, edges, confidence = _answers(model, _rows(facts, questions), top)
    backwards = edges[:, 1] >= len(facts.relations)
    triples = np.where(backwards[:, None], edges[:, ::-1] - [0, len(facts.relations), 0], edges)
    # Whether an entity has this one value is judged better from its own side, against its other options.
    turned = backwards & model.schema.single_valued[triples[:, 1]]
    if turned.any():
        confidence[turned] = _answers(model, triples[turned], 1)[2]
    for row, left, text in objections(model, triples):
        confidence[row] *= left
        if not backwards[row]:
            notes[question[row]] = text
    stored = np.concatenate([facts.triples, facts.bulk])
    for decided, value, note in ((stored, 1, "a stored fact"), (facts.rejected, 0, "rejected")):
        settled = facts.among(triples, decided)
        confidence[settled] = value
        notes.update(dict.fromkeys(question[settled].tolist(), note))
    answers: list[list[Answer]] = [[] for _ in questions]
    for row in np.argsort(-confidence, kind="stable").tolist():
        entity = edges[row, 2]
        answers[question[row]].append(Answer(facts.keys[entity], facts.names[entity], float(f"{confidence[row]:.4g}")))
    return [Prediction(*asked, answers[i], notes.get(i)) for i, asked in enumerate(questions)]


def _rows(facts: Facts, questions: Sequence[Question]) -> Array:
    """Of (subject, directed relation, the answer that is asked about or -1)."""
    ids, rows = facts.entity_ids, []
    for head, name, tail in questions:
        relation = facts.relation_id(name)
        if head is None:
            rows.append((ids[str(tail)], relation + len(facts.relations), -1))
        else:
            rows.append((ids[head], relation, -1 if tail is None else ids[tail]))
    return np.array(rows).reshape(-1, 3)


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
