"""Bytes to text."""

import gzip
import math
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from kbc.errors import KbcError

# What Excel and editors save Chinese and Western text in. More would only add wrong guesses.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "big5", "cp1252"]
MOST_MESS = 0.2  # charset-normalizer's own default
MOST_UNPACKED = 2 << 30


def read_bytes(path: Path) -> bytes:
    try:
        if Path(path).suffix.lower() != ".gz":
            return Path(path).read_bytes()
        with gzip.open(path) as file:
            if len(unpacked := file.read(MOST_UNPACKED + 1)) > MOST_UNPACKED:
                raise KbcError(f"{path} unpacks to more than {MOST_UNPACKED >> 30} GB. Split it into smaller files.")
            return unpacked
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KbcError(f"{path} is not a whole gzip file ({error}). Copy it again, or unpack it first.") from error
    except FileNotFoundError as error:
        raise KbcError(f"There is no file {path}. Check the path.") from error
    except OSError as error:
        raise KbcError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from error


def read_text(path: Path, encoding: str | None = None) -> str:
    matches = from_bytes(read_bytes(path), threshold=math.inf, cp_isolation=[encoding] if encoding else ENCODINGS)
    # Rare characters look like mess, but bytes are not valid UTF-8 by accident.
    plausible = [match for match in matches if match.chaos <= MOST_MESS or match.encoding == "utf_8" or encoding]
    match = min(plausible, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise KbcError(
            f"{path} is not text in a known encoding: it is binary or damaged. "
            "Save it as UTF-8 text, or name its encoding with --encoding."
        )
    return str(match)


def read_corpus(path: Path) -> list[str]:
    """The lines of a file, or of every .txt file in a folder."""
    files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
    return [line for file in files for line in read_text(file).splitlines()]
