"""Word vectors in word2vec's text and binary formats and in GloVe's."""

import gzip
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from kbc.data.facts import Array
from kbc.errors import KbcError

MAX_DIMENSION = 4096


def read_vectors(
    path: Path, wanted: Container[str], spelling: Callable[[str], str] = str
) -> tuple[int, dict[str, Array]]:
    """The dimension, and the vectors of the wanted words. The file is streamed: it may hold millions."""
    path = Path(path)
    found: dict[str, Array] = {}
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            first = file.readline().removeprefix(b"\xef\xbb\xbf")
            fields = first.split()
            has_header = len(fields) >= 2 and all(field.isdigit() for field in fields[:2])
            has_header = has_header and (len(fields) == 2 or not _is_number(fields[2]))
            promised, dimension = map(int, fields[:2]) if has_header else (None, len(fields) - 1)
            if not 0 < dimension <= MAX_DIMENSION:
                raise ValueError(f"line 1 does not give a dimension from 1 to {MAX_DIMENSION}")
            if ".bin" in path.suffixes:
                entries = _binary_entries(file, dimension)
            else:
                entries = _text_entries(chain([b"" if has_header else first], file), dimension)
            count = broken = 0
            for count, (raw_word, parse) in enumerate(entries, 1):  # noqa: B007
                word = spelling(raw_word.decode("utf-8", "replace"))
                broken += "\ufffd" in word  # word2vec cuts a long word at a byte, even inside a character
                if word in wanted and word not in found:
                    found[word] = parse()
            if broken > max(1, count // 100):
                raise ValueError(f"{broken:,} of its words are not UTF-8")
            if promised is not None and count < promised:
                raise ValueError(f"its header promises {promised:,} vectors, but it ends after {count:,}")
            if not all(np.isfinite(vector).all() for vector in found.values()):
                raise ValueError("it holds numbers that are not finite")
    except (ValueError, OSError, EOFError) as error:
        raise KbcError(
            f"{path} is not a whole word2vec or GloVe file: {error}. "
            "Get a complete copy in UTF-8; a binary word2vec file must be named .bin."
        ) from error
    return dimension, found


def write_vectors(file: IO[bytes], words: Sequence[str], vectors: Array) -> None:
    file.write(f"{len(words)} {vectors.shape[1]}\n".encode())
    for word, vector in zip(words, vectors.tolist(), strict=True):
        file.write(f"{word} {' '.join(f'{x:.5f}' for x in vector)}\n".encode())


Entries = Iterator[tuple[bytes, Callable[[], Array]]]


def _text_entries(lines: Iterator[bytes], dimension: int) -> Entries:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        fields = line.split()
        # A word may be a space, or hold some as in GloVe, but it does not end in a stray number.
        too_short = len(fields) + line[:1].isspace() <= dimension
        if too_short or (len(fields) > dimension + 1 and _is_number(fields[-dimension - 1])):
            raise ValueError(f"line {number} has {len(fields) - 1} numbers where {dimension} are expected")
        yield b" ".join(fields[:-dimension]), lambda x=fields[-dimension:]: np.array(x, np.float32)  # type: ignore[misc]


def _binary_entries(file: IO[bytes] | gzip.GzipFile, dimension: int) -> Entries:
    while word := b"".join(iter(lambda: file.read(1).strip(b" "), b"")).strip():
        data = file.read(4 * dimension)
        if len(data) < 4 * dimension:
            raise ValueError("it is cut off inside a vector")
        yield word, lambda x=data: np.frombuffer(x, "<f4")  # type: ignore[misc]


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True
