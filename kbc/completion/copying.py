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
            triples = [index.fact(*edge) for edge in edges[own].tolist()]
            allowed[own] = [_is_copied(index, *triple) or _is_quoted(ensemble, *triple) for triple in triples]
    return allowed


def _is_copied(index: Index, subject: int, relation: int, value: int) -> bool:
    """Whether a node next to the subject has the value, or the subject has it as another property."""
    starts, _, others = index.adjacency
    linked = others[starts[subject] : starts[subject + 1]]
    near = {subject, *linked[index.sorts[linked] == NODE].tolist()}
    if value >= index.entities or near.isdisjoint(others[starts[value] : starts[value + 1]].tolist()):
        return False
    holders = zip(*(own.tolist() for own in _holders(index, relation, value)), strict=True)
    return any(node in near and (node, way) != (subject, index.inverse(relation)) for node, way in holders)


def _holders(index: Index, relation: int, value: int) -> tuple[Array, Array]:
    """The nodes that have it as the right kind of thing, and by which directed relations. A country is no date."""
    starts, relations, others = index.adjacency
    own, form = slice(*starts[value : value + 2]) if value < index.entities else slice(0), index.source(relation).form
    fitting = [r for r in set(relations[own].tolist()) if form in ("identifier", index.source(r).form)]
    rows = np.isin(relations[own], fitting)
    return others[own][rows], relations[own][rows]


def _is_quoted(ensemble: Ensemble, subject: int, relation: int, answer: int) -> bool:
    """A value that no node has yet must be of the property's kind."""
    read = ensemble.reader and ensemble.reader.read(subject, relation, answer)
    if not read or len(_holders(ensemble.index, relation, answer)[0]):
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
