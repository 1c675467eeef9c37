"""What is derived from names alone, shared by every masked copy of a graph."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array, Facts
from kbc.data.tokens import characters, fold, tokeniser
from kbc.data.traits import Traits
from kbc.settings import Settings

LONGEST = 48  # characters read of a name; beyond that it is prose
ENDS, STARTS, CONTAINS = "$", "^", "="
WORD_STARTS = "<"
_PHRASES = {
    ENDS: "whose name ends in {}",
    STARTS: "whose name starts with {}",
    CONTAINS: "whose name contains {}",
    WORD_STARTS: "whose name has a word that starts with {}",
}


class Names:
    def __init__(self, facts: Facts) -> None:
        self._keys, self._names = facts.keys, facts.names
        self._tokens: dict[tuple[object, ...], list[list[str]]] = {}

    def tokens(self, settings: Settings) -> list[list[str]]:
        """A name with no letters or digits has no units, and stands for itself."""
        key = (settings.unit, settings.dictionary)
        if key not in self._tokens:
            split = tokeniser(settings.unit, settings.dictionary) if settings.unit != "entity" else None
            pairs = zip(self._keys, self._names, strict=True)
            self._tokens[key] = [(split and split(name[: 4 * LONGEST])) or [key] for key, name in pairs]
        return self._tokens[key]

    def ending_in(self, ending: str) -> Array:
        return np.strings.endswith(self._endings, ending)

    @cached_property
    def numbered(self) -> Array:
        """Whether each name ends in a digit."""
        return np.array([name[-1:].isdigit() for name in self._names])

    @cached_property
    def _endings(self) -> Array:
        return np.array([fold(name)[-16:] for name in self._names])

    @cached_property
    def letters(self) -> tuple[Array, Array]:
        """Where each folded name starts, and all their code points."""
        folded = [fold(name)[:LONGEST] for name in self._names]
        points = np.frombuffer("".join(folded).encode("utf-32-le", "surrogatepass"), np.uint32)
        return np.cumsum([0, *map(len, folded)]), points.copy()

    @cached_property
    def traits(self) -> Traits:
        """Kinds: how the name ends, how it starts, what it contains."""
        ids: dict[str, int] = {}
        rows = [[ids.setdefault(piece, len(ids)) for piece in name_pieces(name)] for name in self._names]
        columns = np.array([i for row in rows for i in row], np.int32)
        starts = np.cumsum([0, *map(len, rows)])
        matrix = csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), len(ids)))
        pieces = list(ids)
        kinds = np.array([{ENDS: 0, STARTS: 1}.get(piece[0], 2) for piece in pieces], np.int8)
        return Traits(matrix, kinds, lambda trait: _phrase(pieces[trait]))


def name_pieces(name: str) -> list[str]:
    """Marked pieces, such as $蛾, ^荔枝 and =卷蛾. Each is literally true of the folded name."""
    text = fold(name)
    units = characters(text[:LONGEST])
    spelled = any(len(unit) > 1 for unit in units)
    lengths = range(1, min(len(text), 4) + 1)
    pieces = [ENDS + text[-n:] for n in lengths] + [STARTS + text[:n] for n in lengths]
    if spelled:
        pieces += [ENDS + text[-n:] for n in (6, 8) if len(text) >= n]
        pieces += [WORD_STARTS + unit[:n] for unit in units for n in (4, 6) if len(unit) >= n]
    pieces += [CONTAINS + unit for unit in units]
    for n in (2, 3):
        runs = ("".join(units[i : i + n]) for i in range(len(units) - n + 1))
        pieces += [CONTAINS + run for run in runs if len(run) == n and run in text]
    return list(dict.fromkeys(pieces))


def _phrase(piece: str) -> str:
    mark, text = piece[0], piece[1:]
    if mark == CONTAINS and characters(text) == [text] and (len(text) > 1 or text.isascii()):
        return f"whose name has the word {text}"
    return _PHRASES[mark].format(text)
