"""The noun phrases of one dependency tree, and the paths that describe them (section 2.1).

A path is written as a phrase, with X and Y for the nouns and … for any word: "live in X", "X acquire Y", "… of X".
Arcs that differ only in convention, such as UD's and Stanford's prepositions, give the same phrase.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from kbc.loaders.conllu import Sentence

ANY = "…"
_COMPOUNDS = ("compound", "nn", "flat", "name")
_SUBJECT, _OBJECT = "{dependent} {head}", "{head} {dependent}"
_TEMPLATES = {
    "nsubj": _SUBJECT,
    "amod": _SUBJECT,
    "compound": "{dependent}-{head}",
    "nn": "{dependent}-{head}",
    "obj": _OBJECT,
    "dobj": _OBJECT,
    "nsubj:pass": _OBJECT,
    "nsubjpass": _OBJECT,
    "cop": "{dependent} be {head}",
    "attr": "{head} {dependent}",
    "poss": "{dependent}'s {head}",
    "nmod:poss": "{dependent}'s {head}",
    "conj": "{head} and {dependent}",
    "appos": "{head}, {dependent}",
}
_MODIFIERS = ("amod", "nummod", "clf")
_SIBLINGS = 8  # nouns under one word that are paired, which bounds the cost of a long list
_HAN = re.compile(r"(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")


@dataclass(frozen=True)
class Slot:
    readings: list[str]  # the whole phrase, then ever shorter ones, down to its head
    proper: bool
    patterns: list[str]


@dataclass(frozen=True)
class _Arc:
    head: int
    template: str

    def phrase(self, head: str, dependent: str) -> str:
        # One pass, so that braces in a word stay text.
        return re.sub(
            r"\{head\}|\{dependent\}", lambda found: head if found[0] == "{head}" else dependent, self.template
        )


class Tree:
    def __init__(self, words: Sentence, split_compounds: bool) -> None:
        self.words, self.children = words, [list[int]() for _ in words]
        for i, word in enumerate(words):
            if word.head >= 0:
                self.children[word.head].append(i)
        nouns = [i for i in range(len(words)) if self._is_noun(i)]
        self.absorbed = set() if split_compounds else {part for i in nouns for part in self._parts(i)}
        self.nouns = {word: n for n, word in enumerate(i for i in nouns if i not in self.absorbed)}

    def slots(self) -> list[Slot]:
        return [Slot(self._readings(i), self.words[i].tag == "PROPN", self._unary(i)) for i in self.nouns]

    def pairs(self) -> Iterator[tuple[str, int, int]]:
        """The paths between two nouns, each with the slots of X and Y."""
        under: dict[int, list[tuple[_Arc, int]]] = {}
        for word, slot in self.nouns.items():
            arc = self._arc(word)
            if arc.head in self.nouns:
                ends = (self.nouns[arc.head], slot)
                if arc.template.startswith("{head}"):
                    yield arc.phrase("X", "Y"), *ends
                else:
                    yield arc.phrase("Y", "X"), *ends[::-1]
            elif arc.head >= 0:
                under.setdefault(arc.head, []).append((arc, slot))
        for head, arcs in under.items():
            arcs = sorted(arcs[:_SIBLINGS], key=lambda pair: (pair[0].template != _SUBJECT, len(pair[0].template)))
            for (first, x), (second, y) in combinations(arcs, 2):
                yield second.phrase(first.phrase(self._lemma(head), "X"), "Y"), x, y

    def _is_noun(self, i: int) -> bool:
        """Chinese treebanks tag a noun's suffix as a particle, and hang the stem on it."""
        word = self.words[i]
        is_suffix = word.tag == "PART" and bool(self._parts(i))
        return (word.tag in ("NOUN", "PROPN") or is_suffix) and word.arc != "clf" and any(map(str.isalpha, word.lemma))

    def _parts(self, i: int) -> list[int]:
        return [child for child in self.children[i] if self.words[child].arc.partition(":")[0] in _COMPOUNDS]

    def _lemma(self, i: int) -> str:
        word = self.words[i]
        return "#" if word.tag == "NUM" else word.lemma if word.tag == "PROPN" else word.lemma.lower()

    def _readings(self, i: int) -> list[str]:
        parts = [i]
        for part in parts:
            parts += [child for child in self._parts(part) if child in self.absorbed]
        parts.sort()
        lemmas = [self._lemma(part) for part in parts]
        return [_HAN.sub("", " ".join(lemmas[start:])) for start in range(max(0, len(parts) - 6), len(parts))]

    def _arc(self, i: int) -> _Arc:
        """The arc up from a word, with a preposition folded into it."""
        _, _, head, arc = self.words[i]
        if arc == "pobj" and head >= 0:
            return _Arc(self.words[head].head, f"{{head}} {self._preposition(head)} {{dependent}}")
        if arc == "nsubj" and head >= 0 and any(self.words[child].arc == "cop" for child in self.children[head]):
            arc = "cop"
        case = next((child for child in self.children[i] if self.words[child].arc == "case"), None)
        if case is not None and arc not in _TEMPLATES:
            return _Arc(head, f"{{head}} {self._preposition(case)} {{dependent}}")
        return _Arc(head, _TEMPLATES.get(arc) or f"{{head}} ({arc.partition(':')[0]}) {{dependent}}")

    def _preposition(self, i: int) -> str:
        """With the rest of "such as"."""
        parts = [child for child in self.children[i] if self.words[child].arc in ("fixed", "mwe", "amod")]
        return " ".join(self._lemma(part) for part in sorted([i, *parts]))

    def _unary(self, i: int) -> list[str]:
        """Paths to the ancestors below the next noun; to a noun above or below, which is left open; to modifiers."""
        found, arc = [], self._arc(i)
        if arc.head >= 0:
            found.append(arc.phrase(ANY, "X"))
        if arc.head >= 0 and arc.head not in self.nouns:
            found.append(phrase := arc.phrase(self._lemma(arc.head), "X"))
            above = self._arc(arc.head)
            if above.head >= 0 and above.head not in self.nouns:
                found.append(above.phrase(self._lemma(above.head), f"[{phrase}]"))
        for child in self.children[i]:
            if self.words[child].arc in _MODIFIERS and child not in self.nouns:
                found.append(f"{self._lemma(child)} X")
        found += [below.phrase("X", ANY) for below in self._below.get(i, ())]
        return sorted(set(found))

    @cached_property
    def _below(self) -> dict[int, list[_Arc]]:
        arcs: dict[int, list[_Arc]] = {}
        for arc in map(self._arc, self.nouns):
            arcs.setdefault(arc.head, []).append(arc)
        return arcs
