"""The path sums of equations 3 to 8 as sparse products. The gradient through them is the paper's dynamic programme."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch
from scipy.sparse import csr_array, hstack
from torch import Tensor

from kbc.data.facts import Array
from kbc.data.traits import rows_of
from kbc.ontology.active_set import pseudo_likelihood
from kbc.ontology.corpus import Corpus
from kbc.ontology.rules import KINDS, Ontology
from kbc.ontology.sparse import Product, closure, codes, distinct, incidence, join, links_of, row_classes

FREQUENT = 0.004  # share of the slots, from which a pattern's active set is shared among them
CHUNKS = 4  # fixed, so that the sums do not depend on the number of cores

Weights = Mapping[str, Tensor]


def offsets_of(corpus: Corpus) -> Array:
    """Each noun's odds before any rule. Without them, concepts would be spent on frequency."""
    return corpus.frequency + 0.2


class PathSums:
    """A feature is a unary pattern, or a pairwise one with a side and a concept on the other side."""

    def __init__(self, ontology: Ontology) -> None:
        ancestors, self._depth = closure(ontology.parents.links, ontology.concepts)
        lineage = distinct(links_of(ancestors))[0]
        self._itself = torch.as_tensor(lineage[:, 0] == lineage[:, 1]).double()
        self._inherit = Product(ontology.parents.links, lineage)
        self._inherited = torch.as_tensor(np.searchsorted(codes(lineage), codes(self._inherit.links)))
        self.strengths = Product(ontology.members.links, lineage)

        alpha, composites = ontology.alpha.links, ontology.composites.links
        self._unary = Product(alpha, ontology.gamma.links[:, ::-1])
        self._pairwise = Product(alpha, np.column_stack([composites[:, 2], np.arange(len(composites))]))
        patterns = self._pairwise.links[:, 0]
        first, second = composites[self._pairwise.links[:, 1], :2].T
        # Rows of (2 · pattern + side, the other side's concept).
        self.pairwise_features, feature = distinct(
            np.column_stack([np.append(2 * patterns, 2 * patterns + 1), np.append(second, first)])
        )
        self.features = ontology.patterns + len(self.pairwise_features)
        pairwise = np.column_stack([ontology.patterns + feature, np.append(first, second)])
        self.scores = Product(np.concatenate([self._unary.links, pairwise]), self.strengths.links[:, ::-1])

    def __call__(self, weights: Weights) -> tuple[Tensor, Tensor]:
        """The values of `strengths` (row, concept) and of `scores` (feature, row)."""
        lineage = self._itself
        for _ in range(self._depth):
            lineage = self._itself.index_add(0, self._inherited, self._inherit(weights["parents"], lineage))
        strengths = self.strengths(weights["members"], lineage)
        unary = self._unary(weights["alpha"], weights["gamma"])
        pairwise = self._pairwise(weights["alpha"], weights["composites"])
        return strengths, self.scores(torch.cat([unary, pairwise, pairwise]), strengths)


class Likelihood:
    """Of a corpus, for one set of rules and any weights. Slots with the same features are one context."""

    def __init__(self, ontology: Ontology, corpus: Corpus, offsets: Array) -> None:
        self.sums = PathSums(ontology)
        rows = ontology.rows
        slots = len(corpus.nouns)
        self.weights = {kind: torch.as_tensor(getattr(ontology, kind).weights) for kind in KINDS}
        self._offsets = np.bincount(rows.of, offsets)
        self._constant = np.log(offsets[corpus.nouns]).sum()
        scored = self.sums.scores.links
        self._table = rows_of(incidence(scored, (self.sums.features, len(rows))))
        useful = np.bincount(scored[:, 0], minlength=self.sums.features)[: ontology.patterns] > 0
        frequent = corpus.unary.sum(axis=0) > FREQUENT * slots
        shared, own = (corpus.unary.multiply(useful & kind).tocsr() for kind in (frequent, ~frequent))
        shared.eliminate_zeros()
        own.eliminate_zeros()
        first_of_group, group = row_classes(shared)
        self._groups = rows_of(shared[first_of_group])

        # An input is a feature with the position of its value among the strengths; past their end, the value is 1.
        slot, feature, source = self._pairwise_inputs(corpus, rows.of)
        owners, patterns = own.nonzero()
        inputs, input_ = distinct(
            np.column_stack(
                [np.append(feature, patterns), np.append(source, np.full(len(owners), len(self.sums.strengths.links)))]
            )
        )
        by_slot = incidence(np.column_stack([np.append(slot, owners), input_]), (slots, len(inputs)))
        first, context = row_classes(hstack([shared, by_slot], format="csr"))
        order = np.argsort(group[first], kind="stable")
        self._context = np.argsort(order)[context]
        by_context = by_slot[first[order]]
        self._group_of = group[first[order]]
        self._sources = torch.as_tensor(inputs[by_context.indices, 1])
        self._times = torch.as_tensor(by_context.data).double()
        self._contexts = by_context.indptr.astype(np.int64), inputs[by_context.indices, 0].astype(np.int32)
        self._seen = incidence(np.column_stack([self._context, rows.of[corpus.nouns]]), (len(first), len(rows)))

    def _pairwise_inputs(self, corpus: Corpus, row_of: Array) -> tuple[Array, Array, Array]:
        """Algorithm 1: a pairwise pattern acts through the composite concepts of the other noun's ancestors."""
        features = self.sums.pairwise_features
        strengths = self.sums.strengths.links
        slots = corpus.pairs[:, 0]
        sides = 2 * corpus.pairs[:, 1] + corpus.pairs[:, 2]
        others = corpus.pairs[:, 3]
        pairs = np.flatnonzero(np.isin(sides, features[:, 0]))
        sources = np.isin(strengths[:, 1], features[:, 1])
        pair, source = join(row_of[others[pairs]], strengths[sources, 0])
        pair, source = pairs[pair], np.flatnonzero(sources)[source]
        found, feature = join(codes(np.column_stack([sides[pair], strengths[source, 1]])), codes(features))
        return slots[pair[found]], self.sums.features - len(features) + feature, source[found]

    def terms(self, weights: Weights) -> tuple[Tensor, Tensor]:
        """The contexts' inputs and the features' scores, on which alone the likelihood depends."""
        strengths, scores = self.sums(weights)
        return torch.cat([strengths, strengths.new_ones(1)]).index_select(0, self._sources) * self._times, scores

    def loss(
        self,
        inputs: Tensor,
        scores: Tensor,
        spread: Callable[..., Iterable[tuple[float, Array]]] = map,
        normalised: bool = True,
    ) -> tuple[float, list[Tensor]]:
        """The negative log pseudo-likelihood, and its gradients by the `terms`. `spread` is a `map`."""
        values = inputs.detach().numpy()
        table = scores.detach().numpy()
        counts = self._seen.data.astype(float)
        by_input = np.zeros(len(values))
        totals = self._seen.sum(axis=1, dtype=float) * normalised
        seen = rows_of(self._seen)

        def part(first: int, last: int) -> tuple[float, Array]:
            return pseudo_likelihood(
                first, last, self._group_of, self._groups, self._contexts, values, seen, counts, totals,
                self._table, table, self._offsets, by_input,
            )  # fmt: skip

        bounds = np.linspace(0, len(totals), CHUNKS + 1).astype(int).tolist()
        losses, by_score = zip(*spread(part, bounds[:-1], bounds[1:]), strict=True)
        return sum(losses) - self._constant, [torch.as_tensor(by_input), torch.as_tensor(sum(by_score))]

    def mean(self) -> float:
        """The log pseudo-likelihood of a slot, with the ontology's own weights."""
        return -self.loss(*self.terms(self.weights))[0] / max(len(self._context), 1)

    def slot_scores(self) -> csr_array:
        """[slots, rows], without offsets."""
        inputs, scores = (term.numpy() for term in self.terms(self.weights))
        shape = (len(self._group_of), self.sums.features)
        own = csr_array((inputs, *self._contexts[::-1]), shape=shape)
        shared = csr_array((np.ones(len(self._groups[1])), *self._groups[::-1]), (len(self._groups[0]) - 1, shape[1]))
        table = csr_array((scores, *self._table[::-1]), shape=(shape[1], len(self._offsets)))
        return ((own + shared[self._group_of]) @ table)[self._context]
