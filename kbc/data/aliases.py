"""Values that are probably one thing, such as 被子植物 and 被子植物门."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kbc.data.candidates import Scored
from kbc.data.facts import Array, positions
from kbc.data.index import Index
from kbc.data.tokens import characters, fold

HABIT = 0.4  # share of a relation's values that end alike, from which the ending says nothing


def habitual_ending(index: Index, relation: int, share: float = HABIT) -> str | None:
    """The last character or word, if many of the relation's values end in it."""
    values = index.holders(index.inverse(relation))[:5000]
    units = (characters(index.facts.names[value][-40:]) for value in values.tolist())
    endings = Counter(name[-1] for name in units if len(name) > 1 and not name[-1].isdigit())
    return next((ending for ending, n in endings.most_common(1) if n >= max(3, share * len(values))), None)


class Aliases:
    def __init__(self, index: Index) -> None:
        found = [row for relation in range(index.relations // 2) for row in _variants(index, relation)]
        self.rows = np.array(sorted(found), np.int64).reshape(-1, 3)  # (relation, variant, usual)
        self._row_of = positions((self.rows[:, 0] << 32) + self.rows[:, 1])

    def canonical(self, relations: Array, values: Array) -> Array:
        found = self._row_of((relations.astype(np.int64) << 32) + values) if len(self.rows) else -1
        return np.where(found >= 0, np.append(self.rows[:, 2], 0)[found], values)

    def canonicalised(self, rows: Array) -> Array:
        """Triples with each value in its usual spelling."""
        return np.column_stack([rows[:, :2], self.canonical(rows[:, 1], rows[:, 2])])

    def is_variant(self, scored: Scored) -> Array:
        return self.canonical(scored.relations[scored.question], scored.candidates) != scored.candidates

    def pooled(self, scored: Scored) -> Scored:
        """The usual spelling gains the odds of its variants."""
        usual = self.canonical(scored.relations[scored.question], scored.candidates)
        variant = usual != scored.candidates
        if not variant.any():
            return scored
        target = positions((scored.question << 32) + scored.candidates)(
            (scored.question << 32)[variant] + usual[variant]
        )
        scores = scored.scores.copy()
        np.logaddexp.at(scores, target[target >= 0], scored.scores[variant][target >= 0])
        return replace(scored, scores=scores)


def _variants(index: Index, relation: int) -> list[tuple[int, int, int]]:
    facts, inverse = index.facts, index.inverse(relation)
    ending = habitual_ending(index, relation) or ""
    uses = index.counts(inverse)
    groups: dict[str, list[int]] = {}
    for value in np.flatnonzero(uses).tolist():
        # An entity with an id of its own is distinct on purpose, whatever its name.
        if facts.keys[value] == facts.names[value]:
            text = " ".join(fold(facts.names[value]).split())
            if ending and characters(text)[-1:] == [ending]:
                text = text.removesuffix(ending).rstrip() or text
            groups.setdefault(text, []).append(value)
    found = []
    for values in groups.values():
        usual = max(values, key=lambda value: (uses[value], len(facts.names[value])))
        for value in values:
            # A subject that lists both takes them for two things.
            if value != usual and not np.isin(index.answers(value, inverse), index.answers(usual, inverse)).any():
                found.append((relation, value, usual))
    return found
