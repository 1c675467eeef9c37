"""A candidate as the user sees it: a node, or a value that the reader found and that is no node yet."""

import numpy as np

from kbc.data.candidates import Scored
from kbc.data.facts import Array
from kbc.data.sources import NODE
from kbc.data.values import is_informative
from kbc.evidence.ensemble import Ensemble
from kbc.records import Answer


def answer_of(ensemble: Ensemble, subject: int, relation: int, answer: int, confidence: float = 0) -> Answer:
    facts = ensemble.index.facts
    kind = "value" if ensemble.index.sort_of_answers(relation) == NODE else "property"
    if answer < len(facts.keys):
        if facts.sorts[answer] == NODE and kind == "value":
            return Answer(facts.keys[answer], facts.names[answer], confidence)
        return Answer(facts.names[answer], facts.names[answer], confidence, kind)
    read = ensemble.reader and ensemble.reader.read(subject, relation, answer)
    assert read, "only the reader gives such ids"
    return Answer(read.value, read.value, confidence, kind)


def is_worth_giving(answer: Answer) -> bool:
    return is_informative(answer.name or answer.entity)


def is_rejected(ensemble: Ensemble, scored: Scored) -> Array:
    """For each row. A value stays rejected if it has since become a node."""
    facts, edges = ensemble.index.facts, scored.edges
    rejected = facts.among(edges, facts.both_ways(facts.rejected))
    values = {
        (facts.entity_ids.get(key), facts.relation_ids.get(name), value) for key, name, value in facts.rejected_values
    }
    for row in np.flatnonzero(
        np.isin(edges[:, 0], [subject for subject, _, _ in values if subject is not None])
    ).tolist():
        subject, relation, answer = edges[row].tolist()
        rejected[row] |= (subject, relation, answer_of(ensemble, subject, relation, answer).name) in values
    return rejected
