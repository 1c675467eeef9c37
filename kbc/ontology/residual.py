"""What an ontology leaves unexplained: how often each noun has each unary pattern, and how often it should."""

import numpy as np
import torch

from kbc.data.facts import Array
from kbc.ontology.corpus import Corpus
from kbc.ontology.likelihood import offsets_of
from kbc.ontology.rules import Ontology
from kbc.ontology.sparse import row_classes

MOST_CELLS = 30_000_000
CELLS_AT_ONCE = 1 << 21


class Residual:
    """Over the commonest patterns that no concept is defined by. Composite concepts are left out."""

    def __init__(self, ontology: Ontology, corpus: Corpus) -> None:
        rows, support = ontology.rows, corpus.unary.sum(axis=0)
        support[ontology.alpha.links[ontology.alpha.stated, 0]] = 0
        most = min(np.count_nonzero(support), MOST_CELLS // len(rows))
        self.patterns = np.sort(np.argsort(-support, kind="stable")[:most])
        self.observed = corpus.counts(rows.of)[:, self.patterns]
        self.expected = self._expected(ontology, corpus)

    def _expected(self, ontology: Ontology, corpus: Corpus) -> Array:
        """Dense [rows, patterns]."""
        rows = ontology.rows
        slots = corpus.unary[corpus.unary[:, self.patterns].sum(axis=1) > 0]
        first, context = row_classes(slots)
        contexts = slots[first]
        times = np.bincount(context).astype(np.float32)
        scores = ontology.profiles @ ontology.strengths.T
        offsets = np.log(np.bincount(rows.of, offsets_of(corpus)))
        expected = np.zeros((len(self.patterns), len(rows)), np.float32)
        step = max(1, CELLS_AT_ONCE // len(rows))
        for start in range(0, len(first), step):
            part = contexts[start : start + step]
            used = np.unique(part.indices)
            logits = part[:, used] @ scores[used].toarray() + offsets.astype(np.float32)
            part = part[:, self.patterns].multiply(times[start : start + step, None]).T.tocsr()
            used = np.flatnonzero(np.diff(part.indptr))
            expected[used] += part[used] @ torch.as_tensor(logits).softmax(dim=1).numpy()
        return np.ascontiguousarray(expected.T)
