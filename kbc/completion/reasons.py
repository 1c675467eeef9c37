"""The short reason that goes with a proposal."""

from kbc.evidence.ensemble import Panel
from kbc.evidence.witness import Citation

CONVINCING = 0.5


def strongest(panel: Panel, subject: int, relation: int, answer: int) -> list[Citation]:
    """Strongest first."""
    found: list[Citation] = []
    for witness in sorted(panel.witnesses, key=lambda witness: -witness.cites_below):
        if all(citation.strength < witness.cites_below for citation in found):
            found += witness.cite(subject, relation, answer)
    return sorted(found, key=lambda citation: -citation.strength)


def reason(panel: Panel, subject: int, relation: int, answer: int, rival: int | None = None) -> str:
    first, *rest = strongest(panel, subject, relation, answer)
    text = "; ".join([first.text, *(citation.text for citation in rest[:1] if citation.strength >= CONVINCING)])
    if rival is not None:
        text += f". Against: {strongest(panel, subject, relation, rival)[0].text}"
    return text
