"""Records that are triples, or that hold a list of triples. Others describe entities."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from kbc.errors import KbcError
from kbc.loaders import advice, headers
from kbc.loaders.cells import clean
from kbc.loaders.entities import entity_reader
from kbc.loaders.exported import add_details, detail_columns
from kbc.loaders.headers import ENDS, NUMBER
from kbc.loaders.layouts import by_titles
from kbc.loaders.nested import SAMPLED, Adder, Record, as_table, is_objects, objects_among, text_of
from kbc.loaders.source import Part, Source

SHAPES = 10  # sets of keys that are tried
_TRIPLE_LIST = re.compile(r"(?i)triple|spo|relation|facts|^kg$|三元组")


def read_records(part: Part, records: Iterable[Record], source: Source, as_given: bool = False) -> Part:
    """The first records settle the shape, as a header does for a table. One that lacks it is skipped."""
    first = list(islice(rest := iter(records), SAMPLED))
    sample = [record for _, record in first]
    if triples := _triples_in(part, sample, source, as_given):
        part.how += f" of triples under {', '.join(triples.keys)}" + ", kept as they are" * as_given
        add = _with_entities(triples, objects_among(sample))
    else:
        add = _list_reader(part, objects_among(sample), source) or entity_reader(part, objects_among(sample), source)
    part.skipped += [number for number, record in chain(first, rest) if not add(number, record)]
    if len(part.skipped) > len(part.exact) + len(part.as_typed):
        keys = as_table(objects_among(sample))[0]
        raise KbcError(
            f"{part.place}, {part.unit} {part.skipped[0]}: expected head, relation and tail, or an entity's name with "
            "its attributes. Name the three keys, or the one that holds the name, with --columns."
            + f" The keys are {', '.join(map(str, keys[:10]))[:200]}."
            * bool(keys)
        )
    return part


@dataclass
class _Triples:
    part: Part
    source: Source
    keys: Sequence[str]  # of the head, relation and tail; or of the two ends
    order: Sequence[str]  # the keys of an array's items
    details: Sequence[str]
    as_given: bool

    def add(self, number: int, record: Any) -> bool:
        if not isinstance(record, dict):
            if not isinstance(record, list | tuple) or len(record) != len(self.order):
                return False
            record = dict(zip(self.order, record, strict=True))
        is_exact = self.as_given or record.get("exact") is True
        tidy, statements = (str, self.part.exact) if is_exact else (clean, self.part.as_typed)
        open_end, tails, before = self.source.open_end or "", record.get(self.keys[-1]), len(statements)
        head = tidy(text_of(record.get(self.keys[0]))) or open_end
        relation = self.source.relation or tidy(text_of(record.get(self.keys[1])))
        for item in tails if isinstance(tails, list | tuple) else (tails,):
            if head and relation and (tail := tidy(text_of(item)) or open_end):
                statements.append((number, head, relation, tail))
                if self.details:
                    add_details(self.part, record | {"head": head, "tail": tail}, self.details)
        return len(statements) > before


def _triples_in(
    part: Part, sample: list[Any], source: Source, as_given: bool = False, listed: bool = False
) -> _Triples | None:
    columns, objects = source.columns, objects_among(sample)
    order = columns if set(ENDS) <= set(columns) else ENDS
    if 2 * len(objects) < len(sample) and (order is columns or not columns):
        keys: Sequence[str] = ENDS
    elif columns:
        fits = len(columns) == (2 if source.relation else 3) and any(x.keys() >= set(columns) for x in objects)
        keys = columns if fits else ()
    else:
        keys = _recognised_keys(part, objects, source, listed)
    details = detail_columns([x for x in as_table(objects)[0] if x != "exact"]) if tuple(keys) == ENDS else []
    return _Triples(part, source, keys, order, details, as_given) if keys else None


def _recognised_keys(part: Part, objects: list[dict[str, Any]], source: Source, listed: bool) -> list[str]:
    for keys in list(dict.fromkeys(map(tuple, objects)))[:SHAPES]:
        titles, rows = as_table(record for record in objects if tuple(record) == keys)
        ends = headers.end_columns(titles)
        if source.relation and ends:
            return [titles[i] for i in ends]
        layout = by_titles(titles, rows, listed and bool(ends))
        # In an entity's own list of edges, no key holds the head.
        has_head = not listed or ends or any(headers.word_of(title) in headers.TRIPLE_HEADER[0] for title in titles)
        if has_head and layout and len(layout.columns) == 3 and headers.column(rows, layout.columns[1]):
            part.advice = layout.advice
            return [titles[i] for i in layout.columns]
    return []


def _with_entities(triples: _Triples, objects: list[dict[str, Any]]) -> Adder:
    """Entities may stand among triples. But a triple that lacks a key is no entity with the attribute "relation"."""

    def is_entity(record: Any) -> bool:
        return isinstance(record, dict) and record.keys().isdisjoint(triples.keys[1:])

    if triples.source.columns or not (entities := list(filter(is_entity, objects))):
        return triples.add
    triples.part.how += ", and"
    add_entity = entity_reader(triples.part, entities, triples.source)
    triples.part.advice, triples.part.subject = "", None
    return lambda number, record: (add_entity if is_entity(record) else triples.add)(number, record)


def _list_reader(part: Part, objects: list[dict[str, Any]], source: Source) -> Adder | None:
    """A record's other keys, such as a sentence and its number, only say where its triples come from."""
    lists = [(key, value) for record in objects for key, value in record.items() if isinstance(value, list) and value]
    for key in list(dict.fromkeys(key for key, _ in lists))[:SHAPES] if len(source.columns) != 1 else ():
        items = [item for own, value in lists if own == key for item in value[:SAMPLED]][:SAMPLED]
        are_arrays = _TRIPLE_LIST.search(key) and all(isinstance(item, list) and len(item) == 3 for item in items)
        if (are_arrays or is_objects(items)) and (triples := _triples_in(part, items, source, listed=True)):
            heads = (item[0] if are_arrays else item.get(triples.keys[0]) for item in items)
            if not source.columns and all(NUMBER.fullmatch(text_of(head)) for head in heads):
                raise KbcError(
                    f"{part.place}: the ends in {key} are numbers, which seem to be places in their record. "
                    f"Put the entities' names there. If they are ids, give {advice.columns_option(*triples.keys)}."
                )
            part.how += f" of records that list triples under {', '.join(triples.keys)}"
            # In {"page 1": [...], "page 2": [...]}, each list has a key of its own.
            return partial(_add_listed, triples, None if all(len(record) == 1 for record in objects) else key)
    return None


def _add_listed(triples: _Triples, key: str | None, number: int, record: Any) -> bool:
    items = record.get(key or next(iter(record), "")) if isinstance(record, dict) else None
    return isinstance(items, list) and sum(triples.add(number, item) for item in items) == len(items)
