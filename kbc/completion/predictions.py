"""Answer questions about any name, in the graph or not, without writing."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from kbc.completion.answers import answer_of, is_rejected, is_worth_giving
from kbc.completion.copying import ESTIMATED, may_answer
from kbc.completion.model import Model
from kbc.completion.questions import with_unseen, without
from kbc.data.candidates import Scored
from kbc.data.facts import Array, Facts
from kbc.ranking.pipeline import Pipeline
from kbc.records import Answer, Prediction, Question

STORED = "a stored fact, judged with itself hidden"
HIDDEN_AT_ONCE = 0.02  # share of the graph, when many stored facts are asked about


def predict(
    model: Model, questions: Sequence[Question], top: int, texts: Mapping[str, str] | None = None
) -> list[Prediction]:
    """The questions, and the keys of `texts`, hold keys."""
    pipeline = with_unseen(model.pipeline, questions, texts)
    facts = pipeline.index.facts
    question, edges, confidence = _answers(pipeline, model.confidence.of_gaps, _rows(facts, questions), top)
    backwards = edges[:, 1] >= len(facts.relations)
    triples = np.where(backwards[:, None], edges[:, ::-1] - [0, len(facts.relations), 0], edges)
    # Whether an entity has this one value is judged better from its own side, against its other options.
    turned = backwards & model.schema.single_valued[triples[:, 1]]
    if turned.any():
        confidence[turned] = _answers(pipeline, model.confidence.of_gaps, triples[turned], 1)[2]
    stored = np.flatnonzero(facts.among(triples, facts.triples))
    folds = int(np.ceil(len(stored) / max(1, HIDDEN_AT_ONCE * len(facts.triples))))
    for rows in (stored[fold::folds] for fold in range(folds)):
        confidence[rows] = _answers(
            without(pipeline, triples[rows]), model.confidence.of_hidden_facts, triples[rows], 1
        )[2]
    confidence, objections = model.confidence.after_objections(pipeline.index, triples, confidence)
    notes = {question[row]: text for row, text in objections if not backwards[row]}
    estimated = ~may_answer(pipeline.ensemble, edges)
    confidence[estimated] = 0
    unanswered = np.setdiff1d(np.arange(len(questions)), question[~estimated]).tolist()
    notes |= {i: ESTIMATED for i in unanswered if not facts.sources[facts.relation_id(questions[i][1])].is_estimated}
    for decided, note in ((facts.triples, STORED), (facts.bulk, STORED), (facts.rejected, "rejected")):
        notes.update(dict.fromkeys(question[facts.among(triples, decided)].tolist(), note))
    confidence[facts.among(triples, facts.rejected)] = 0
    answers: list[list[Answer]] = [[] for _ in questions]
    for row in np.argsort(-confidence, kind="stable").tolist():
        subject, relation, answer = edges[row].tolist()
        rounded = float(f"{confidence[row]:.4g}")
        answers[question[row]].append(answer_of(pipeline.ensemble, subject, relation, answer, rounded))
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


def _answers(
    pipeline: Pipeline, estimate: Callable[[Scored], Array], asked: Array, top: int
) -> tuple[Array, Array, Array]:
    """Each answer's question, directed edge and confidence, best first within a question."""
    if not len(asked):
        return np.empty(0, int), asked, np.empty(0)
    facts, scored = pipeline.index.facts, pipeline.score(asked)
    named = scored.candidates == asked[scored.question, 2]
    keep = named | ~is_rejected(pipeline.ensemble, scored)
    scored, named = scored.rows(keep), named[keep]
    confidence = estimate(scored)
    edges, new = scored.edges, scored.candidates >= len(facts.keys)
    _, first, position = np.unique(
        np.where(new, -1 - np.arange(len(new)), scored.candidates), return_index=True, return_inverse=True
    )
    informative = np.array(
        [is_worth_giving(answer_of(pipeline.ensemble, *edge)) for edge in edges[first].tolist()], bool
    )
    unsettled = ~facts.among(edges, facts.both_ways(facts.bulk)) & informative[position]
    unsettled &= may_answer(pipeline.ensemble, edges)
    place = scored.places(np.where(unsettled, scored.scores, -np.inf))
    rows = np.flatnonzero(np.where(asked[scored.question, 2] >= 0, named, unsettled & (place < top)))
    rows = rows[np.lexsort((place[rows], scored.question[rows]))]
    return scored.question[rows], scored.edges[rows], confidence[rows]
