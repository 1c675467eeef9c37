"""The answer's name inside the subject's, as 紫檀属 is in 印度紫檀, or the other way round."""

from functools import cached_property

import numpy as np

from kbc.data.facts import Array
from kbc.data.names import LONGEST
from kbc.evidence.neighbours import Search, search_among
from kbc.evidence.witness import Citation, Retrieval, Witness
from kbc.runtime.kernels import kernel
from kbc.runtime.memo import cached_method

RETRIEVED = 20
FEATURES = (
    "+overlap", "+of answer", "+of subject", "+length", "+letters shared",
    "answer before", "answer after", "subject before", "subject after",
)  # fmt: skip
OVERLAP, OF_ANSWER, OF_SUBJECT, LENGTH, SHARED, BEFORE, AFTER, SUBJECT_BEFORE, SUBJECT_AFTER = range(len(FEATURES))


class NameOverlap(Witness):
    name = "name overlap"
    features = FEATURES

    def prepare(self) -> None:
        _ = self.index.names.letters, self.index.names.traits.weighted

    @cached_method(4)
    def _searches(self, relation: int) -> list[Search]:
        """The relation's own values get their own search, or look-alikes of other kinds crowd them out."""
        pools = (self.index.pool(relation), self.index.holders(self.index.inverse(relation)))
        return [
            self._among_all if len(pool) == np.count_nonzero(self.index.present) else self._among(pool)
            for pool in pools
        ]

    @cached_property
    def _among_all(self) -> Search:
        return self._among(np.flatnonzero(self.index.present).astype(np.int32))

    def _among(self, pool: Array) -> Search:
        return search_among(self.index.names.traits.weighted, pool, RETRIEVED)

    def retrieve(self, relation: int, subjects: Array) -> Retrieval:
        retrieved = np.hstack([search(subjects)[0] for search in self._searches(relation)])
        return Retrieval(retrieved, lambda candidates: _overlap(*self.index.names.letters, subjects, candidates))

    def cite(self, subject: int, relation: int, answer: int) -> list[Citation]:
        starts, letters = self.index.names.letters
        row = _overlap(starts, letters, np.array([subject], np.int32), np.array([[answer]], np.int32))[0, 0]
        first = starts[answer] + int(row[BEFORE])
        piece = "".join(map(chr, letters[first : first + int(row[LENGTH])]))
        if row[OF_ANSWER] < 0.5 or (piece.isascii() and len(piece) < 3):
            return []
        names = self.index.facts.names
        return [Citation(f"the names {names[subject]} and {names[answer]} share {piece}", 0.6 * row[OF_ANSWER])]


@kernel
def _overlap(starts: Array, letters: Array, subjects: Array, candidates: Array) -> Array:
    """Describes the longest common substring, by where it lies in each name."""
    found = np.zeros((*candidates.shape, SUBJECT_AFTER + 1), np.float32)
    run = np.zeros(LONGEST + 1, np.int32)
    for i, subject in enumerate(subjects):
        own = letters[starts[subject] : starts[subject + 1]]
        for j, candidate in enumerate(candidates[i]):
            if candidate < 0 or len(own) == 0 or starts[candidate] == starts[candidate + 1]:
                continue
            other = letters[starts[candidate] : starts[candidate + 1]]
            length = own_end = other_end = shared = 0
            for a in range(len(own) + 1):
                run[a] = 0
            for b in range(len(other)):
                seen = False
                for a in range(len(own) - 1, -1, -1):
                    run[a + 1] = run[a] + 1 if own[a] == other[b] else 0
                    seen = seen or run[a + 1] > 0
                    if run[a + 1] > length:
                        length, own_end, other_end = run[a + 1], a + 1, b + 1
                shared += seen
            row = found[i, j]
            row[OVERLAP] = 2 * length / (len(own) + len(other))
            row[OF_ANSWER] = length / len(other)
            row[OF_SUBJECT] = length / len(own)
            row[LENGTH], row[SHARED] = length, shared / len(other)
            row[BEFORE], row[AFTER] = other_end - length, len(other) - other_end
            row[SUBJECT_BEFORE], row[SUBJECT_AFTER] = own_end - length, len(own) - own_end
    return found
