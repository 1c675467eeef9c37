"""For messages and advice."""

import difflib
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable, Sequence


def some(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:10])) + (" and more" if len(items) > 10 else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else re.sub('y$', 'ie', noun) + 's'}"


def nearest(text: str, known: Iterable[str], likeness: float) -> str:
    """To suggest in its place; empty if none is close. Case does not count."""
    by_folded = {other.casefold(): other for other in known}
    return " or ".join(by_folded[close] for close in difflib.get_close_matches(text.casefold(), by_folded, 3, likeness))


def quoted(*words: object) -> str:
    """For a shell. shlex would also quote every Chinese word."""
    if sys.platform == "win32":
        return subprocess.list2cmdline(map(str, words))
    return " ".join(word if re.fullmatch(r"[\w./:=-]+", word) else shlex.quote(word) for word in map(str, words))
