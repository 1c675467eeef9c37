"""What kind of thing a property holds, judged by its name and its values."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median
from typing import Any

import numpy as np

from kbc.data.facts import Array
from kbc.data.prose import DESCRIBING, DISTINCT, LONG_PROSE, SHORT_PROSE
from kbc.data.values import is_informative
from kbc.graph.sensitive import are_secret_values, words_of

TEXT, VECTOR, SECRET, IGNORED, PLAIN = "text", "vector", "secret", "ignored", "plain"
MOST = 0.9  # share of a property's values that settles its kind
FEW_NUMBERS = 12  # whole numbers within so narrow a range are flags, codes or grades
SHORTEST_VECTOR = 8
_IDENTIFYING = frozenset(
    "id ids uid uuid guid key url uri email mail phone telephone mobile fax isbn sku 编号 电话 邮箱 网址".split()  # noqa: SIM905
)
NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_DATE = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[T ](\d\d?):(\d\d)(?::(\d\d))?.*)?", re.ASCII)
_SPACED = re.compile(r"[\s\u3040-\u9fff]")  # words, as an address or a code has none
_EPOCH, _DAY = datetime(1970, 1, 1), timedelta(days=1)


def as_text(value: object) -> str:
    return ("true" if value else "false") if isinstance(value, bool) else str(value)


def items_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def form_of(name: str, sample: Sequence[Any], may_be_prose: bool) -> str:
    """SECRET, VECTOR or TEXT; or PLAIN, whose kind only all its values can tell."""
    texts = [item for value in sample for item in items_of(value) if isinstance(item, str) and item]
    if are_secret_values(texts):
        return SECRET
    if dimension_of(sample):
        return VECTOR
    return TEXT if may_be_prose and 2 * len(texts) > len(sample) and _is_prose(name, texts) else PLAIN


def dimension_of(sample: Sequence[Any]) -> int:
    """Of the vectors that most of the sample consists of, or 0."""
    sizes = Counter(len(v) for v in sample if isinstance(v, list) and v and isinstance(v[0], float))
    ((size, count),) = sizes.most_common(1) or [(0, 0)]
    return size if size >= SHORTEST_VECTOR and 2 * count > len(sample) else 0


def kind_of(name: str, values: Sequence[str], counts: Array) -> tuple[str, Array]:
    """For distinct values and how often each occurs: the kind, and each value's number or day."""
    numbers = np.array([float(value) if NUMBER.fullmatch(value) else math.nan for value in values])
    numbers[np.isinf(numbers)] = math.nan
    others = np.flatnonzero(np.isnan(numbers))
    days = np.full(len(values), math.nan)
    days[others] = [_day(values[i]) for i in others.tolist()]
    # A placeholder such as n/a says nothing about the kind. Only one that repeats could tip it.
    repeated = others[counts[others] > 1].tolist()
    blank = [i for i in repeated if not is_informative(values[i])]
    rows = counts.sum() - counts[blank].sum()
    if is_identifying(name):
        return "identifier", numbers
    if rows and counts[~np.isnan(days)].sum() >= MOST * rows:
        return "date", days
    if rows and counts[~np.isnan(numbers)].sum() >= MOST * rows and not _is_code(name):
        narrow = np.nanmax(numbers) < np.nanmin(numbers) + FEW_NUMBERS and not np.nansum(numbers % 1)
        return "category" if narrow and 5 * len(values) <= rows else "number", numbers
    return "identifier" if len(values) - len(blank) > MOST * rows else "category", numbers


def moment_of(text: str) -> datetime | None:
    """Of a date that begins with its year, by its own clock."""
    if not (match := _DATE.fullmatch(text)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups("0"))
    try:
        return datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None


def is_identifying(name: str) -> bool:
    return not _IDENTIFYING.isdisjoint(words_of(name)[-1:])


def _is_code(name: str) -> bool:
    """A postal code is written in digits, but is no quantity."""
    return words_of(name)[-1:] in (["code"], ["zip"], ["postcode"], ["zipcode"], ["邮编"])


def _is_prose(name: str, texts: list[str]) -> bool:
    describes = name.casefold().endswith(tuple(DESCRIBING))
    length = median(map(len, texts))
    if 2 * sum(bool(_SPACED.search(text)) for text in texts) <= len(texts) or is_identifying(name):
        return False
    varied = len(set(texts)) >= DISTINCT * len(texts)
    return (describes and length >= LONG_PROSE) or (varied and length >= (SHORT_PROSE if describes else LONG_PROSE))


def _day(text: str) -> float:
    return (moment - _EPOCH) / _DAY if (moment := moment_of(text)) else math.nan
