"""The evidence for and against one triple."""

import numpy as np

from kbc.completion.model import Model
from kbc.completion.predictions import VETOED, meeting, resolve
from kbc.completion.reasons import strongest
from kbc.facts import Array
from kbc.records import Answer, Evidence, Explanation, Triple


def explain(model: Model, triple: Triple) -> Explanation:
    (question,) = resolve(model.facts, [triple])
    model, (head, name, tail) = meeting(model, [question]), map(str, question)
    facts = model.facts
    row = facts.encode([(head, name, tail)])
    subject, relation, answer = row[0].tolist()
    schema, veto, itself = model.schema, model.veto(relation), facts.among(facts.triples, row)
    if itself.any() and len(facts.triples) > 1:
        model = model.through(model.panel.facing(model.panel.index.showing(facts.triples[~itself])))

    scored = model.ask(row)
    scored = scored.rows((scored.candidates == answer) | ~facts.among(scored.edges, facts.rejected))
    own, confidences = scored.candidates == answer, model.confidence(scored, real_gaps=not itself.any())
    score, confidence = float(scored.scores[own][0]), float(confidences[own][0])
    evidence = _evidence(model, row, score)

    against, rival = [], None
    if facts.among(row, facts.rejected).any():
        against.append("it was rejected")
    if cause := veto.reason(subject):
        against.append(f"{name} does not seem to apply: {cause}")
        confidence, confidences = confidence * VETOED, confidences * VETOED
    if not itself.any() and not model.panel.index.may_join(row[:, 0], relation, row[:, 2])[0]:
        against.append(model.panel.index.why_not_joined(subject, relation, answer))
        confidence = 0.0
    if schema.single_valued[relation]:
        against += _conflicts(model, subject, relation, answer)
    rivals = np.flatnonzero(~own & (model.schema.spellings.usual(row[:, 1], scored.candidates) != answer))
    if len(rivals) and schema.single_valued[relation]:
        best = rivals[scored.scores[rivals].argmax()]
        other = int(scored.candidates[best])
        rival = Answer(facts.keys[other], facts.names[other], float(confidences[best]))
        against.append(strongest(model.panel, subject, relation, other)[0].text)
    stored = bool(itself.any() or facts.among(row, facts.bulk).any())
    return Explanation(head, name, tail, stored, confidence, score, evidence, against, rival)


def _evidence(model: Model, row: Array, score: float) -> list[Evidence]:
    hearing = model.panel.hear(row, lambda heard: heard.rows(heard.required))
    parts = {name: float(part[0]) for name, part in model.ranker.contributions(hearing).items()}
    evidence = []
    for witness in model.panel.witnesses:
        if citations := witness.cite(*row[0].tolist()):
            cited = citations[0]
            facts = model.facts.decode(np.array(cited.facts).reshape(-1, 3))
            evidence.append(Evidence(witness.name, parts[witness.name], cited.text, facts, cited.right, cited.total))
        else:
            evidence.append(Evidence(witness.name, parts[witness.name]))
    evidence.sort(key=lambda item: -item.contribution)
    if ((model.schema.spellings.rows[:, [0, 2]] == row[0, 1:]).all(axis=1)).any():
        evidence.append(Evidence("other spellings", score - sum(parts.values())))
    return evidence + [Evidence(name, part) for name, part in parts.items() if name == "base rate"]


def _conflicts(model: Model, subject: int, relation: int, answer: int) -> list[str]:
    facts, schema, index = model.facts, model.schema, model.panel.index
    stated = np.concatenate([facts.bulk, index.triples])
    stated = stated[(stated[:, 0] == subject) & schema.single_valued[stated[:, 1]]]
    value = int(schema.spellings.usual(np.array([relation]), np.array([answer]))[0])
    found = []
    for (_, other, its_value), usual in zip(
        stated.tolist(), schema.spellings.usual(*stated[:, 1:].T).tolist(), strict=True
    ):
        fact = index.sentence(subject, other, its_value)
        if other == relation and usual != value:
            found.append(f"{fact} is stored, and {facts.relations[relation]} takes one value")
        elif schema.contradicts(relation, value, {other: usual}):
            found.append(f"{fact} is stored, and no other entity has both values")
    return found
