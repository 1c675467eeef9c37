"""The short reason that goes with a proposal."""

from kbc.evidence.ensemble import Ensemble
from kbc.evidence.witness import Citation

CONVINCING = 0.5


def strongest(ensemble: Ensemble, subject: int, relation: int, answer: int) -> list[Citation]:
    """Strongest first. Of two that quote a text, the weaker would only repeat it."""
    found: list[Citation] = []
    for witness in sorted(ensemble.witnesses, key=lambda witness: -witness.cites_below):
        knows_it = answer < ensemble.index.entities or witness.finds_new_values
        if knows_it and all(citation.strength < witness.cites_below for citation in found):
            found += witness.cite(subject, relation, answer)
    found.sort(key=lambda citation: -citation.strength)
    quoting = next((citation for citation in found if citation.quote), None)
    return [citation for citation in found if citation is quoting or not citation.quote]


def reason(
    ensemble: Ensemble, subject: int, relation: int, answer: int, rival: int | None = None
) -> tuple[str, str | None]:
    """With the clause that supports it, if a text does."""
    first, *rest = citations = strongest(ensemble, subject, relation, answer)
    text = "; ".join([first.text, *(citation.text for citation in rest[:1] if citation.strength >= CONVINCING)])
    if rival is not None:
        text += f". Against: {strongest(ensemble, subject, relation, rival)[0].text}"
    quotes = (c.quote.text for c in citations if c.quote and (c is first or c.strength >= CONVINCING))
    return text, next(quotes, None)
