"""The short reason that goes with a proposal."""

from kbc.evidence.panel import Panel
from kbc.evidence.witness import Citation

CONVINCING = 0.5


def strongest(panel: Panel, subject: int, relation: int, answer: int) -> list[Citation]:
    """Strongest first. Witnesses that are slow to cite are asked only when the others have little to say."""
    found: list[Citation] = []
    for witness in sorted(panel.witnesses, key=lambda witness: not witness.cites_quickly):
        if witness.cites_quickly or all(citation.strength < CONVINCING for citation in found):
            found += witness.cite(subject, relation, answer)
    return sorted(found, key=lambda citation: -citation.strength)


def reason(panel: Panel, subject: int, relation: int, answer: int, rival: int | None = None) -> str:
    first, *rest = strongest(panel, subject, relation, answer)
    text = "; ".join([first.text, *(citation.text for citation in rest[:1] if citation.strength >= CONVINCING)])
    if rival is not None:
        text += f". Against: {strongest(panel, subject, relation, rival)[0].text}"
    return text
