"""What the chunks of an extracted graph say about each node: the sentences that mention it, as they stand."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from rapidfuzz import fuzz, process

from kbc.cypher import passages as cypher
from kbc.graph import batches
from kbc.graph.columns import Rows
from kbc.graph.connection import Run
from kbc.graph.sensitive import is_secret_value
from kbc.runtime import progress

AROUND = 200  # characters that are kept on each side of a mention in a very long sentence
BATCH_CHARACTERS = 5_000_000
NEAR = 70  # how alike, of 100, a sentence's words must be where the name is not in the chunk
# A full stop after an initial or a title, as in Mr. or U.S., ends no sentence.
_END = re.compile(r"(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)[.!?][\"'”’)]*\s+(?![a-z])|[。！？]+[”」』）]*|\n\s*\n")


def read_passages(
    run: Run,
    sources: Collection[str],
    ignored: Collection[str],
    row_of: Rows,
    names: Sequence[str],
    longest: int,
) -> dict[int, str]:
    """By the nodes' rows. Each gets its first mentions, up to `longest` characters."""
    found: dict[int, str] = {}
    chunks = {id_: rest for label in sources for id_, *rest in run(cypher.chunks(label), ignored=list(ignored))}
    ids = sorted(id_ for id_, (_, joined) in chunks.items() if joined)
    groups = batches.split(ids, BATCH_CHARACTERS, (100 + chunks[id_][0] for id_ in ids))
    for group in progress.track("Reading the chunks", groups) if groups else ():
        for id_, text in run(cypher.TEXTS, ids=group):
            sentences = sentences_of(text)
            for row in set(row_of(np.array(chunks[id_][1], np.int64)).tolist()) - {-1}:
                for passage in mentioning(names[row], sentences) if len(found.get(row, "")) < longest else ():
                    own = found.get(row, "")
                    if passage not in own and not is_secret_value(passage):  # chunks overlap
                        found[row] = (f"{own}\n{passage}" if own else passage)[:longest]
    return found


def sentences_of(text: str) -> list[tuple[str, str]]:
    """Each as it stands, and in lower case with the same length."""
    ends = [match.end() for match in _END.finditer(text)]
    sentences = filter(None, (text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True)))
    return [(sentence, _lower(sentence)) for sentence in sentences]


def mentioning(name: str, sentences: list[tuple[str, str]]) -> list[str]:
    """A language model may have reworded the name, and then the sentence that comes nearest counts."""
    name = _lower(name)
    if found := [_cut(own, start, len(name)) for own, lower in sentences for start in _first(name, lower)]:
        return found
    long_enough = {own: lower for own, lower in sentences if len(lower) >= len(name)}
    if not (best := process.extractOne(name, long_enough, scorer=fuzz.partial_ratio, score_cutoff=NEAR)):
        return []
    place = fuzz.partial_ratio_alignment(name, best[0])
    return [_cut(best[2], place.dest_start if place else 0, len(name))]


def _first(name: str, text: str) -> Iterator[int]:
    """Where the name first stands, other than inside a longer word of Latin letters."""
    start = -1
    while name and (start := text.find(name, start + 1)) >= 0:
        end = start + len(name)
        joins = text[max(start - 1, 0) : start + 1], text[end - 1 : end + 1]
        if not any(len(pair) == 2 and pair.isascii() and pair.isalnum() for pair in joins):
            yield start
            return


def _cut(sentence: str, start: int, length: int) -> str:
    """Between words, where there are spaces."""
    if len(sentence) <= 2 * AROUND + length:
        return sentence
    begin, end = max(start - AROUND, 0), start + length + AROUND
    begin = max(sentence.find(" ", begin, start), begin) if begin else 0
    space = sentence.rfind(" ", start + length, end) if end < len(sentence) else -1
    return sentence[begin : space if space > 0 else end].strip()


def _lower(text: str) -> str:
    """İ alone would grow."""
    return text.replace("İ", "i").replace("\n", " ").lower()
