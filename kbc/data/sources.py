"""A model sees only facts. This says what its relations and entities stand for in the user's graph."""

from dataclasses import dataclass

NODE, VALUE, RANGE = range(3)  # sorts of entity
# How the keys of the last two begin. U+FFFF is no character, so no node's key has it.
VALUE_KEY, RANGE_KEY = "\uffff=", "\uffff~"
HIDDEN = "…"  # in a reason, in place of an identifier


@dataclass(frozen=True)
class Source:
    """Of one relation. The form is one of:

    - "edge", or "turned" for an edge that is read from its tail
    - "category", "number", "date" or "identifier", for a property's exact values
    - "range", for the range in which a property's value lies
    - "alias", for a node's name or a value's other spelling
    """

    name: str  # of the edge type or property
    form: str = "edge"

    @property
    def answers(self) -> int:
        """Their sort."""
        return {"edge": NODE, "turned": NODE, "range": RANGE}.get(self.form, VALUE)

    @property
    def is_property(self) -> bool:
        return self.answers != NODE

    @property
    def is_target(self) -> bool:
        """The others are evidence only."""
        return self.form not in ("range", "alias")

    @property
    def is_estimated(self) -> bool:
        """The other targets are only copied or quoted."""
        return self.form in ("edge", "turned", "category")


def unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "'"
    return name
