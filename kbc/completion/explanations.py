"""The evidence for and against one triple."""

import numpy as np

from kbc.completion.answers import answer_of, is_rejected
from kbc.completion.copying import ESTIMATED, may_answer
from kbc.completion.model import Model
from kbc.completion.questions import with_unseen, without
from kbc.completion.reasons import strongest
from kbc.data.facts import Array
from kbc.data.index import Index
from kbc.data.schema import Schema
from kbc.data.sources import NODE
from kbc.ranking.pipeline import Pipeline
from kbc.records import Evidence, Explanation, Triple


def explain(model: Model, triple: Triple) -> Explanation:
    """The triple holds keys. A stored fact is judged with itself hidden from the rules."""
    pipeline = with_unseen(model.pipeline, [triple])
    facts = pipeline.index.facts
    row = facts.encode([triple])
    subject, relation, answer = row[0].tolist()
    blind, is_evidence = without(pipeline, row), facts.among(row, facts.triples).any()

    scored = blind.score(row)
    rejected, is_own = is_rejected(blind.ensemble, scored), scored.candidates == answer
    allowed = may_answer(blind.ensemble, scored.edges)
    scored = scored.rows(is_own | (allowed & ~rejected))
    own = int(np.argmax(scored.candidates == answer))
    estimate = model.confidence.of_hidden_facts if is_evidence else model.confidence.of_gaps
    confidence, objections = model.confidence.after_objections(pipeline.index, scored.edges, estimate(scored))
    against = [objection.text for objection in objections if objection.row == own]
    for ruled_out, text in ((~allowed, ESTIMATED), (rejected, "it was rejected")):
        if ruled_out[is_own].any():
            confidence[own] = 0
            against.insert(0, text)

    rival = None
    if model.schema.single_valued[relation]:
        against += _conflicts(blind.index, model.schema, subject, relation, answer)
        is_rival = model.schema.aliases.canonical(row[:, 1], scored.candidates) != answer
        is_rival &= ~blind.index.identifiers[scored.candidates]
        is_rival[own] = False
        if is_rival.any():
            best = int(np.where(is_rival, scored.scores, -np.inf).argmax())
            other = int(scored.candidates[best])
            rival = answer_of(blind.ensemble, subject, relation, other, float(confidence[best]))
            against.append(strongest(blind.ensemble, subject, relation, other)[0].text)
    stored = bool(is_evidence or facts.among(row, facts.bulk).any())
    score = float(scored.scores[own])
    evidence = _evidence(blind, row, score)
    return Explanation(*triple, stored, float(confidence[own]), score, evidence, against, rival)


def _evidence(pipeline: Pipeline, row: Array, score: float) -> list[Evidence]:
    featurised = pipeline.ensemble.featurise(row, lambda batch: batch.rows(batch.required))
    parts = {name: float(part[0]) for name, part in pipeline.ranker.contributions(featurised).items()}
    evidence = []
    for witness in pipeline.ensemble.witnesses:
        if citations := witness.cite(*row[0].tolist()):
            cited = citations[0]
            facts = [_shown(pipeline.index, fact) for fact in cited.facts]
            evidence.append(
                Evidence(
                    witness.name,
                    parts[witness.name],
                    cited.text,
                    facts,
                    cited.right,
                    cited.total,
                    *(cited.quote or (None, None)),
                )
            )
        else:
            evidence.append(Evidence(witness.name, parts[witness.name]))
    evidence.sort(key=lambda item: -item.contribution)
    if ((pipeline.aliases.rows[:, [0, 2]] == row[0, 1:]).all(axis=1)).any():
        evidence.append(Evidence("other spellings", score - sum(parts.values())))
    return evidence + [Evidence(name, part) for name, part in parts.items() if name == "base rate"]


def _shown(index: Index, fact: tuple[int, int, int]) -> Triple:
    head, tail = (index.facts.keys[end] if index.sorts[end] == NODE else index.shown(end) for end in fact[::2])
    return head, index.facts.relations[fact[1]], tail


def _conflicts(index: Index, schema: Schema, subject: int, relation: int, answer: int) -> list[str]:
    facts = index.facts
    stated = np.concatenate([facts.bulk, index.triples])
    stated = stated[(stated[:, 0] == subject) & schema.single_valued[stated[:, 1]]]
    value = int(schema.aliases.canonical(np.array([relation]), np.array([answer]))[0])
    found = []
    for (_, other, its_value), usual in zip(
        stated.tolist(), schema.aliases.canonical(*stated[:, 1:].T).tolist(), strict=True
    ):
        fact = index.sentence(subject, other, its_value)
        if other == relation and usual != value:
            found.append(f"{fact} is stored, and {facts.relations[relation]} takes one value")
        elif schema.contradicts(relation, value, {other: usual}):
            found.append(f"{fact} is stored, and no other entity has both values")
    return found
