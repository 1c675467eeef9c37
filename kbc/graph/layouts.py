"""What to adopt of a graph: which labels are things and which are chunks of text, and the things' keys and names."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from statistics import median

from kbc.cypher import layouts as cypher
from kbc.cypher.facts import RELATION_TYPES
from kbc.graph.connection import Run
from kbc.graph.sensitive import are_secret_values, is_secret_name, words_of
from kbc.records import Label

EXTRACTED = "__Entity__"  # LangChain's and neo4j-graphrag's label for all that a language model extracted
WITHOUT_KEYS = "__KGBuilder__"  # neo4j-graphrag repeats a name whenever it reads it again
MENTIONS = frozenset({"MENTIONS", "MENTIONED_IN", "HAS_ENTITY", "FROM_CHUNK"})
LONGEST_NAME = 200  # characters of the median value
DISTINCT_NAMES = 0.7  # different values for each node, below which a title is a job's
_SOURCE = re.compile(r"_*(?:\w*chunk|(?:source|parent)?_?document|passage|paragraph|text_?unit)_*", re.IGNORECASE)
_TOOLS_OWN = re.compile(r"_\w+_|_Neodash\w*|_GraphConfig|_NsPrefDef|__Neo4jMigration\w*")
# Patterns for a property's words, best first. ~ stands for the label's.
_KEYS = ("~ (uu)?id", "id", "uu?id|guid|key|ur[il]|编号|sku|isbn", "(~ )?(code|key|number|no)", ".* (uu)?id")
_NAMES = (
    "name|名称|名字|姓名",
    "(~|full|display) ?name",
    "(~ )?title|标题",
    "(pref )?label",
    "(company|business|organi[sz]ation|brand|common|official|legal|short|user|screen|nick) ?name",
    "~ (description|label)|subject|headline",
    "(?!(first|last|middle|given|family) ).* name|.+名称?",
)
_FIRST, _LAST = "(first|given) ?name|forename", "(last|family) ?name|surname"

type _Sample = list[dict[str, str | int | None]]


class Layout:
    """Of the user's nodes, within one transaction."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._samples: dict[str, _Sample] = {}

    @cached_property
    def _label_sets(self) -> list[tuple[set[str], int]]:
        return [(set(labels), count) for labels, count in self._run(cypher.LABEL_SETS)]

    @cached_property
    def sizes(self) -> Counter[str]:
        sizes = Counter[str]()
        for labels, count in self._label_sets:
            sizes.update(dict.fromkeys(labels, count))
        return sizes

    @cached_property
    def sources(self) -> list[str]:
        """The labels of chunks and documents. An extracted entity may have such a label too, and stays an entity."""
        if EXTRACTED not in self.sizes and MENTIONS.isdisjoint(name for (name,) in self._run(RELATION_TYPES)):
            return []
        others = {label for labels, _ in self._label_sets if EXTRACTED not in labels for label in labels}
        named = sorted(filter(_SOURCE.fullmatch, others))
        return named if any("text" in self.properties(label) for label in named) else []

    def suggested(self, adopted: Collection[str]) -> list[Label]:
        """The fewest labels that take in the other things: the commonest first, and those with a key before others."""
        things = [labels for labels, _ in self._label_sets if self._is_thing(labels)]
        usable = set().union(*things).difference(*(labels for labels, _ in self._label_sets if labels not in things))
        left, chosen = [labels for labels in things if labels.isdisjoint(adopted)], []
        for needs_key in (True, False):
            for name in sorted(usable, key=lambda name: (name != EXTRACTED, -self.sizes[name], name)):
                if any(name in labels for labels in left):
                    label = self.label(self._most_telling(name, usable))
                    if label.key or name == EXTRACTED or not needs_key:
                        chosen.append(label)
                        left = [labels for labels in left if name not in labels]
        return chosen

    def label(self, label: str, key: str | None = None) -> Label:
        """With the likeliest name, and the likeliest key unless one is given."""
        name, last_name = self._name(label)
        if not (key or any({label, WITHOUT_KEYS} <= labels for labels, _ in self._label_sets)):
            candidates = [*self._fitting(label, _KEYS), *[name or ""] * bool(name and not last_name)]
            key = next((found for found in candidates if self._is_unique(label, found)), None)
        return Label(label, key, name or key or next(iter(self._fitting(label, _KEYS[:2])), None), last_name)

    def properties(self, label: str) -> list[str]:
        return sorted({name for node in self.sample(label) for name in node})

    def sample(self, label: str) -> _Sample:
        if label not in self._samples:
            self._samples[label] = [dict(pairs) for (pairs,) in self._run(cypher.sample(label))]
        return self._samples[label]

    def _most_telling(self, label: str, usable: Collection[str]) -> str:
        """Of the labels that the same nodes have, one that their properties speak of, as customerID does."""
        shared = set.intersection(*(labels for labels, _ in self._label_sets if label in labels))
        twins = sorted(other for other in shared.intersection(usable) if self.sizes[other] == self.sizes[label])
        starts = {word for name in self.properties(label) for word in words_of(name)[:1]}
        return label if label == EXTRACTED else next((twin for twin in twins if twin.lower() in starts), label)

    def _is_thing(self, labels: set[str]) -> bool:
        others = labels - {WITHOUT_KEYS}
        return EXTRACTED in labels or (others.isdisjoint(self.sources) and not any(map(_TOOLS_OWN.fullmatch, others)))

    def _fitting(self, label: str, patterns: Collection[str]) -> list[str]:
        """The properties whose names fit, best first."""
        own = re.escape(" ".join(words_of(label))).replace(r"\ ", " ?")
        words = {name: " ".join(words_of(name)) for name in self.properties(label)}
        fitting = (
            name
            for p in patterns
            for name in words
            if re.fullmatch(p.replace("~ ", "~ ?").replace("~", own), words[name])
        )
        return [name for name in dict.fromkeys(fitting) if not self._is_secret(label, name)]

    def _is_secret(self, label: str, name: str) -> bool:
        """Keys and names are shown everywhere. An id may look random, unless it is a session's or a token's."""
        is_id = re.search(r"\b(?:u?u|gu)?id$", " ".join(words_of(name))) and not is_secret_name(f"{label} {name}")
        return is_secret_name(name) or (not is_id and are_secret_values(self._texts(label, name)))

    def _texts(self, label: str, name: str) -> list[str]:
        return [str(node[name]) for node in self.sample(label) if node.get(name) is not None]

    def _is_unique(self, label: str, name: str) -> bool:
        nodes = self.sample(label)
        in_sample = len({node.get(name) for node in nodes} - {None}) == len(nodes)
        return in_sample and self._run(cypher.is_unique(label), name=name)[0][0]

    def _name(self, label: str) -> tuple[str | None, str | None]:
        """A property, or those of a first and a last name."""
        surely = [name for name in self._fitting(label, _NAMES[:2]) if self._could_name(label, name, 0)]
        first, last = self._fitting(label, [_FIRST]), self._fitting(label, [_LAST])
        if first and last and not surely:
            return first[0], last[0]
        likely = [name for name in self._fitting(label, _NAMES) if self._could_name(label, name, DISTINCT_NAMES)]
        return next(iter(surely + likely), None), None

    def _could_name(self, label: str, name: str, distinct: float) -> bool:
        if not (texts := self._texts(label, name)):
            return False
        return len(set(texts)) >= distinct * len(self.sample(label)) and median(map(len, texts)) <= LONGEST_NAME
