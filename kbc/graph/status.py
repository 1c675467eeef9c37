"""What the graph holds, what it lacks, and what to do next."""

import numpy as np

from kbc.data.facts import Array, Facts
from kbc.graph import adoption
from kbc.graph.connection import Connection
from kbc.graph.proposals import count_proposals
from kbc.graph.reading import read_facts
from kbc.records import RelationStatus, Status


def read_status(graph: Connection, model_age: float | None) -> Status:
    facts = read_facts(graph, may_be_empty=True, longest_text=1)
    rows = np.concatenate([facts.triples, facts.bulk])
    sizes = np.bincount(rows[:, 1], minlength=len(facts.relations))
    proposed = count_proposals(graph)
    relations = [
        RelationStatus(name, size, gaps, proposed[name])
        for name, size, gaps in zip(facts.relations, sizes.tolist(), _gaps(facts).tolist(), strict=True)
    ]
    relations.sort(key=lambda relation: -relation.facts)
    undecided = sum(relation.proposals for relation in relations)
    unadopted = {} if len(rows) else adoption.unadopted(graph)
    if len(rows):
        step = "kbc review" if undecided else "kbc propose"
    else:
        step = adoption.command_for(unadopted) or ("kbc adopt --help" if unadopted else "kbc import FILE")
    texts = sum(map(bool, facts.texts))
    return Status(graph.address, len(facts.keys), len(rows), undecided, relations, model_age, unadopted, step, texts)


def _gaps(facts: Facts) -> Array:
    """For each relation, the subjects without it that are labelled like one with it."""
    kinds = facts.kinds if facts.labels else np.zeros(len(facts.keys), int)
    subjects, relations, _ = facts.distinct(np.concatenate([facts.triples, facts.bulk, facts.elsewhere]) * [1, 1, 0]).T
    holders = np.zeros((len(facts.relations), max(1, len(facts.labels))), int)
    np.add.at(holders, (relations, kinds[subjects]), 1)
    of_kind = np.bincount(kinds[np.unique(subjects)], minlength=holders.shape[1])
    return (holders > 0) @ of_kind - holders.sum(axis=1)
