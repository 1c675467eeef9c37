"""Cleaning the text of one cell, and protecting it from being cleaned."""

import re
import unicodedata
from functools import lru_cache

from kbc.loaders.lists import items_of

_INVISIBLE = "\ufeff\u200b"
_FORMULA = re.compile(r"[=+\-@](?![\d.]*$)")
_LINK_TAG = re.compile(r"<a(?:\s[^<>]{0,2000})?>|</a>", re.IGNORECASE)
_PADDING = re.compile(r"(?<=[\u3400-\u9fff])\s+(?=[\u3400-\u9fff])")


@lru_cache(100_000)
def clean(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell.strip().strip(_INVISIBLE).strip())
    return cell.replace("\r\n", "\n").replace("\xa0", " ")


def without_links(cell: str) -> str:
    return _LINK_TAG.sub("", cell).strip() or cell if "</" in cell else cell


@lru_cache(100_000)
def clean_relation(cell: str) -> str:
    """Infoboxes pad their labels to one width, and end them in a colon."""
    return _PADDING.sub("", without_links(cell)).rstrip(":： \u3000") or cell


def protected(text: str, is_relation: bool = False) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text, and `import` from cleaning or splitting it."""
    bare = text.lstrip("'")
    changes = clean_relation(bare) != bare if is_relation else without_links(bare) != bare or items_of(bare)
    return f"'{text}" if changes or _FORMULA.match(bare) else text


def unprotected(cell: str, is_relation: bool = False) -> str:
    return cell[1:] if cell.startswith("'") and protected(cell[1:], is_relation) == cell else cell
