"""Values that are probably one thing, such as 被子植物 and 被子植物门."""

from collections import Counter
from dataclasses import replace

import numpy as np

from kbc.evidence.hearing import Scored
from kbc.evidence.index import Index
from kbc.facts import Array
from kbc.models.tokens import characters, fold

HABIT = 0.4  # share of a relation's values that end alike, from which the ending says nothing


def habitual_ending(index: Index, relation: int) -> str | None:
    """The last character or word, if many of the relation's values end in it."""
    values = index.holders(index.inverse(relation))[:5000]
    units = (characters(index.facts.names[value][-40:]) for value in values.tolist())
    endings = Counter(name[-1] for name in units if len(name) > 1 and not name[-1].isdigit())
    return next((ending for ending, n in endings.most_common(1) if n >= max(3, HABIT * len(values))), None)


class Spellings:
    def __init__(self, index: Index) -> None:
        found = [row for relation in range(index.relations // 2) for row in _variants(index, relation)]
        self.rows = np.array(sorted(found), np.int64).reshape(-1, 3)  # (relation, variant, usual)

    def usual(self, relations: Array, values: Array) -> Array:
        keys = np.append((self.rows[:, 0] << 32) + self.rows[:, 1], np.iinfo(np.int64).max)
        wanted = (relations.astype(np.int64) << 32) + values
        position = np.searchsorted(keys, wanted)
        return np.where(keys[position] == wanted, np.append(self.rows[:, 2], 0)[position], values)

    def respelled(self, rows: Array) -> Array:
        """Triples with each value in its usual spelling."""
        return np.column_stack([rows[:, :2], self.usual(rows[:, 1], rows[:, 2])])

    def is_variant(self, scored: Scored) -> Array:
        return self.usual(scored.relations[scored.question], scored.candidates) != scored.candidates

    def pooled(self, scored: Scored) -> Scored:
        """The usual spelling gains the odds of its variants."""
        usual = self.usual(scored.relations[scored.question], scored.candidates)
        variant = usual != scored.candidates
        if not variant.any():
            return scored
        groups, group = np.unique((scored.question << 32) + usual, return_inverse=True)
        totals = np.full(len(groups), -np.inf)
        np.logaddexp.at(totals, group, scored.scores)
        return replace(scored, scores=np.where(variant, scored.scores, totals[group]))


def _variants(index: Index, relation: int) -> list[tuple[int, int, int]]:
    facts, inverse = index.facts, index.inverse(relation)
    ending, uses = habitual_ending(index, relation) or "", index.counts(inverse)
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
