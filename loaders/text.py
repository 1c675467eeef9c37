"""Files to bytes, and bytes to text."""

import gzip
import io
import math
import re
import sys
import zipfile
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from kbc.errors import KbcError
from kbc.runtime.wording import quoted, some

# What Excel and editors save Chinese and Western text in. More would only add wrong guesses.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb18030", "big5", "cp1252"]
MOST_MESS = 0.2  # charset-normalizer's own default
MOST_BYTES = 2 << 30  # of a file, and of what it unpacks to
_NO_CONTENT = re.compile(r"/$|^__MACOSX/|(?:^|/)\.DS_Store$")


def read_bytes(path: Path) -> bytes:
    return read_unpacked(path)[1]


def read_unpacked(path: Path) -> tuple[str, bytes]:
    """The name and content of a file, or of the one inside it if it is gzipped or zipped. - is standard input."""
    if Path(path).is_dir():
        files = some(sorted(entry.name for entry in Path(path).iterdir() if entry.is_file())) or "none"
        raise KbcError(f"{path} is a folder. Name the files in it that you mean; it has {files}.")
    try:
        if str(path) == "-":
            data = sys.stdin.buffer.read(MOST_BYTES + 1)
        else:
            check_size(path, Path(path).stat().st_size)
            data = Path(path).read_bytes()
        if data.startswith(b"\x1f\x8b"):
            # Measured first, so that a file which is too large never fills the memory.
            check_size(path, gzip.GzipFile(fileobj=io.BytesIO(data)).seek(MOST_BYTES + 1))
            data = gzip.decompress(data)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise KbcError(f"{path} is a truncated or damaged gzip file. Download or copy it again.") from error
    except FileNotFoundError as error:
        raise KbcError(f"There is no file {path}. Check the path.") from error
    except OSError as error:
        raise KbcError(f"Cannot read {path}: {error.strerror}. Name a file that you may read.") from error
    check_size(path, len(data))
    return _unzipped(path, data) or (Path(path).name.lower().removesuffix(".gz"), data)


def _unzipped(path: Path, data: bytes) -> tuple[str, bytes] | None:
    """A workbook is a zip file too, and stays packed. Its reader also reports one that is cut short."""
    if not (data.startswith(b"PK\x03\x04") and zipfile.is_zipfile(io.BytesIO(data))):
        return None
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        check_size(path, sum(entry.file_size for entry in archive.filelist))
        names = [name for name in archive.namelist() if not _NO_CONTENT.search(name)]
        if {"[Content_Types].xml", "mimetype"} & set(names):
            return None
        if len(names) != 1:
            raise KbcError(
                f"{path} is a zip of {some(names) or 'nothing'}. Unpack it, and name the files that you mean."
            )
        return names[0], archive.read(names[0])
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise KbcError(f"{path} is a damaged zip file, or has a password. Unpack it, or copy it again.") from error


def check_size(path: Path, size: int) -> None:
    if size > MOST_BYTES:
        raise KbcError(f"{path} holds more than {MOST_BYTES >> 30} GB. Split it into smaller files.")


def decode(data: bytes, path: Path, encoding: str | None = None) -> str:
    matches = from_bytes(data, threshold=math.inf, cp_isolation=[encoding] if encoding else ENCODINGS)
    # Rare characters look like mess, but bytes are not valid UTF-8 by accident.
    plausible = [match for match in matches if match.chaos <= MOST_MESS or match.encoding == "utf_8" or encoding]
    match = min(plausible, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None:
        raise KbcError(
            f"{path} is not text in a known encoding: it is binary or damaged. "
            "Save it as UTF-8 text, or name its encoding with --encoding."
        )
    return str(match)


def plain_xml(text: str, path: Path) -> str:
    """Without its declaration, whose encoding no longer holds. An entity could read a file or fill the memory."""
    if "<!ENTITY" in text:
        raise KbcError(
            f"{path} is XML that declares entities, which kbc does not expand. If you trust it, expand them with "
            f"`xmllint --noent --dropdtd {quoted(path)} > plain.xml`. Protégé can also save it as Turtle."
        )
    return re.sub(r"\A\s*<\?xml[^>]*\?>", "", text)


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(read_bytes(path), path, encoding)


def read_corpus(path: Path) -> list[str]:
    """The lines of a file, or of every .txt file in a folder."""
    files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
    return [line for file in files for line in read_text(file).splitlines()]
