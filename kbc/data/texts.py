"""Entities' texts as tokens, and the names that they mention. No mask hides a text, so all masks share this."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kbc.data.facts import Array, Facts
from kbc.data.tokens import fold, is_ideograph
from kbc.data.traits import KINDS, Traits
from kbc.runtime.kernels import kernel

LONGEST_SPAN = 24  # tokens
LEAD = 100  # tokens whose phrases are traits
LONGEST_QUOTE = 60  # characters on each side of the span
FEWEST_TEXTS = 10  # from which a graph's texts are worth learning from
SPACE, IDEOGRAPH, LETTER, CAPITAL, DIGIT, STOP, OTHER = range(7)  # classes of characters, and of tokens
_STOPS = frozenset(",;!?。\n")  # they end a clause, as a full stop before a space does
_MULTIPLIER = 1_000_003


class Tokens(NamedTuple):
    """Of many texts. A token is a word, a number, or any other character but a space."""

    starts: Array  # each text's first token
    hashes: Array  # blind to case and width
    classes: Array
    begins: Array  # the token's place in its text, in characters
    ends: Array


class Mentions(NamedTuple):
    """Spans that are some entity's name, by text and then by place."""

    starts: Array  # each text's first mention
    begins: Array  # in tokens
    ends: Array
    names: Array  # see `Texts.name_of`
    whole: Array  # not inside a longer mention


class Quote(NamedTuple):
    text: str  # a clause, exactly as it was written
    span: tuple[int, int]  # the characters of it that matter


def tokenised(texts: Sequence[str]) -> Tokens:
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    present = np.flatnonzero(np.bincount(points))
    folded, classes = np.zeros((2, present.max(initial=0) + 1), np.int32)
    folded[present] = [ord(fold(chr(point))[0]) for point in present.tolist()]
    classes[present] = [_class_of(chr(point)) for point in present.tolist()]
    return Tokens(*_tokenised(np.cumsum([0, *map(len, texts)]), folded[points], classes[points]))


def hashes_of(names: Sequence[str]) -> Array:
    """As `extended` gives them for a span with the same tokens; 0 where no span could match."""
    tokens = tokenised([name if len(name) <= 8 * LONGEST_SPAN else "" for name in names])
    return _whole_hashes(tokens.starts, tokens.hashes)


class Texts:
    def __init__(self, facts: Facts) -> None:
        self.texts, self._names = facts.texts or [""] * len(facts.keys), facts.names
        self.encoded: dict[str, Any] = {}  # by the encoder's name

    @cached_property
    def lengths(self) -> Array:
        return np.fromiter(map(len, self.texts), np.int32, len(self.texts))

    @property
    def usable(self) -> bool:
        return bool(np.count_nonzero(self.lengths) >= FEWEST_TEXTS)

    @cached_property
    def tokens(self) -> Tokens:
        return tokenised(self.texts)

    @cached_property
    def _distinct_names(self) -> tuple[Array, Array]:
        return np.unique(hashes_of(self._names), return_inverse=True)

    @property
    def name_of(self) -> Array:
        """For each entity, a number that its namesakes share."""
        return self._distinct_names[1]

    @cached_property
    def named(self) -> tuple[Array, Array]:
        """Where each name's entities start, and those entities."""
        return np.append(0, np.bincount(self.name_of).cumsum()), np.argsort(self.name_of, kind="stable")

    def entities_named(self, names: Sequence[str]) -> list[Array]:
        known, (starts, entities), wanted = self._distinct_names[0], self.named, hashes_of(names)
        found = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        stops = np.where((known[found] == wanted) & (wanted != 0), starts[found + 1], 0)
        return [entities[start:stop] for start, stop in zip(starts[found].tolist(), stops.tolist(), strict=True)]

    @cached_property
    def mentions(self) -> Mentions:
        owners, *columns = _mentions(self.tokens, self._distinct_names[0]).T.copy()
        return Mentions(np.searchsorted(owners, np.arange(len(self.texts) + 1)), *columns)

    @cached_property
    def mentioning(self) -> tuple[Array, Array]:
        """Where each name's entries start, and the entities whose texts mention it whole, the earliest first."""
        mentions = self.mentions
        owners = np.repeat(np.arange(len(self.texts)), np.diff(mentions.starts))
        order = np.lexsort((mentions.begins, mentions.names))
        order = order[mentions.whole[order] > 0]
        return np.searchsorted(mentions.names[order], np.arange(len(self.named[0]))), owners[order]

    @cached_property
    def traits(self) -> Traits:
        """The words and short phrases of each text's lead. Their kinds are their lengths."""
        owners, begins, lengths, hashes = _phrases(self.tokens).T
        _, first, columns = np.unique(hashes, return_index=True, return_inverse=True)
        matrix = csr_array((np.ones(len(columns), np.float32), (owners, columns)), shape=(len(self.texts), len(first)))
        matrix.data[:] = 1
        examples = np.column_stack([owners[first], begins[first], begins[first] + lengths[first]])
        kinds = (lengths[first] - 1).astype(np.int8)
        return Traits(matrix, kinds, lambda trait: f"whose text has “{self.span(*examples[trait])}”")

    def span(self, entity: int, begin: int, end: int) -> str:
        """From token `begin` up to token `end` of the entity's text."""
        first = self.tokens.starts[entity]
        return self.texts[entity][self.tokens.begins[first + begin] : self.tokens.ends[first + end - 1]]

    def quote(self, entity: int, begin: int, end: int) -> Quote:
        """The clause around those tokens."""
        own = slice(*self.tokens.starts[entity : entity + 2])
        begins, ends = self.tokens.begins[own], self.tokens.ends[own]
        stops = np.flatnonzero(self.tokens.classes[own] == STOP)
        first = max(stops[stops < begin].max(initial=-1) + 1, begins.searchsorted(begins[begin] - LONGEST_QUOTE))
        last = min(
            stops[stops >= end].min(initial=len(ends)), ends.searchsorted(ends[end - 1] + LONGEST_QUOTE, "right")
        )
        low = int(begins[first])
        return Quote(self.texts[entity][low : ends[last - 1]], (int(begins[begin]) - low, int(ends[end - 1]) - low))


def _class_of(character: str) -> int:
    folded = fold(character)[0]
    if folded in _STOPS:
        return STOP
    if folded.isspace() or folded == "_":
        return SPACE
    if is_ideograph(folded):
        return IDEOGRAPH
    if folded.isalpha():
        return CAPITAL if character.isupper() else LETTER
    return DIGIT if folded.isdigit() else OTHER


@kernel
def extended(span_hash: int, token_hash: int) -> int:
    """The hash of a span with one more token. That of no tokens is 0."""
    return (span_hash ^ (span_hash >> 29)) * 0x2545F4914F6CDD1D + token_hash


@kernel
def _tokenised(offsets: Array, points: Array, classes: Array) -> tuple[Array, Array, Array, Array, Array]:
    starts, hashes = np.zeros(len(offsets), np.int64), np.empty(len(points), np.int64)
    kinds, begins, ends = (
        np.empty(len(points), np.int8),
        np.empty(len(points), np.int32),
        np.empty(len(points), np.int32),
    )
    n = 0
    for text in range(len(offsets) - 1):
        last = SPACE
        for i in range(offsets[text], offsets[text + 1]):
            kind = LETTER if classes[i] == CAPITAL else classes[i]
            if kind == last and kind in (LETTER, DIGIT):
                hashes[n - 1], ends[n - 1] = hashes[n - 1] * _MULTIPLIER + points[i], i + 1 - offsets[text]
            elif kind != SPACE:
                full_stop = points[i] == ord(".") and (i + 1 == offsets[text + 1] or classes[i + 1] == SPACE)
                hashes[n], kinds[n] = points[i] + 1, STOP if full_stop else classes[i]
                begins[n], ends[n] = i - offsets[text], i + 1 - offsets[text]
                n += 1
            last = kind
        starts[text + 1] = n
    return starts, hashes[:n].copy(), kinds[:n].copy(), begins[:n].copy(), ends[:n].copy()


@kernel
def _whole_hashes(starts: Array, hashes: Array) -> Array:
    found = np.zeros(len(starts) - 1, np.int64)
    for text in range(len(found)):
        if starts[text + 1] - starts[text] <= LONGEST_SPAN:
            for token in range(starts[text], starts[text + 1]):
                found[text] = extended(found[text], hashes[token])
    return found


@kernel
def _mentions(tokens: Tokens, names: Array) -> Array:
    """Rows of (text, begin, end, name, whole). `names` are sorted hashes."""
    # Few spans are names, and a bit table rules most out without a search.
    likely = np.zeros(1 << 24, np.bool_)
    likely[(names >> 8) & 0xFFFFFF ^ names & 0xFFFFFF] = True
    found, n = np.empty((1024, 5), np.int32), 0
    for text in range(len(tokens.starts) - 1):
        first, count, reach = tokens.starts[text], tokens.starts[text + 1] - tokens.starts[text], 0
        for begin in range(count):
            if n + LONGEST_SPAN > len(found):
                found = np.concatenate((found, found))
            span, before = 0, n
            for end in range(begin + 1, min(count, begin + LONGEST_SPAN) + 1):
                span = extended(span, tokens.hashes[first + end - 1])
                if likely[(span >> 8) & 0xFFFFFF ^ span & 0xFFFFFF]:
                    name = np.searchsorted(names, span)
                    if name < len(names) and names[name] == span:
                        found[n] = text, begin, end, name, 0
                        n += 1
            if n > before and found[n - 1, 2] > reach:
                found[n - 1, 4], reach = 1, found[n - 1, 2]
    return found[:n]


@kernel
def _phrases(tokens: Tokens) -> Array:
    """Rows of (text, begin, length, hash), without punctuation. One ideograph or number alone says too little."""
    found, n = np.empty((KINDS * np.minimum(np.diff(tokens.starts), LEAD).sum(), 4), np.int64), 0
    for text in range(len(tokens.starts) - 1):
        first = tokens.starts[text]
        last = min(first + LEAD, tokens.starts[text + 1])
        for begin in range(first, last):
            span = 0
            for token in range(begin, min(last, begin + KINDS)):
                if tokens.classes[token] >= STOP:
                    break
                span = extended(span, tokens.hashes[token])
                if token > begin or tokens.classes[token] in (LETTER, CAPITAL):
                    found[n] = text, begin - first, token + 1 - begin, span
                    n += 1
    return found[:n]
