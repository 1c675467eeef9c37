"""Split text into the units whose vectors are averaged: characters or words."""

import logging
import re
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

from kbc.loaders.text import read_text

# Han and kana, whose characters carry meaning alone. Other scripts are only meaningful as words.
_IDEOGRAPHS = "\u3007\u3040-\u30fa\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_OTHER_WORD = rf"[^\W\d_{_IDEOGRAPHS}]+|\d+"
_CHARACTER = re.compile(rf"[{_IDEOGRAPHS}]|{_OTHER_WORD}")
_RUN = re.compile(rf"([{_IDEOGRAPHS}]+)|({_OTHER_WORD})")
_FREQUENCY_AND_TAG = re.compile(r"(?: \d+)?(?: [a-z]{1,4})?$")  # which jieba allows after a word

Tokeniser = Callable[[str], list[str]]


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def is_ideograph(character: str) -> bool:
    return bool(re.fullmatch(f"[{_IDEOGRAPHS}]", character))


def characters(text: str) -> list[str]:
    """维生素B-12 gives 维, 生, 素, b, 12."""
    return _CHARACTER.findall(fold(text))


def tokeniser(unit: str, dictionary: Path | None = None) -> Tokeniser:
    return _segmenter(read_text(dictionary) if dictionary else "") if unit == "word" else characters


@cache
def _segmenter(dictionary: str) -> Tokeniser:
    with warnings.catch_warnings(action="ignore"):  # jieba's source predates today's Python
        import jieba
    jieba.setLogLevel(logging.ERROR)
    segmenter = jieba.Tokenizer()
    # Tokenizer.initialize would unmarshal a cache from the shared temporary folder, and is no faster.
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    entries = fold(dictionary).splitlines()
    segmenter.load_userdict(entries)
    # jieba is only given runs of Chinese, so the words that have other characters too are found first.
    listed = {_FREQUENCY_AND_TAG.sub("", entry.strip()) for entry in entries}
    mixed = sorted((word for word in listed if word and not _RUN.fullmatch(word)), key=lambda word: (-len(word), word))
    whole = re.compile(f"({'|'.join(map(_bounded, mixed)) or '(?!)'})")

    def cut(text: str) -> list[str]:
        return [
            word for chinese, other in _RUN.findall(text) for word in (segmenter.cut(chinese) if chinese else [other])
        ]

    def words(text: str) -> list[str]:
        return [word for i, piece in enumerate(whole.split(fold(text))) for word in ([piece] if i % 2 else cut(piece))]

    return words


def _bounded(word: str) -> str:
    """A pattern by which b-12 is not found in b-123."""
    before, after = (end.isascii() and end.isalnum() for end in (word[0], word[-1]))
    return "(?<![a-z0-9])" * before + re.escape(word) + "(?![a-z0-9])" * after
