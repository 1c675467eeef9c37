"""Properties from rows of key, property and value, read as they would be from nodes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kbc.data.facts import Facts, Numbering
from kbc.data.properties import Property
from kbc.errors import KbcError
from kbc.graph import property_kinds as kinds
from kbc.graph.columns import relation_for
from kbc.graph.sensitive import is_secret_name
from kbc.records import Triple
from kbc.runtime.wording import some


def with_listed_properties(facts: Facts, rows: Iterable[Triple]) -> Facts:
    """In place of its own. Rows whose key fits no entity are left out."""
    by_name, unknown = defaultdict(list), set()
    for key, name, value in sorted(set(rows)):
        if key in facts.entity_ids:
            by_name[name].append((facts.entity_ids[key], value))
        else:
            unknown.add(key)
    if not by_name:
        raise KbcError(
            f"No key of the properties is an entity's: they have {some(sorted(unknown)) or 'none'}. "
            "Give rows of key, property and value."
        )
    columns, texts = [], defaultdict(str, zip(facts.keys, facts.texts, strict=False))
    for name, cells in sorted(by_name.items()):
        form = kinds.SECRET if is_secret_name(name) else kinds.form_of(name, [value for _, value in cells], True)
        if form == kinds.PLAIN:
            columns.append(_column(relation_for(name, facts.relation_ids), sorted(cells)))
        for entity, text in cells if form == kinds.TEXT else ():
            texts[facts.keys[entity]] = f"{texts[facts.keys[entity]]}\n{text}".lstrip()
    return replace(facts.with_texts(texts), properties=columns)


def _column(name: str, cells: list[tuple[int, str]]) -> Property:
    numbering = Numbering()
    entities, codes = np.array([(entity, numbering[value]) for entity, value in cells], np.int32).T
    kind, numbers = kinds.kind_of(name, list(numbering), np.bincount(codes))
    return Property(name, kind, entities, codes, list(numbering), len(set(entities)) < len(entities), numbers)
