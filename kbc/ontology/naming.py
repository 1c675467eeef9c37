"""Names for concepts: the value or noun that defines one, or else its most telling attributes."""

import numpy as np

from kbc.data.facts import Array
from kbc.ontology.corpus import Corpus, Pattern
from kbc.ontology.phrases import ANY
from kbc.ontology.rules import Ontology

DEFINING = 0.3  # share of the members that a noun must be said of
TELLING = 2


def names_of(ontology: Ontology, corpus: Corpus, concepts: Array) -> list[tuple[str, str]]:
    """Each concept's key and name. Only the keys are distinct."""
    rows = ontology.rows
    extents = ontology.extents[:, concepts].T.tocsr()
    weighted = extents.multiply(rows.sizes).tocsr()
    sizes = weighted.sum(axis=1)
    shared = (weighted @ rows.patterns).tocsr()
    said_of = extents @ corpus.kinds.sign() if corpus.from_text else extents * 0
    support = rows.sizes @ rows.patterns
    own = ontology.profiles[:, concepts].T.tocsr()
    legible = np.array([_legibility(pattern) for pattern in corpus.patterns])
    named = []
    taken = set()
    for i, concept in enumerate(concepts.tolist()):
        if concept < ontology.words:
            key = name = corpus.names[concept]
        elif (definition := ontology.definitions[concept]) >= 0:
            pattern = corpus.patterns[definition]
            name = _phrase(pattern) if pattern.value is None else pattern.value
            key = pattern.key or name
        elif said_of[[i]].max() >= max(2, DEFINING * sizes[i]):
            key = name = corpus.names[said_of[[i]].argmax()]
        else:
            # A pattern tells if many members have it and few others do, above all if it is the concept's own.
            patterns, both = shared[[i]].indices, shared[[i]].data
            merit = both**2 / support[patterns] * legible[patterns]
            merit *= 1 + 10 * (own[[i]][:, patterns].toarray()[0] > 0)
            telling = patterns[np.argsort(-merit, kind="stable")[:TELLING]]
            key = name = " / ".join(_phrase(corpus.patterns[pattern]) for pattern in telling)
        key = next(k for n in range(1, len(concepts) + 2) if (k := key if n == 1 else f"{key} ({n})") not in taken)
        taken.add(key)
        named.append((key, name))
    return named


def _phrase(pattern: Pattern) -> str:
    if pattern.side is None:
        return pattern.name
    return f"has {pattern.name}" if pattern.side == 0 else f"value of {pattern.name}"


def _legibility(pattern: Pattern) -> float:
    """A value names a concept of its own; a bare arc or a label says little."""
    if pattern.value is not None or ANY in pattern.name:
        return 0.01
    return 0.2 if pattern.relation is None and set(pattern.name) & set("(#") else 1
