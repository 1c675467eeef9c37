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

Tokeniser = Callable[[str], list[str]]


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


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
    segmenter.load_userdict(dictionary.splitlines())

    def words(text: str) -> list[str]:
        runs = _RUN.findall(fold(text))
        return [word for chinese, other in runs for word in (segmenter.cut(chinese) if chinese else [other])]

    return words
