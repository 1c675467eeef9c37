"""Stored facts that the rest of the graph contradicts."""

import numpy as np

from kbc.completion.model import Model
from kbc.completion.reasons import reason
from kbc.evidence.panel import Panel
from kbc.facts import Array
from kbc.records import Audit, Spelling, Suspect
from kbc.threads import in_threads

FOLDS = 5
LIKELY = 0.5  # the better value's confidence, at least


def audit(model: Model, top: int) -> Audit:
    """Only a single-valued slot can be contradicted: a list may always hold one more unusual entry."""
    facts, settings = model.facts, model.panel.settings
    # A subject's facts go to different folds, so each is judged with the others in view.
    offsets = np.random.default_rng(settings.seed).integers(FOLDS, size=len(facts.keys))
    position = np.arange(len(facts.triples)) - np.searchsorted(facts.triples[:, 0], facts.triples[:, 0])
    fold = (position + offsets[facts.triples[:, 0]]) % FOLDS

    def in_fold(k: int) -> list[Suspect]:
        hidden = (fold == k) & model.schema.single_valued[facts.triples[:, 1]]
        hidden &= model.panel.index.studied[facts.triples[:, 1]] & ~np.isin(facts.triples[:, 0], facts.foreign)
        if not 0 < hidden.sum() < len(hidden):
            return []
        panel = Panel(model.panel.index.showing(facts.triples[~hidden]), settings).learn()
        return _suspects(model, model.through(panel), facts.triples[hidden], top)

    suspects = [suspect for found in in_threads("Auditing", in_fold, range(FOLDS)) for suspect in found]
    spellings = [
        Spelling(facts.relations[r], facts.keys[v], facts.keys[u]) for r, v, u in model.schema.spellings.rows.tolist()
    ]
    return Audit(sorted(suspects, key=lambda suspect: suspect.confidence)[:top], spellings)


def _suspects(whole: Model, blind: Model, triples: Array, top: int) -> list[Suspect]:
    facts, spellings = whole.facts, whole.schema.spellings
    usual = spellings.respelled(triples)
    scored = blind.ask(usual)
    confidence, own = (
        blind.confidence(scored, real_gaps=False),
        scored.candidates == usual[scored.question, 2],
    )
    rival = ~own & ~spellings.is_variant(scored) & (scored.candidates != scored.subjects[scored.question])
    belief = confidence[own]
    # A value that no other subject has is "none of these", which is what the rivals leave over.
    index = blind.panel.index
    unique = np.array([not len(index.answers(value, index.inverse(relation))) for _, relation, value in usual.tolist()])
    belief = np.where(unique, np.maximum(belief, 1 - scored.total(confidence * rival)), belief)
    best = np.flatnonzero(
        rival & (scored.places(np.where(rival, scored.scores, -np.inf)) == 0) & (confidence >= LIKELY)
    )
    best = best[confidence[best] > belief[scored.question[best]]]
    found = []
    for row in best[np.argsort(belief[scored.question[best]], kind="stable")][:top]:
        (head, relation, tail), instead = triples[scored.question[row]].tolist(), int(scored.candidates[row])
        found.append(
            Suspect(
                *facts.decode(triples[scored.question[row]][None])[0],
                confidence=float(f"{belief[scored.question[row]]:.3g}"),
                instead=facts.keys[instead],
                reason=reason(whole.panel, head, relation, instead),
                head_name=facts.names[head],
                tail_name=facts.names[tail],
                instead_name=facts.names[instead],
            )
        )
    return found
