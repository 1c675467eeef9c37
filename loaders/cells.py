"""Cleaning the text of one cell, and protecting it from being cleaned."""

import hashlib
import re
import unicodedata
from functools import lru_cache

from kbc.loaders.lists import items_of

LONGEST_KEY = 1000  # characters; an index entry holds about 8 kB
_INVISIBLE = "\ufeff\u200b"
_FORMULA = re.compile(r"[=+\-@](?![\d.]*$)")
_LINK_TAG = re.compile(r"<a(?:\s[^<>]{0,2000})?>|</a>", re.IGNORECASE)
# What a spreadsheet takes for a number, a date or a truth value, and saves in another spelling.
_CONVERTED = re.compile(
    r"(?=\D*\d)(?:[-+\d.,/:%() ]+(?:[eE][-+]?\d+)?|(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*-?\d+))"
    r"|[tT]rue|[fF]alse"
)
_PLAIN_NUMBER = re.compile(r"(?=.{1,11}$)-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?")
_ESCAPE = re.compile(r"\\u\{([0-9a-f]{1,5}|10[0-9a-f]{4})\}")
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


def key_for(text: str) -> str:
    """A text too long to be indexed is kept as the name, under a shorter key."""
    if len(text) <= LONGEST_KEY:
        return text
    return f"{text[:60]}…{hashlib.sha256(text.encode()).hexdigest()[:32]}"


def is_changed_by_import(text: str, is_relation: bool = False) -> bool:
    return clean(text) != text or _is_rewritten(text, is_relation)


@lru_cache(100_000)
def protected(text: str, is_relation: bool = False) -> str:
    r"""A cell that neither a spreadsheet nor `import` changes.

    =1+1 becomes '=1+1, 007 becomes '{007}, and a no-break space becomes '{\u{a0}}.
    """
    if _needs_quotes(text):
        composed = unicodedata.is_normalized("NFC", text)
        kept = {c for c in text if c.isprintable() and c != "\\" and (composed or c.isascii())}
        return "'{" + "".join(c if c in kept else f"\\u{{{ord(c):x}}}" for c in text) + "}"
    return _marked(text, is_relation)


def unprotected(cell: str, is_relation: bool = False) -> str:
    """Other apostrophes are text, as in '07 and '007'."""
    if not cell.startswith("'"):
        return cell
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell[2:-1])
    if _needs_quotes(text) and protected(text) == cell:
        return text
    return cell[1:] if _marked(cell[1:], is_relation) == cell else cell


def _is_rewritten(text: str, is_relation: bool) -> bool:
    return clean_relation(text) != text if is_relation else without_links(text) != text or bool(items_of(text))


def _marked(text: str, is_relation: bool) -> str:
    bare = text.lstrip("'")
    return f"'{text}" if _is_rewritten(bare, is_relation) or _FORMULA.match(bare) else text


def _needs_quotes(text: str) -> bool:
    bare = text.lstrip("'{").rstrip("}")
    converted = _CONVERTED.fullmatch(bare) and not _PLAIN_NUMBER.fullmatch(bare)
    return bool(converted or clean(bare) != bare or "\t" in bare or "\r" in bare or _ESCAPE.search(bare))
