"""Whether an element is still as kbc wrote it. One that someone has added to or renamed is theirs, and is kept.

`kbc_name` is the name that kbc last gave a node, where that is not its key. `kbc_layout` lists the properties that
kbc gave an edge because the graph's other edges have them.
"""

_OF_PROPOSALS = "['relation', 'confidence', 'threshold', 'reason', 'model', 'single_valued', 'kind', 'quote']"


def unedited_edge(edge: str) -> str:
    return f"""all(k IN keys({edge}) WHERE k STARTS WITH 'kbc_' OR k IN coalesce({edge}.kbc_layout, []) + CASE
        WHEN {edge}.kbc_kind IS NULL THEN []
        WHEN {edge}.kbc_kind IN ['is_a', 'has_attribute'] THEN ['weight', 'role', 'range']
        WHEN {edge}.kbc_kind IN ['accepted', 'property'] THEN {_OF_PROPOSALS} + 'accepted'
        ELSE {_OF_PROPOSALS} END)"""


def unedited_node(node: str, names_recorded: str, also: str = "[]") -> str:
    """Unless the condition `names_recorded` holds, a name with no `kbc_name` beside it is taken to be kbc's.

    `also` lists further properties that are kbc's.
    """
    return f"""size(labels({node})) = 1
    AND {node}.name = coalesce({node}.kbc_name, CASE WHEN {names_recorded} THEN {node}.key ELSE {node}.name END)
    AND all(k IN keys({node}) WHERE k STARTS WITH 'kbc_' OR k IN {also} + CASE {node}.kbc_kind
        WHEN 'concept' THEN ['key', 'name', 'size'] WHEN 'attribute' THEN ['name', 'patterns']
        WHEN 'value' THEN ['name', 'value'] ELSE ['key', 'name'] END)"""
