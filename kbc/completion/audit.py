"""Stored facts that the rest of the graph contradicts."""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.special import betaincinv

from kbc.completion.answers import answer_of
from kbc.completion.copying import may_answer
from kbc.completion.model import Model
from kbc.completion.reasons import CONVINCING, reason, strongest
from kbc.data.facts import Array
from kbc.data.property_facts import letters_of
from kbc.data.tokens import fold
from kbc.ranking.pipeline import Pipeline
from kbc.records import Audit, Spelling, Suspect
from kbc.runtime.threads import in_threads

FOLDS = 5
LIKELY = 0.5  # the better value's confidence, at least
BENEFIT_OF_DOUBT = 0.1
RELIABLE, RISK = 0.8, 0.1  # a rule must hold this often, with at most this chance that it only seems to


def audit(model: Model, top: int) -> Audit:
    """Only a single-valued slot can be contradicted: a list may always hold one more unusual entry."""
    facts, settings = model.facts, model.ensemble.settings
    # A subject's facts go to different folds, so each is judged with the others in view.
    offsets = np.random.default_rng(settings.seed).integers(FOLDS, size=len(facts.keys))
    position = np.arange(len(facts.triples)) - np.searchsorted(facts.triples[:, 0], facts.triples[:, 0])
    fold_of = (position + offsets[facts.triples[:, 0]]) % FOLDS

    # An identifier is its node's alone, so it is neither doubted nor offered for another node.
    judged = model.schema.single_valued[: len(facts.relations)] & [s.form != "identifier" for s in facts.sources]

    def in_fold(k: int) -> list[Suspect]:
        hidden = (fold_of == k) & judged[facts.triples[:, 1]]
        hidden &= model.ensemble.index.studied[facts.triples[:, 1]] & ~np.isin(facts.triples[:, 0], facts.foreign)
        if not 0 < hidden.sum() < len(hidden):
            return []
        blind = model.ensemble.unfitted(model.index.with_triples(facts.triples[~hidden])).fit()
        return _suspects(model, replace(model.pipeline, ensemble=blind), facts.triples[hidden], top)

    suspects = [suspect for found in in_threads("Auditing", in_fold, range(FOLDS)) for suspect in found]
    aliases = [
        Spelling(facts.relations[r], facts.keys[v], facts.keys[u]) for r, v, u in model.schema.aliases.rows.tolist()
    ]
    return Audit(sorted(suspects, key=lambda suspect: suspect.confidence)[:top], aliases)


def _suspects(whole: Model, blind: Pipeline, triples: Array, top: int) -> list[Suspect]:
    """`blind` has not seen these triples."""
    aliases, index = whole.schema.aliases, blind.ensemble.index
    usual = aliases.canonicalised(triples)
    scored = blind.score(usual)
    confidence = whole.confidence.of_hidden_facts(scored)
    own = scored.candidates == usual[scored.question, 2]
    rival = ~own & ~aliases.is_variant(scored) & (scored.candidates != scored.subjects[scored.question])
    best = rival & (scored.places(np.where(rival, scored.scores, -np.inf)) == 0)
    # Being stored is evidence too, so a value gets some of the doubt about its best rival. One that no other subject
    # has is "none of these", and gets it all.
    unique = np.array([not len(index.answers(value, index.inverse(relation))) for _, relation, value in usual.tolist()])
    doubt = (1 - scored.total(confidence * best)) * np.where(unique, 1, BENEFIT_OF_DOUBT)
    belief = np.maximum(confidence[own], doubt)[scored.question]
    rows = np.flatnonzero(best & (confidence >= LIKELY) & (confidence > belief))
    rows = rows[~index.identifiers[scored.candidates[rows]]]
    rows = rows[may_answer(blind.ensemble, scored.edges[rows])]
    rows = rows[np.argsort(belief[rows], kind="stable")]
    cases = ((row, (blind, triples[scored.question[row]], int(scored.candidates[row]))) for row in rows)
    rows = np.fromiter(islice((row for row, case in cases if _differs(*case) and _is_founded(*case)), top), int)
    return [
        _suspect(whole, blind, triples[scored.question[row]], belief[row], int(scored.candidates[row])) for row in rows
    ]


def _differs(blind: Pipeline, triple: Array, instead: int) -> bool:
    """A text that says 杭州 does not contradict 浙江省杭州市, nor does the value Alfreds contradict Alfred's."""
    head, relation, tail = triple.tolist()
    names = blind.index.facts.names
    is_word = blind.index.source(relation).form == "category" and instead < len(names)
    if is_word and letters_of(names[tail]) == letters_of(names[instead]):
        return False
    read = blind.ensemble.reader and blind.ensemble.reader.read(head, relation, instead)
    stored = fold(names[tail])
    return not (read and (fold(read.value) in stored or stored in fold(read.value)))


def _is_founded(blind: Pipeline, triple: Array, instead: int) -> bool:
    """A rule with few cases, or with many exceptions, is enough for a guess but not against a stored fact.

    Nor is a majority: the rule must have at most half the exceptions that the value's share alone leaves.
    """
    index, relation = blind.index, int(triple[1])
    uses = len(index.answers(instead, index.inverse(relation))) if instead < index.entities else 0
    needed = max(RELIABLE, (1 + uses / max(1, len(index.holders(relation)))) / 2)
    for citation in strongest(blind.ensemble, int(triple[0]), relation, instead):
        if citation.right and citation.total:
            if betaincinv(citation.right + 1, citation.total - citation.right + 1, RISK) >= needed:
                return True
        elif citation.strength >= CONVINCING:
            return True
    return False


def _suspect(whole: Model, blind: Pipeline, triple: Array, belief: float, instead: int) -> Suspect:
    facts = whole.facts
    head, relation, tail = triple.tolist()
    # Only the reader that found a new value knows it, and one that was trained on the suspect would doubt the text.
    ensemble = blind.ensemble if blind.ensemble.reader else whole.ensemble
    better = answer_of(ensemble, head, relation, instead)
    return Suspect(
        head=facts.keys[head],
        relation=facts.relations[relation],
        tail=facts.keys[tail],
        confidence=float(f"{belief:.3g}"),
        instead=better.entity,
        reason=reason(ensemble, head, relation, instead)[0],
        head_name=facts.names[head],
        tail_name=facts.names[tail],
        instead_name=better.name,
    )
