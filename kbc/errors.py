"""The one exception that kbc raises for problems a user can fix."""

import difflib
from collections.abc import Sequence


class KbcError(Exception):
    """The message names the cause and the next step."""


def unknown_relation(name: str, known: Sequence[str]) -> KbcError:
    nearest = difflib.get_close_matches(name, known, n=5, cutoff=0.3)
    hint = f"Did you mean {', '.join(nearest)}?" if nearest else f"It has {some(known)}."
    return KbcError(f"The graph has no relation {name!r}. {hint} `kbc status` lists the relations.")


def newer_format(what: str, found: object, known: int) -> KbcError:
    return KbcError(
        f"{what} was written by a newer kbc, in format {found}; this one reads up to format {known}. "
        "Nothing was changed. Upgrade kbc."
    )


def some(items: Sequence[object]) -> str:
    """For a message."""
    return ", ".join(map(str, items[:10])) + (" ..." if len(items) > 10 else "")
