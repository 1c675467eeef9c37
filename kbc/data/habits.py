"""How a relation writes its values, where a text may write them otherwise: 松科 for 松, 2008-08-08 for 2008年8月8日."""

import re
from collections import Counter
from dataclasses import dataclass

from kbc.data.aliases import habitual_ending
from kbc.data.index import Index
from kbc.data.tokens import fold

FIRM = 0.8  # share of a relation's values that must end alike for a new one to get that ending
SAMPLED = 300  # values
_MONTHS = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
]
_DATE_FORMATS = (
    "{y}年{m}月{d}日", "{y}年{m:02}月{d:02}日", "{y}-{m:02}-{d:02}", "{y}-{m}-{d}", "{y}/{m:02}/{d:02}", "{y}/{m}/{d}",
    "{y}.{m:02}.{d:02}", "{y}.{m}.{d}", "{d} {month} {y}", "{month} {d}, {y}",
)  # fmt: skip
_YEAR, _DAY, _MONTH = r"(?P<y>\d{4})", r"(?P<d>\d\d?)", f"(?P<month>{'|'.join(_MONTHS).lower()})"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR} ?[年./-] ?(?P<m>\d\d?) ?[月./-] ?{_DAY} ?日?",
        f"{_DAY} {_MONTH},? {_YEAR}",
        f"{_MONTH} {_DAY},? {_YEAR}",
    )
]


@dataclass(frozen=True)
class Habit:
    ending: str = ""  # with the space before it, if it is a word
    date_format: str = ""

    @classmethod
    def of(cls, index: Index, relation: int) -> Habit:
        values = index.holders(index.inverse(relation))
        names = [index.facts.names[value] for value in values[:: 1 + len(values) // SAMPLED].tolist()]
        dates = [(name, date) for name in names if (date := _date_in(name))]
        formats = Counter(form for name, date in dates for form in _DATE_FORMATS if form.format(**date) == name)
        if formats and 2 * len(dates) >= len(names):
            return cls(date_format=formats.most_common(1)[0][0])
        if not (unit := habitual_ending(index, relation, FIRM)):
            return cls()
        written = (re.search(rf"\s?{re.escape(unit)}$", name, re.IGNORECASE) for name in names)
        return cls(ending=next((found[0] for found in written if found), ""))

    def other_forms(self, value: str) -> list[str]:
        """In which a text may give a stored value."""
        if self.date_format and (date := _date_in(value)):
            return [form.format(**date) for form in _DATE_FORMATS]
        return [value.removesuffix(self.ending)] if self.ending and value.endswith(self.ending) else []

    def applied(self, span: str) -> str:
        if self.date_format and (date := _date_in(span)):
            return self.date_format.format(**date)
        return span if fold(span).endswith(fold(self.ending)) else span + self.ending


def _date_in(text: str) -> dict[str, object] | None:
    """If the whole text is a date whose day and month cannot be mistaken for each other."""
    if not (found := next(filter(None, (pattern.fullmatch(fold(text)) for pattern in _DATES)), None)):
        return None
    parts = found.groupdict()
    month = int(parts["m"]) if "m" in parts else _MONTHS.index(parts["month"].title()) + 1
    return (
        {"y": parts["y"], "m": month, "d": int(parts["d"]), "month": _MONTHS[month - 1]} if 1 <= month <= 12 else None
    )
