"""What POM learns from: slots, each filled by a noun and described by patterns."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array
from kbc.ontology.sparse import incidence, row_classes


@dataclass(frozen=True)
class Pattern:
    name: str
    relation: str | None = None  # of the triples that it comes from
    side: int | None = None  # if it is one side of the relation, with anything on the other
    value: str | None = None  # the value's name, if it is relation=value; or a label of the user's nodes
    key: str | None = None  # of the concept that such a pattern defines


@dataclass(frozen=True, eq=False)
class Corpus:
    keys: list[str]  # of the nouns
    names: list[str]
    patterns: list[Pattern]
    nouns: Array  # for each slot
    unary: csr_array  # [slots, patterns]
    pairs: Array  # rows of (slot, pattern, side, the noun on the other side)
    sentences: Array  # for each slot
    from_text: bool
    hints: Array = field(default_factory=lambda: np.empty((0, 2), int))  # rows of (slot, a noun said to be broader)

    def where(self, keep: Array) -> Corpus:
        """The same nouns and patterns, with some of the slots."""
        pairs = self.pairs[keep[self.pairs[:, 0]]]
        hints = self.hints[keep[self.hints[:, 0]]]
        for rows in (pairs, hints):
            rows[:, 0] = (keep.cumsum() - 1)[rows[:, 0]]
        slots = {"nouns": self.nouns[keep], "unary": self.unary[keep], "sentences": self.sentences[keep]}
        return replace(self, pairs=pairs, hints=hints, **slots)

    @cached_property
    def kinds(self) -> csr_array:
        """[nouns, nouns]: how often one is said to be a kind of the other."""
        links = np.column_stack([self.nouns[self.hints[:, 0]], self.hints[:, 1]])
        return incidence(links[links[:, 0] != links[:, 1]], (len(self.keys),) * 2)

    @cached_property
    def frequency(self) -> Array:
        return np.bincount(self.nouns, minlength=len(self.keys))

    def counts(self, rows: Array) -> csr_array:
        """[rows, patterns], given each noun's row."""
        slots = np.column_stack([rows[self.nouns], np.arange(len(self.nouns))])
        return incidence(slots, (rows.max() + 1, len(self.nouns))) @ self.unary


@dataclass(frozen=True, eq=False)
class Rows:
    """Entities with identical patterns have the same rules, and so share a row. Each noun of a text has its own."""

    of: Array  # each noun's row
    sizes: Array  # how many nouns each row has
    patterns: csr_array  # [rows, patterns], ones

    @classmethod
    def of_corpus(cls, corpus: Corpus) -> Rows:
        each = np.arange(len(corpus.keys))
        seen = (corpus.counts(each) > 0).astype(np.float32)
        first, of = (each, each) if corpus.from_text else row_classes(seen)
        return cls(of, np.bincount(of), seen[first])

    def __len__(self) -> int:
        return len(self.sizes)
