"""The one exception that kbc raises for problems a user can fix, and the wording of advice."""

import difflib
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence


class KbcError(Exception):
    """The message names the cause and the next step."""


def nearest(text: str, known: Iterable[str], count: int, likeness: float) -> list[str]:
    """For a suggestion. Case does not count."""
    by_folded = {other.casefold(): other for other in known}
    return [by_folded[found] for found in difflib.get_close_matches(text.casefold(), by_folded, count, likeness)]


def unknown_relation(name: str, known: Sequence[str]) -> KbcError:
    close = nearest(name, known, 3, 0.3)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"It has {some(known)}."
    return KbcError(f"The graph has no relation {name!r}. {hint} `kbc status` lists the relations.")


def newer_format(what: str, found: object, known: int) -> KbcError:
    return KbcError(
        f"{what} was written by a newer kbc, in format {found}; this one reads up to format {known}. "
        "Nothing was changed. Upgrade kbc."
    )


def some(items: Sequence[object]) -> str:
    """For a message."""
    return ", ".join(map(str, items[:10])) + (" and more" if len(items) > 10 else "")


def quoted(*words: object) -> str:
    """For a suggested command. shlex would also quote every Chinese word."""
    if sys.platform == "win32":
        return subprocess.list2cmdline(map(str, words))
    return " ".join(word if re.fullmatch(r"[\w./:=-]+", word) else shlex.quote(word) for word in map(str, words))
