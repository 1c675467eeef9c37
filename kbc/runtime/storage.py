"""Where kbc keeps files, and how it writes them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import platformdirs

from kbc.errors import KbcError


def home() -> Path:
    """The private store and the models."""
    return (
        Path(os.environ.get("KBC_HOME") or platformdirs.user_data_path("kbc", appauthor=False)).expanduser().absolute()
    )


def downloads() -> Path:
    return (
        Path(os.environ.get("KBC_CACHE") or platformdirs.user_cache_path("kbc", appauthor=False))
        .expanduser()
        .absolute()
    )


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all, and only its owner can read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, partial = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def check_new(path: Path, overwrite: bool) -> Path:
    """Called before the work, so that none is wasted on a file that cannot be written."""
    path = Path(path)
    if path.is_dir():
        raise KbcError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise KbcError(f"{path} exists. Choose another name, or add --overwrite.")
    if not path.absolute().parent.is_dir():
        raise KbcError(f"There is no folder {path.parent}. Create it first.")
    return path
