"""The one exception that kbc raises for problems a user can fix."""

from collections.abc import Sequence

from kbc.runtime.wording import nearest, some


class KbcError(Exception):
    """The message names the cause and the next step."""


def unknown_relation(name: str, known: Sequence[str]) -> KbcError:
    close = nearest(name, known, 0.3)
    hint = f"Did you mean {close}?" if close else f"It has {some(known) or 'none yet'}."
    return KbcError(f"The graph has no relation {name!r}. {hint} `kbc status` lists the relations and properties.")


def newer_format(what: str, found: object, known: int) -> KbcError:
    return KbcError(
        f"{what} was written by a newer kbc, in format {found}; this one reads up to format {known}. "
        "Nothing was changed. Upgrade kbc."
    )
