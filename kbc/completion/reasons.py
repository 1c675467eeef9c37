"""The short reason that goes with a proposal."""

from kbc.evidence.ensemble import Ensemble
from kbc.evidence.witness import Citation

CONVINCING = 0.5


def strongest(ensemble: Ensemble, subject: int, relation: int, answer: int) -> list[Citation]:
    """Strongest first."""
    found: list[Citation] = []
    for witness in sorted(ensemble.witnesses, key=lambda witness: -witness.cites_below):
        if all(citation.strength < witness.cites_below for citation in found):
            found += witness.cite(subject, relation, answer)
    return sorted(found, key=lambda citation: -citation.strength)


def reason(ensemble: Ensemble, subject: int, relation: int, answer: int, rival: int | None = None) -> str:
    first, *rest = strongest(ensemble, subject, relation, answer)
    text = "; ".join([first.text, *(citation.text for citation in rest[:1] if citation.strength >= CONVINCING)])
    if rival is not None:
        text += f". Against: {strongest(ensemble, subject, relation, rival)[0].text}"
    return text
