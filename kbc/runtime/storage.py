"""Where kbc keeps files, and how it writes them."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import platformdirs

from kbc.errors import KbcError


def home() -> Path:
    """The private store and the models."""
    return _folder("KBC_HOME", platformdirs.user_data_path)


def downloads() -> Path:
    """Ready to be written to."""
    return writable(_folder("KBC_CACHE", platformdirs.user_cache_path), "KBC_CACHE")


def _folder(variable: str, default: Callable[..., Path]) -> Path:
    try:
        return Path(os.environ.get(variable) or default("kbc", appauthor=False)).expanduser().absolute()
    except RuntimeError as error:
        raise KbcError(f"You have no home folder. Set {variable} to a folder that you can write to.") from error


def writable(folder: Path, variable: str, mode: int = 0o777) -> Path:
    """Creates the folder. `variable` is the one that moves it."""
    advice = f"Set {variable} to a folder that you can write to."
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise KbcError(f"Cannot create {folder}: {error.strerror}. {advice}") from error
    if not os.access(folder, os.W_OK):
        raise KbcError(f"{folder} is read-only. {advice}")
    return folder


@contextmanager
def replacing(path: Path, private: bool = True) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all.

    Only its owner can read a private file. Any other follows the umask, or keeps the mode of the one that it replaces.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        partial.touch(0o600 if private or path.exists() else 0o666, exist_ok=False)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if not private and path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)  # so that "No space left on device" says where
        raise
    finally:
        partial.unlink(missing_ok=True)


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
