"""New rules: absent ones whose gradient at zero exceeds λ1, and which should gain more than an edge costs.

The next fit decides which stay.
"""

import numpy as np

from kbc.data.facts import Array
from kbc.ontology.blocks import poisson_gain
from kbc.ontology.corpus import Corpus
from kbc.ontology.fitting import L1_SHARES
from kbc.ontology.residual import Residual
from kbc.ontology.rules import NEW_ALPHA, Ontology, Rules
from kbc.ontology.sparse import links_of

# What one round offers. Every candidate widens the active sets, and most that overlap would be pruned again.
SHARED_PER_PATTERN, CONCEPTS_PER_NOUN = 3, 1
SIGHTING = 0.17  # about where one ends up; from zero, the fit takes twice as long
COMPOSITES_PER_PATTERN = 400
COMPOSITE_WORK = 5e6  # nouns that a round's new composite concepts may activate, over all slots


def graft_attributes(ontology: Ontology, residual: Residual, l1: float, cost: float) -> Ontology:
    """γ; or α, where a pattern without an attribute is best served by another's."""
    strengths = ontology.strengths
    observed = (strengths.T @ residual.observed).tocoo()
    concepts, columns = observed.row, observed.col
    expected = (strengths.T @ residual.expected)[concepts, columns]
    gains = poisson_gain(observed.data, expected)[1] - cost
    alpha = ontology.alpha.matrix(ontology.patterns, ontology.patterns).max(axis=1).toarray().ravel()[residual.patterns]
    steep = (observed.data - expected) * np.where(alpha > 0, alpha, NEW_ALPHA)[columns] / 2 > l1 * L1_SHARES["gamma"]
    chosen = np.flatnonzero(steep & (gains > 0))
    shared = (np.diff(strengths.tocsc().indptr) > 1)[concepts[chosen]]
    chosen = chosen[~shared | (_places(2 * columns[chosen] + shared, gains[chosen]) < SHARED_PER_PATTERN)]

    own_gains = np.zeros(len(alpha))
    np.maximum.at(own_gains, columns[chosen], gains[chosen])
    borrowed = _borrowed_attributes(ontology, residual, np.flatnonzero(alpha == 0), own_gains + 2 * cost)
    chosen = chosen[~np.isin(residual.patterns[columns[chosen]], borrowed[:, 0])]
    ontology, attributes, _ = ontology.with_attributes(residual.patterns[columns[chosen]])
    return ontology.adding(
        gamma=Rules.of(np.column_stack([concepts[chosen], attributes]), 0), alpha=Rules.of(borrowed, 0)
    )


def _borrowed_attributes(ontology: Ontology, residual: Residual, columns: Array, least: Array) -> Array:
    """Rows of (pattern, attribute), judged at α = NEW_ALPHA."""
    if not (len(columns) and len(ontology.gamma)):
        return np.empty((0, 2), int)
    scores = NEW_ALPHA * ontology.strengths @ ontology.gamma.matrix(ontology.concepts, ontology.patterns)
    gains = (scores.T @ residual.observed[:, columns]).toarray() - scores.expm1().T @ residual.expected[:, columns]
    return np.column_stack([residual.patterns[columns], gains.argmax(axis=0)])[gains.max(axis=0) > least[columns]]


def graft_members(ontology: Ontology, residual: Residual, l1: float, cost: float) -> Ontology:
    """β, into learned concepts. The members of any other are a matter of definition."""
    concepts = np.flatnonzero(ontology.learned)
    scores = (ontology.profiles @ ontology.ancestors[concepts].T)[residual.patterns] / 2  # as half a member
    observed = (residual.observed @ scores).toarray()
    sizes = ontology.rows.sizes[:, None]
    steep = observed - residual.expected @ scores > l1 * L1_SHARES["members"] * sizes
    gains = observed - residual.expected @ scores.expm1() - cost * sizes
    rows, found = np.nonzero(steep & (gains > 0) & (ontology.extents[:, concepts].toarray() == 0))
    links = np.column_stack([rows, concepts[found]])[_places(rows, gains[rows, found]) < CONCEPTS_PER_NOUN]
    return ontology.admitting(Rules.of(links, 0))


def graft_hints(ontology: Ontology, corpus: Corpus) -> Ontology:
    """β from "X is a Y", apposition, "such as" and a compound's head."""
    return ontology.linking(Rules.of(links_of(corpus.kinds > 1), 0.1))


def graft_sightings(ontology: Ontology, corpus: Corpus) -> Ontology:
    """γ on nouns' own concepts, for all that was seen: in text even a single sighting makes the next likelier."""
    if not ontology.words:
        return ontology
    seen = links_of(corpus.counts(ontology.rows.of))
    slots, patterns, _, others = corpus.pairs[corpus.pairs[:, 2] == 0].T
    ontology, attributes, _ = ontology.with_attributes(np.append(seen[:, 1], patterns))
    return ontology.adding(
        gamma=Rules.of(np.column_stack([seen[:, 0], attributes[: len(seen)]]), SIGHTING),
        composites=Rules.of(np.column_stack([corpus.nouns[slots], others, attributes[len(seen) :]]), SIGHTING),
    )


def graft_composites(ontology: Ontology, corpus: Corpus, cost: float) -> Ontology:
    """γ for the pairs of concepts that a pairwise pattern joins more often than its two sides explain."""
    rows, extents = ontology.rows, ontology.extents
    slots, patterns, _, others = corpus.pairs[corpus.pairs[:, 2] == 0].T
    found = [np.empty((0, 5))]
    sizes = np.diff(extents.tocsc().indptr)
    order = np.argsort(patterns, kind="stable")
    support = np.bincount(patterns, minlength=ontology.patterns)
    for pattern, own in enumerate(np.split(order, support.cumsum()[:-1])):
        if len(own) > 1:
            left = extents[rows.of[corpus.nouns[slots[own]]]]
            right = extents[rows.of[others[own]]]
            both = (left.T @ right).tocoo()
            firsts = left.sum(axis=0)[both.row]
            seconds = right.sum(axis=0)[both.col]
            # So many pairs are tried that each must also pay for being named.
            gain = poisson_gain(both.data, firsts * seconds / len(own))[1] - cost - np.log(both.nnz + 1) / 2
            best = np.flatnonzero(gain > 0)
            best = best[(_places(both.row[best], gain[best]) < 3) & (_places(both.col[best], gain[best]) < 3)]
            best = best[np.argsort(-gain[best], kind="stable")[:COMPOSITES_PER_PATTERN]]
            work = firsts * sizes[both.col] + seconds * sizes[both.row]
            found.append(np.column_stack([both.row, both.col, np.full(both.nnz, pattern), gain, work])[best])
    candidates = np.concatenate(found)
    candidates = candidates[np.argsort(-candidates[:, 3] / (1e4 + candidates[:, 4]), kind="stable")]
    links = candidates[candidates[:, 4].cumsum() < COMPOSITE_WORK, :3].astype(int)
    ontology, attributes, _ = ontology.with_attributes(links[:, 2])
    return ontology.adding(composites=Rules.of(np.column_stack([links[:, :2], attributes]), 0))


def _places(groups: Array, values: Array) -> Array:
    """0 for the highest value of each group, 1 for the next, and so on."""
    order = np.lexsort((-values, groups))
    places = np.empty(len(order), int)
    places[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return places
