"""Dependency trees from CoNLL-U files, or from plain text through spaCy."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from kbc.errors import KbcError
from kbc.loaders.conllu import Sentence, Word, parse_conllu
from kbc.loaders.text import read_text
from kbc.runtime import progress
from kbc.runtime.wording import quoted

SUFFIXES = (".conllu", ".conll", ".txt")
MODELS = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}
LONGEST_PASSAGE = 5000  # characters that spaCy is given at once
# A numbered word, then columns. Spaces count too, so that a file that lost its tabs is refused, not parsed as prose.
_WORD_LINE = re.compile(r"^\d+\t.*\t.*\t|^1 +\S+ +\S+ +[A-Z_]+ +\S+ +\S+ +\d+ +\S+ +\S+ +\S+\s*$", re.MULTILINE)


def read_sentences(path: Path, encoding: str | None = None) -> Iterator[Sentence]:
    """Of a file, or of a folder's CoNLL-U and .txt files."""
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if set(file.suffixes) & set(SUFFIXES)]
        if not files:
            raise KbcError(f"{path} has no file ending in {', '.join(SUFFIXES)}. Name the files themselves.")
        for file in files:
            yield from read_sentences(file, encoding)
        return
    text = read_text(path, encoding)
    is_parsed = bool(set(path.suffixes) & set(SUFFIXES[:2]) or _WORD_LINE.search(text, 0, 100_000))
    yield from parse_conllu(text, path) if is_parsed else _parse(text, path)


def _parse(text: str, path: Path) -> Iterator[Sentence]:
    if not text.strip():
        return
    sample = text[:100_000]
    chinese = 3 * len(re.findall(r"[\u3400-\u9fff]", sample)) > len(re.findall(r"[A-Za-z]", sample))
    # English is often wrapped by hand; in Chinese a line is a paragraph.
    paragraphs = (" ".join(part.split()) for part in re.split(r"[\r\n]+" if chinese else r"\n\s*\n|\r\r", text))
    passages = [
        piece
        for paragraph in paragraphs
        for piece in re.findall(rf".{{1,{LONGEST_PASSAGE}}}(?:$|[.!?] |[。！？])|.{{1,{LONGEST_PASSAGE}}}", paragraph)
    ]
    parser = _parser(MODELS["zh" if chinese else "en"], path)
    for document in parser.pipe(progress.track("Parsing", passages), batch_size=64):
        for span in document.sents:
            yield [
                Word(
                    word.lemma_ or word.text,
                    word.pos_,
                    -1 if word.head == word else word.head.i - span.start,
                    word.dep_,
                )
                for word in span
            ]


@cache
def _load(model: str) -> Any:
    import spacy

    return spacy.load(model, exclude=["ner"])


def _parser(model: str, path: Path) -> Any:
    try:
        return _load(model)
    except (ImportError, OSError) as error:
        install = "Install kbc with its `text` extra, then run" if isinstance(error, ImportError) else "Run"
        raise KbcError(
            f"{path} is plain text, which needs spaCy and its model to be parsed. "
            f"{install} `{quoted(sys.executable)} -m spacy download {model}`; or give a CoNLL-U file."
        ) from error
