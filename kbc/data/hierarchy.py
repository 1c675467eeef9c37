"""An induced ontology as the user sees it: what `induce` writes, and `concepts` and `export` read."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from kbc.errors import KbcError
from kbc.runtime.wording import nearest

if TYPE_CHECKING:
    import networkx

ROW_COLUMNS = ("head", "relation", "tail", "weight", "head_kind", "role", "range")


@dataclass(frozen=True)
class Attribute:
    name: str
    patterns: list[str]
    weight: float
    role: str | None = None  # of a pairwise attribute: "subject" (X) or "object" (Y)
    range: str | None = None  # of a pairwise attribute: the key of the other side's concept
    inherited_from: str | None = None  # a concept's key


@dataclass(frozen=True)
class Concept:
    key: str
    name: str
    size: int  # members, with those of its descendants
    parents: dict[str, float] = field(default_factory=dict)  # key -> weight
    members: dict[str, float] = field(default_factory=dict)  # key -> weight, strongest first
    attributes: list[Attribute] = field(default_factory=list)


@dataclass(frozen=True)
class Hierarchy:
    concepts: list[Concept]  # largest first
    names: dict[str, str]  # of the members whose name is not their key

    @cached_property
    def by_key(self) -> dict[str, Concept]:
        return {concept.key: concept for concept in self.concepts}

    @cached_property
    def children(self) -> dict[str | None, list[Concept]]:
        """Largest first. The roots are under None."""
        children: dict[str | None, list[Concept]] = {key: [] for key in (None, *self.by_key)}
        for concept in self.concepts:
            for parent in concept.parents or [None]:
                children[parent].append(concept)
        return children

    def ancestors(self, key: str) -> list[str]:
        """Nearest first."""
        found = [key]
        for below in found:
            found += [parent for parent in self.by_key[below].parents if parent not in found]
        return found[1:]

    def find(self, name: str) -> Concept:
        """By key; or else the largest of that name."""
        concept = self.by_key.get(name) or next((concept for concept in self.concepts if concept.name == name), None)
        if concept is None:
            close = nearest(name, (concept.name for concept in self.concepts), 0.4)
            advice = f"Did you mean {close}?" if close else "`kbc concepts` lists them."
            raise KbcError(f"There is no concept {name!r}. {advice}")
        return concept

    def whole(self, name: str) -> Concept:
        """One concept, with its descendants' members and the attributes that it inherits."""
        concept = self.find(name)
        below, members = [concept.key], Counter[str]()
        for key in below:
            below += [child.key for child in self.children[key] if child.key not in below]
            members |= self.by_key[key].members  # type: ignore[arg-type]
        inherited = [
            replace(attribute, inherited_from=key)
            for key in self.ancestors(concept.key)
            for attribute in self.by_key[key].attributes
        ]
        return replace(concept, members=dict(members.most_common()), attributes=concept.attributes + inherited)

    def rows(self) -> list[dict[str, object]]:
        """One for each edge, under ROW_COLUMNS."""
        rows: list[tuple[object, ...]] = []
        for c in self.concepts:
            rows += [(c.key, "IS_A", parent, weight, "concept", None, None) for parent, weight in c.parents.items()]
            rows += [(c.key, "HAS_ATTRIBUTE", a.name, a.weight, "concept", a.role, a.range) for a in c.attributes]
            rows += [(member, "IS_A", c.key, weight, "entity", None, None) for member, weight in c.members.items()]
        return [dict(zip(ROW_COLUMNS, row, strict=True)) for row in rows]

    def to_networkx(self) -> networkx.DiGraph[str]:
        """A DAG from each concept's key to its parents'."""
        import networkx

        graph: networkx.DiGraph[str] = networkx.DiGraph()
        for concept in self.concepts:
            graph.add_node(concept.key, name=concept.name, members=concept.members, attributes=concept.attributes)
            graph.add_weighted_edges_from((concept.key, parent, weight) for parent, weight in concept.parents.items())
        return graph
