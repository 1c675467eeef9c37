"""A corpus from parsed sentences: the nouns and patterns that are frequent enough to learn about."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from kbc.data.facts import Array
from kbc.errors import KbcError
from kbc.loaders.conllu import Sentence
from kbc.ontology.corpus import Corpus, Pattern
from kbc.ontology.phrases import Slot, Tree
from kbc.ontology.sparse import incidence

MOST_NOUNS, MOST_PATTERNS = 4000, 5000
# Patterns that say what kind of thing a noun is, with the side of the narrower noun.
NARROWER = {"X be Y": 0, "X, Y": 0, "X such as Y": 1, "X include Y": 1, "X like Y": 1, "X 是 Y": 0}


def corpus_of_text(sentences: Iterable[Sentence], split_compounds: bool = False) -> Corpus:
    slots: list[Slot] = []
    paths: list[tuple[str, int, int]] = []
    sentence_of: list[int] = []
    for number, words in enumerate(sentences):
        tree = Tree(words, split_compounds)
        paths += [(path, len(slots) + x, len(slots) + y) for path, x, y in tree.pairs()]
        slots += tree.slots()
        sentence_of += [number] * len(tree.nouns)
    support = int(np.clip(np.log10(len(slots) + 1) + 1, 2, 5))
    chosen = _nouns_of(slots, support)
    ids = _frequent(Counter(chosen), support, MOST_NOUNS)
    if len(ids) < 2:
        raise KbcError(
            f"The text has {len(slots):,} noun phrases, too few of which recur to learn from. Add more text."
        )
    nouns = np.array([ids.get(noun, -1) for noun in chosen])
    paths = [(path, x, y) for path, x, y in paths if nouns[x] >= 0 and nouns[y] >= 0]
    unary = [(i, pattern) for i, slot in enumerate(slots) if nouns[i] >= 0 for pattern in slot.patterns]
    patterns = _frequent(Counter(p for _, p in unary) + Counter(p for p, _, _ in paths), support, MOST_PATTERNS)
    links = np.array([(i, patterns[p]) for i, p in unary if p in patterns], int).reshape(-1, 2)
    pairs = [
        (ends[side], patterns[path], side, nouns[ends[1 - side]])
        for path, *ends in paths
        if path in patterns
        for side in (0, 1)
    ]
    return Corpus(
        list(ids),
        list(ids),
        [Pattern(name) for name in patterns],
        nouns,
        incidence(links, (len(slots), len(patterns))),
        np.array(pairs, int).reshape(-1, 4),
        np.array(sentence_of),
        from_text=True,
        hints=np.array(list(_hints(slots, nouns, paths, ids)), int).reshape(-1, 2),
    ).where(nouns >= 0)


def _nouns_of(slots: list[Slot], support: int) -> list[str]:
    """Each phrase's longest reading that recurs: a rare "striatum volume" counts as a "volume"."""
    counts = Counter(reading for slot in slots for reading in slot.readings)
    # A compound has to be well attested, as it takes its cases from its head.
    least = max(2 * support, len(slots) // 8000)
    return [next((r for r in slot.readings if counts[r] >= least), slot.readings[-1]) for slot in slots]


def _frequent(counts: Counter[str], support: int, most: int) -> dict[str, int]:
    ranked = sorted((item for item in counts if counts[item] >= support), key=lambda item: (-counts[item], item))
    return {item: i for i, item in enumerate(ranked[:most])}


def _hints(
    slots: list[Slot], nouns: Array, paths: list[tuple[str, int, int]], ids: dict[str, int]
) -> Iterator[tuple[int, int]]:
    for path, *ends in paths:
        if path in NARROWER:
            narrower, broader = ends[NARROWER[path]], ends[1 - NARROWER[path]]
            if path == "X, Y" and slots[broader].proper:
                narrower, broader = broader, narrower
            # Nouns are numbered commonest first, and a kind is named more often than its instance.
            if not slots[broader].proper and nouns[broader] < nouns[narrower]:
                yield narrower, nouns[broader]
    for i, slot in enumerate(slots):
        if not slot.proper and slot.readings[-1] in ids:
            yield i, ids[slot.readings[-1]]
