"""Moves that reshape an ontology: new concepts, new levels, merged attributes, and pruning."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.sparse import csr_array, triu

from kbc.data.facts import Array
from kbc.ontology.blocks import Block, find_blocks
from kbc.ontology.containment import Extents, containments
from kbc.ontology.residual import Residual
from kbc.ontology.rules import KINDS, Ontology, Rules
from kbc.ontology.sparse import links_of

NEW_MEMBER = 0.7
NESTED = 0.75  # share of its members, from which one learned concept goes under another
SAME_PROFILE = 0.9  # cosine
NEGLIGIBLE = 0.01
MOST_SIBLINGS, FEWEST_SHARED, ALIKE = 40, 3, 0.3


def add_concepts(ontology: Ontology, residual: Residual, cost: float, most: int) -> Ontology:
    """From blocks of the residual. Repeats count logarithmically, or set phrases would outweigh kinds."""
    sizes = ontology.rows.sizes
    seen = residual.observed.log1p() / np.float32(np.log(2))
    if not seen.nnz:
        return ontology
    expected = residual.expected * (seen.sum(axis=1) / residual.observed.sum(axis=1).clip(min=1))[:, None]
    expected *= (sizes @ seen) / (sizes @ expected + 1e-9)
    blocks = find_blocks(seen, expected, sizes, cost, most)
    members, columns, lifts = _rules_of(blocks, ontology.concepts)
    ontology, attributes, alpha = ontology.with_attributes(residual.patterns[columns[:, 1]])
    gamma = Rules.of(np.column_stack([columns[:, 0], attributes]), (lifts / alpha.clip(min=1)).clip(max=0.9))
    return ontology.with_concepts(np.full(len(blocks), -1)).admitting(Rules.of(members, NEW_MEMBER)).adding(gamma=gamma)


def add_parents(ontology: Ontology, most: int) -> Ontology:
    """A parent for siblings that share attributes, where moving those up to it saves edges."""
    gamma = ontology.gamma.where(~ontology.gamma.stated)
    # What very many concepts have, each in its own measure, makes no two of them siblings.
    gamma = gamma.where(np.bincount(gamma.links[:, 1])[gamma.links[:, 1]] <= MOST_SIBLINGS)
    weights = gamma.matrix(ontology.concepts, ontology.patterns)
    shared = triu(weights.sign() @ weights.sign().T, 1).tocoo()
    by_attribute = weights.T.tocsr()
    counts = np.diff(weights.indptr)
    blocks = list[Block]()
    moved = set[tuple[int, int]]()
    likeness = shared.data / np.minimum(counts[shared.row], counts[shared.col])
    pairs = np.flatnonzero((shared.data >= FEWEST_SHARED) & (likeness >= ALIKE))
    for pair in pairs[np.argsort(-shared.data[pairs], kind="stable")[: 5 * most]]:
        ends = int(shared.row[pair]), int(shared.col[pair])
        common = np.intersect1d(*(weights[[end]].indices for end in ends))
        common = common[[not moved & {(end, attribute) for end in ends} for attribute in common.tolist()]]
        table = by_attribute[common].toarray()
        siblings = np.flatnonzero((table > 0).sum(axis=0) >= max(FEWEST_SHARED, NESTED * len(common)))
        if np.count_nonzero(table[:, siblings]) > len(siblings) + len(common) and len(blocks) < most:
            blocks.append(Block(siblings, common, table[:, siblings].mean(axis=1)))
            moved.update(product(siblings.tolist(), common.tolist()))
    children, links, strengths = _rules_of(blocks, ontology.concepts)
    left = replace(ontology, gamma=ontology.gamma.without(np.array(sorted(moved), int).reshape(-1, 2)))
    return left.with_concepts(np.full(len(blocks), -1)).adding(
        parents=Rules.of(children, 0.9), gamma=Rules.of(links, strengths)
    )


def _rules_of(blocks: list[Block], first: int) -> tuple[Array, Array, Array]:
    """Rows of (row, new concept) and of (new concept, column), and the latter's lifts."""
    rows = [(row, first + i) for i, block in enumerate(blocks) for row in block.rows]
    columns = [(first + i, column) for i, block in enumerate(blocks) for column in block.columns]
    lifts = np.concatenate([np.empty(0), *(block.lifts for block in blocks)])
    return np.array(rows, int).reshape(-1, 2), np.array(columns, int).reshape(-1, 2), lifts


def nest(ontology: Ontology) -> Ontology:
    """Puts learned concepts under those that hold most of their members, whose own edges can then go."""
    concepts = np.flatnonzero(ontology.learned & (ontology.extents.sum(axis=0) > 0))
    if len(concepts) < 2:
        return ontology
    everyone = csr_array(np.ones((len(ontology.rows), 1), np.float32))
    one_relation = np.zeros(len(concepts), int)
    extents = Extents(ontology.extents[:, concepts], ontology.rows.sizes, one_relation, everyone, [""] * len(concepts))
    links, shares = containments(extents)
    return ontology.linking(Rules.of(concepts[links], 0.9 * shares).where(shares >= NESTED)).reduced()


def merge_attributes(ontology: Ontology) -> Ontology:
    """Attributes that hang on the same several concepts in the same proportions become one."""
    gamma = ontology.gamma.where(~np.isin(ontology.gamma.links[:, 1], ontology.alpha.links[ontology.alpha.stated, 1]))
    profiles = gamma.matrix(ontology.concepts, ontology.patterns).T.tocsr()
    lengths = np.sqrt((profiles * profiles).sum(axis=1)) + 1e-12
    profiles = profiles.multiply(((np.diff(profiles.indptr) > 1) / lengths)[:, None]).tocsr()
    into = np.arange(ontology.patterns)
    for attribute, other in links_of(profiles @ profiles.T > SAME_PROFILE).tolist():
        if other < attribute == into[attribute] and into[other] == other:
            into[attribute] = other
    alpha, merged = ontology.alpha, into != np.arange(len(into))
    attributes = alpha.links[:, 1]
    links = np.column_stack([alpha.links[:, 0], into[attributes]])
    moved = Rules(links, alpha.weights * lengths[attributes] / lengths[into[attributes]], alpha.stated)
    return replace(
        ontology,
        alpha=moved.where(~merged[attributes]) + moved.where(merged[attributes]),
        gamma=ontology.gamma.where(~merged[ontology.gamma.links[:, 1]]),
    )


def prune(ontology: Ontology) -> Ontology:
    """Drops the rules that have no weight, and then those that lie on no path from a pattern to a noun."""
    kept = {
        kind: (rules := getattr(ontology, kind)).where(rules.stated | (rules.weights > NEGLIGIBLE)) for kind in KINDS
    }
    ontology = replace(ontology, **kept)
    filled = ontology.extents.sum(axis=0) > 0
    has_alpha = np.isin(np.arange(ontology.patterns), kept["alpha"].links[:, 1])
    gamma, composites = kept["gamma"], kept["composites"]
    gamma = gamma.where(filled[gamma.links[:, 0]] & has_alpha[gamma.links[:, 1]])
    composites = composites.where(filled[composites.links[:, :2]].all(axis=1) & has_alpha[composites.links[:, 2]])
    described = np.isin(np.arange(ontology.concepts), np.append(gamma.links[:, 0], composites.links[:, :2]))
    useful = filled & (ontology.ancestors @ described > 0)
    members, parents, alpha = kept["members"], kept["parents"], kept["alpha"]
    return replace(
        ontology,
        gamma=gamma,
        composites=composites,
        members=members.where(members.stated | useful[members.links[:, 1]]),
        parents=parents.where(parents.stated | useful[parents.links].all(axis=1)),
        alpha=alpha.where(np.isin(alpha.links[:, 1], np.append(gamma.links[:, 1], composites.links[:, 2]))),
    )
