"""Nodes and edges to facts, by one rule for every format: the id is the key, and labels and properties are facts."""

import re
from collections.abc import Iterable, Mapping, Sequence

from kbc.loaders.headers import name_titles, word_of
from kbc.loaders.source import Part

LABEL_RELATION = "type"
_REFERENCE = re.compile(r"parent|^pid$|reportsto|manager|父|上级")


def add_node(part: Part, line: int, key: str, labels: Iterable[str], properties: Mapping[str, Sequence[str]]) -> None:
    part.nodes.add(key)
    title = next((title for title in name_titles(tuple(properties)) if len(properties[title]) == 1), None)
    if title and properties[title][0] != key:
        part.names.setdefault(key, properties[title][0])
    part.exact += [(line, key, LABEL_RELATION, label) for label in labels if label]
    facts = ((name, x) for name, values in properties.items() if name and name != title for x in values if x)
    part.exact += [(line, key, name, value) for name, value in facts]


def add_edge(part: Part, line: int, head: str, relation: str, tail: str) -> None:
    if head and relation and tail:
        part.exact.append((line, head, relation, tail))
        part.ends.update((head, tail))
        part.edge_types.add(relation)
    else:
        part.skipped.append(line)


def means_a_node(relation: str, id_title: str) -> bool:
    """Whether a property's number is an id under that title, as a parent's is and an age is not."""
    word, title = word_of(relation), word_of(id_title)
    return bool(_REFERENCE.search(word)) or (len(title) > len("id") and title in word)
