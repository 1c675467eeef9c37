"""Dependency trees, and the CoNLL-U files that hold them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from kbc.errors import KbcError

COLUMNS = 10


class Word(NamedTuple):
    lemma: str
    tag: str  # a Universal Dependencies part of speech
    head: int  # position in the sentence; -1 for the root
    arc: str


Sentence = list[Word]

# For files that have Penn Treebank tags alone.
_PENN = {"NN": "NOUN", "NNS": "NOUN", "NNP": "PROPN", "NNPS": "PROPN", "IN": "ADP", "CD": "NUM"}


def parse_conllu(text: str, path: Path) -> Iterator[Sentence]:
    """The features, enhanced arcs and MISC columns are never read."""
    numbered: list[tuple[int, Word]] = []
    for number, line in enumerate([*text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), ""], 1):
        if not line.strip():
            if numbered:
                yield _tree(numbered, path)
            numbered = []
        elif not line.startswith("#"):
            cells = line.rstrip().split("\t")
            if len(cells) != COLUMNS:
                raise _malformed(path, number, f"expected {COLUMNS} columns separated by tabs, found {len(cells)}")
            id_, form, lemma, tag, own_tag, _, head, arc = cells[:8]
            # Ranges (3-4) and empty nodes (3.1) are no part of the tree.
            if not id_.isdecimal() and id_.replace("-", "", 1).replace(".", "", 1).isdecimal():
                continue
            if id_ != str(len(numbered) + 1):
                raise _malformed(path, number, f"expected word number {len(numbered) + 1}, found {id_[:20]!r}")
            if not head.isdecimal() or len(head) > 9:
                raise _malformed(path, number, f"the head {head[:20]!r} is not a word's number")
            tag = _PENN.get(own_tag, "X") if tag == "_" else tag
            numbered.append((number, Word(form if lemma == "_" else lemma, tag, int(head) - 1, arc)))


def _tree(numbered: list[tuple[int, Word]], path: Path) -> Sentence:
    words, rooted = [word for _, word in numbered], {-1}
    for number, word in numbered:
        if word.head >= len(words):
            raise _malformed(path, number, f"the head is word {word.head + 1} of a sentence of {len(words)}")
    for position, (number, _) in enumerate(numbered):
        climbed = set()
        while position not in rooted:
            if position in climbed:
                raise _malformed(path, number, "the heads form a cycle")
            climbed.add(position)
            position = words[position].head
        rooted |= climbed
    return words


def _malformed(path: Path, line: int, cause: str) -> KbcError:
    return KbcError(f"{path}, line {line}: {cause}. Repair the line, or save the file again as CoNLL-U.")
