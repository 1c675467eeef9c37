"""The ontology that the search starts from: what the input states by definition."""

from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csr_array, hstack
from scipy.spatial.distance import pdist

from kbc.data.facts import Array
from kbc.ontology.containment import Extents, containments
from kbc.ontology.corpus import Corpus, Rows
from kbc.ontology.rules import Ontology, Rules
from kbc.ontology.sparse import incidence, links_of

CERTAIN = 0.98
FEWEST_IN_ROLE = 3
ROLE_SHARE = 0.2  # of the concepts allowed; as many again may go to their parents
SAME = 0.95  # share of a role's members in a class, from which the role is that class's
SIBLINGS = 0.7  # cosine distance between roles, up to which they get a parent
NEW_LEVEL = 0.25  # share of the smaller sibling that the larger must lack, or it is the parent itself
ONE_KIND = 0.7  # share of such a parent's members, from which the sibling is the same kind with a fact missing
MOST = 0.5  # share of a concept's members for which an attribute must hold


def seeded(corpus: Corpus, most_concepts: int) -> Ontology:
    """In text, each noun's own concept. In triples, each value's subjects and each relation's two sides."""
    rows = Rows.of_corpus(corpus)
    if corpus.from_text:
        own = Rules.of(np.arange(len(rows)).repeat(2).reshape(-1, 2), 0.999, stated=True)
        return Ontology(rows, len(rows), np.full(len(rows), -1), members=own)
    support = rows.sizes @ rows.patterns

    def commonest(kind: str, least: int, most: int) -> Array:
        found = np.flatnonzero(np.array([getattr(p, kind) is not None for p in corpus.patterns]) & (support >= least))
        return np.sort(found[np.argsort(-support[found], kind="stable")[:most]])

    roles = commonest("side", FEWEST_IN_ROLE, int(ROLE_SHARE * most_concepts))
    classes = _classes(Ontology(rows), corpus, commonest("value", 1, most_concepts - 2 * len(roles)))
    labels = np.flatnonzero([corpus.patterns[pattern].relation is None for pattern in classes.definitions])
    return _true_to_labels(_with_roles(classes, roles, labelled=len(labels) > 0), labels).reduced()


def _defining(ontology: Ontology, patterns: Array) -> Ontology:
    """A new concept for each pattern, of the nouns that have it."""
    concepts = ontology.concepts + np.arange(len(patterns))
    members = links_of(ontology.rows.patterns[:, patterns])
    members[:, 1] += ontology.concepts
    ontology = ontology.with_concepts(patterns).adding(members=Rules.of(members, CERTAIN, stated=True))
    return _holding(ontology, concepts, patterns)


def _holding(ontology: Ontology, concepts: Array, patterns: Array, weights: Array | float = CERTAIN) -> Ontology:
    rows = ontology.rows
    lifts = 3 + np.log(rows.sizes.sum() / (rows.sizes @ rows.patterns)[patterns])
    return ontology.adding(
        gamma=Rules.of(np.column_stack([concepts, patterns]), weights, stated=True),
        alpha=Rules.of(np.column_stack([patterns, patterns]), lifts, stated=True),
    )


def _classes(ontology: Ontology, corpus: Corpus, values: Array) -> Ontology:
    if not len(values):
        return ontology
    rows = ontology.rows
    patterns = [corpus.patterns[value] for value in values]
    has = {pattern.relation: i for i, pattern in enumerate(corpus.patterns) if pattern.side == 0}
    # A value is only known to be lacking where its relation is stated. A label, in the last column, always is.
    used, relations = np.unique([has.get(pattern.relation, -1) for pattern in patterns], return_inverse=True)
    known = hstack([rows.patterns, np.ones((len(rows), 1), np.float32)], format="csr")[:, used]
    names = [pattern.value or "" for pattern in patterns]
    links, shares = containments(Extents(rows.patterns[:, values], rows.sizes, relations, known, names))
    return _defining(ontology, values).adding(parents=Rules.of(links, CERTAIN * shares, stated=True))


def _true_to_labels(ontology: Ontology, labels: Array) -> Ontology:
    """Values may be noisy, but a label is not: no concept stays under one that any of its members lacks."""
    members = incidence(ontology.members.links, (len(ontology.rows), ontology.concepts))
    has_strays = (members.T @ members[:, labels]).toarray() < members.sum(axis=0)[:, None]
    children, parents = ontology.parents.links.T
    misleading = has_strays[children] & (ontology.ancestors[:, labels].toarray() > 0)[parents]
    return replace(ontology, parents=ontology.parents.where(~misleading.any(axis=1)))


def _with_roles(classes: Ontology, roles: Array, labelled: bool) -> Ontology:
    """A role that only one class has, and most of it, is that class's attribute. Any other is a concept.

    Roles are grouped into kinds of entity, unless labels state those.
    """
    rows, ontology = classes.rows, classes
    if classes.concepts and len(roles):
        both, class_sizes, role_sizes = _overlap(classes.extents, rows.patterns[:, roles], rows.sizes)
        fits = (both >= SAME * role_sizes) & (both >= MOST * class_sizes[:, None])
        highest = (fits * class_sizes[:, None]).argmax(axis=0)
        taken = fits.any(axis=0)
        ontology = _holding(ontology, highest[taken], roles[taken])
        roles = roles[~taken]
    if not len(roles):
        return ontology
    ontology = _defining(ontology, roles)
    if not labelled and len(roles) > 1:
        ontology = _with_parents(ontology, roles)
    return _joined(ontology, classes.concepts, len(roles)) if classes.concepts else ontology


def _with_parents(ontology: Ontology, roles: Array) -> Ontology:
    """Roles that occur with the same other roles are siblings. Their parent has the attributes that most share."""
    rows, first = ontology.rows, ontology.concepts - len(roles)
    members = rows.patterns[:, roles]
    links, same = _clustered(members, rows.sizes, first)
    parents = np.arange(ontology.concepts, len(same))
    ontology = ontology.with_concepts(np.full(len(parents), -1)).adding(parents=Rules.of(links, CERTAIN, stated=True))
    both, sizes, _ = _overlap(ontology.extents[:, parents], members, rows.sizes)
    shares = both / sizes[:, None] * ontology.ancestors[first : first + len(roles)][:, parents].T.toarray()
    parent, role = np.nonzero(shares >= MOST)
    return _holding(ontology, parents[parent], roles[role], CERTAIN * shares[parent, role]).merging(same)


def _clustered(members: csr_array, sizes: Array, first: int) -> tuple[Array, Array]:
    """Rows of (concept, parent), for roles numbered from `first` and new parents after them; and for every concept
    the one that it is the same as."""
    both = _overlap(members, members, sizes * (members.sum(axis=1) > 1))[0] + np.eye(members.shape[1])
    merges = linkage(pdist(both / np.sqrt(np.outer(both.diagonal(), both.diagonal())), "cosine"), "average")
    groups = [(first + i, set(rows)) for i, rows in enumerate(members.T.tolil().rows)]
    links, same = [], list(range(first + len(groups)))

    def size(rows: set[int]) -> int:
        return sizes[list(rows)].sum()

    for pair in merges[merges[:, 2] <= SIBLINGS, :2].astype(int).tolist():
        (small, few), (large, many) = sorted((groups[i] for i in pair), key=lambda group: size(group[1]))
        if size(few - many) < NEW_LEVEL * size(few):
            parent = large
            same[small] = large if size(few) >= ONE_KIND * size(few | many) else small
        else:
            parent = len(same)
            same.append(parent)
            links.append((large, parent))
        links.append((small, parent))
        groups.append((parent, few | many))
    for _ in range(len(same).bit_length()):  # follows chains to their ends
        same = [same[concept] for concept in same]
    return np.array(links, int).reshape(-1, 2), np.array(same)


def _joined(ontology: Ontology, classes: int, roles: int) -> Ontology:
    """Each topmost class goes under the narrowest role that its members have, and each role under such a class."""
    both, sizes, other_sizes = _overlap(
        ontology.extents[:, :classes], ontology.extents[:, classes:], ontology.rows.sizes
    )
    links: list[tuple[object, object]] = []
    topmost = np.setdiff1d(np.arange(classes), ontology.parents.links[:, 0])
    above = (both >= SAME * sizes[:, None]) & (other_sizes >= sizes[:, None])
    links += [(c, classes + np.where(above[c], other_sizes, np.inf).argmin()) for c in topmost if above[c].any()]
    below = ((both >= SAME * other_sizes) & (other_sizes < sizes[:, None])).T
    links += [(classes + r, np.where(below[r], sizes, np.inf).argmin()) for r in range(roles) if below[r].any()]
    return ontology.adding(parents=Rules.of(np.array(links).reshape(-1, 2), CERTAIN, stated=True))


def _overlap(left: csr_array, right: csr_array, sizes: Array) -> tuple[Array, Array, Array]:
    """How many nouns each pair of columns shares, and each column has."""
    return (left.multiply(sizes[:, None]).T @ right).toarray(), sizes @ left, sizes @ right
