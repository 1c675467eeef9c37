"""A number, date or identifier is an answer only where it is copied or quoted. It is never estimated."""

import math
from datetime import datetime

import numpy as np

from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.sources import NODE
from kbc.evidence.ensemble import Ensemble

ESTIMATED = "numbers, dates and identifiers are never estimated, and no linked node or text gives this one"


def may_answer(ensemble: Ensemble, edges: Array) -> Array:
    """For rows of (subject, directed relation, answer)."""
    index = ensemble.index
    allowed = np.ones(len(edges), bool)
    for relation in np.unique(edges[:, 1]).tolist() if index.facts.stand_for else ():
        source, own = index.source(relation), np.flatnonzero(edges[:, 1] == relation)
        if source.form == "turned":
            allowed[own] = edges[own, 2] < index.entities  # only a tail can be a new node
        elif not source.is_target:
            allowed[own] = False
        elif not source.is_estimated:
            triples = np.array([index.fact(*edge) for edge in edges[own].tolist()])
            allowed[own] = _is_copied(index, triples) | [_is_quoted(ensemble, *row) for row in triples.tolist()]
    return allowed


def _is_copied(index: Index, triples: Array) -> Array:
    """Whether the subject or a node next to it has the value."""
    copied = np.zeros(len(triples), bool)
    starts, relations, others = index.adjacency
    for row, (subject, relation, value) in enumerate(triples.tolist()):
        if value < index.entities:
            own, of_value = slice(*starts[subject : subject + 2]), slice(*starts[value : value + 2])
            near, holders = others[own][index.sorts[others[own]] == NODE], others[of_value]
            copied[row] = not set(near.tolist()).isdisjoint(holders.tolist()) or bool(
                ((others[own] == value) & (relations[own] != relation)).any()
            )
    return copied


def _is_quoted(ensemble: Ensemble, subject: int, relation: int, answer: int) -> bool:
    """A value that no node has yet must be of the property's kind."""
    read = ensemble.reader and ensemble.reader.read(subject, relation, answer)
    if not read or answer < ensemble.index.entities:
        return bool(read)
    try:
        match ensemble.index.source(relation).form:
            case "number":
                return math.isfinite(float(read.value))
            case "date":
                datetime.fromisoformat(read.value)
    except ValueError:
        return False
    return True
