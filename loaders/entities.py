"""Records that describe entities: objects that have their own name, or whose keys are the names."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from kbc.errors import KbcError
from kbc.loaders import advice, headers
from kbc.loaders.cells import clean
from kbc.loaders.layouts import refuse_unclear_edges
from kbc.loaders.nested import Adder, as_table, is_objects, labelled, leaves, text_of
from kbc.loaders.source import Part, Source
from kbc.loaders.wide import Ids, ParallelLists, add_infobox, ids_of, parallel_lists

_LEVELS = "If the outer keys are the entities, give --columns head; if the keys one level in are, --columns _,head."


def entity_reader(part: Part, sample: list[dict[str, Any]], source: Source) -> Adder:
    columns = list(source.columns)
    if source.relation:
        raise KbcError(f"{part.place}: name the two keys that {source.relation} joins, with --columns.")
    part.how += " of entities with attributes"
    are_keyed = sample and all(_is_attributes(value) for record in sample for value in record.values())
    if are_keyed and columns in ([], [*"_" * (len(columns) - 1), "head"]):
        part.subject, part.advice = "", "" if columns else _LEVELS
        return partial(_add_keyed, part, len(columns) - 1)
    titles, rows = as_table(sample)
    if columns:
        subject = titles.index(columns[0]) if len(columns) == 1 and columns[0] in titles else None
    else:
        refuse_unclear_edges(part.place, "a list of records", titles, rows, source)
        subject = headers.subject_column(titles)
    if subject is None:
        return lambda *_: False
    part.subject, part.advice = titles[subject], "" if columns else f"{advice.columns_option(titles[subject])}."
    part.how += f", by their {part.subject}"
    joined = [
        ["|".join(items) if isinstance(items := _items(record.get(x)), list) else items for x in titles]
        for record in sample
    ]
    return _Named(part, titles, subject, ids_of(titles, subject, rows), parallel_lists(titles, joined)).add


@dataclass
class _Named:
    part: Part
    titles: list[str]
    subject: int
    ids: Ids | None
    lists: ParallelLists | None

    def add(self, number: int, record: Any) -> bool:
        about, titles = dict(record) if isinstance(record, dict) else {}, self.titles
        if not (key := clean(text_of(about.pop(titles[self.subject], None)))):
            return False
        if self.ids:
            self.ids.add(self.part, key, clean(text_of(about.get(titles[self.ids.name]))) if self.ids.name >= 0 else "")
        if lists := self.lists:
            labels, values = (_items(about.pop(titles[i], None)) for i in (lists.labels, lists.values))
            add_infobox(self.part, number, key, lists.pairs(labels, values))
        _add_attributes(self.part, number, key, about)
        return True


def _add_keyed(part: Part, levels: int, number: int, record: Any) -> bool:
    """`levels` of keys come before the entities'."""
    if not isinstance(record, dict):
        return False
    if levels > 0:
        return sum(_add_keyed(part, levels - 1, number, inner) for inner in record.values()) == len(record)
    if not all(clean(name) and _is_attributes(about) for name, about in record.items()):
        return False
    for name, about in record.items():
        if part.advice and _is_table(about, part.place):
            raise KbcError(
                f"{part.place}: {name} is a list of records beside others. Save each list in a file of its own. "
                f"If {name} is an entity and they are its attributes, give --columns head."
            )
        _add_attributes(part, number, clean(name), about)
    return True


def _add_attributes(part: Part, number: int, key: str, about: Any) -> None:
    found = ((clean(title), clean(text)) for title, text in leaves(about, part.place))
    part.as_typed += [(number, key, title, text) for title, text in found if title and text]


def _items(value: Any) -> str | list[str]:
    return [clean(text_of(item)) for item in value] if isinstance(value, list) else clean(text_of(value))


def _is_attributes(value: Any) -> bool:
    return isinstance(value, dict) or (
        isinstance(value, list) and all(isinstance(x, dict) or labelled(x) for x in value)
    )


def _is_table(value: Any, place: str) -> bool:
    """Objects with the same keys, which are not each an attribute with its value."""
    alike = is_objects(value) and len(value) > 1 and len(value[0].keys() & value[1].keys()) > 1
    return alike and any(path.partition(".")[0] in value[0] for path, _ in leaves(value[:2], place))
