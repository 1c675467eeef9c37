"""Finding the nodes that kbc works on: those of the adopted labels, and its own entities.

Statements pass nodes to each other by id(), which is valid within one transaction. elementId() is no more stable,
and costs ten times as much to send.
"""

from collections.abc import Sequence

from kbc.cypher.quoting import identifier, literal
from kbc.records import Label

ENTITY = Label("Entity", "key", "name")

# Conditions for `find`. The second uses an index, where the user has one.
ALL, WITH_KEYS, WITH_IDS, WITH_NAMES = "true", "{key} IN $values", "id(n) IN $ids", "{name} IN $names"

ADOPTIONS = "MATCH (r:KbcRun {command: 'adopt', state: 'done'}) RETURN r.settings ORDER BY r.started"

ENTITY_IDS = "MATCH (e:Entity) WHERE e.key IN $keys RETURN collect(e.key), collect(id(e))"

CREATE = """
UNWIND range(0, size($keys) - 1) AS i WITH $keys[i] AS key, $names[i] AS name
CREATE (:Entity {key: key, name: name, kbc_run: $run, kbc_name: CASE WHEN name <> key THEN name END})
"""


def matching(label: Label, earlier: Sequence[Label]) -> str:
    """The nodes that take their key from this label."""
    tests = [f"NOT n:{identifier(other.label)}" for other in earlier]
    # STARTS WITH '' holds for strings only: an Entity without a text key is not one of kbc's.
    tests.append("n.key STARTS WITH ''" if label is ENTITY else "n.kbc_kind IS NULL")
    return f"MATCH (n:{identifier(label.label)}) WHERE {' AND '.join(tests)}"


def name_of(label: Label, node: str = "n") -> str:
    if label.name and label.last_name:
        parts = (f"coalesce(toStringOrNull({node}.{identifier(part)}), '')" for part in (label.name, label.last_name))
        return f"trim({" + ' ' + ".join(parts)})"
    return f"{node}.{identifier(label.name)}" if label.name else "null"


def stem_of(label: Label, node: str = "n") -> str:
    """What stands before the # in the key of a node that has no key property."""
    return f"left(coalesce(toStringOrNull({name_of(label, node)}), {literal(label.label)}), 200)"


def key_of(label: Label, node: str = "n") -> str:
    """Neo4j gives a deleted node's id to another, so the name is part of a key that rests on the id."""
    return f"{node}.{identifier(label.key)}" if label.key else f"({stem_of(label, node)} + '#' + toString(id({node})))"


def find(label: Label, earlier: Sequence[Label], condition: str) -> str:
    """For each set of labels: ids, keys and names. False stands for a missing key, or a name that adds nothing.

    True stands for a name too long to be collected in the server's memory, which `long_names` streams.
    """
    test = condition.format(key=key_of(label), name=name_of(label))
    if condition == WITH_KEYS and label.name and not label.key:
        test = f"{stem_of(label)} IN $values"  # with its namesakes
    return f"""
    {matching(label, earlier)} AND {test}
    WITH n, {key_of(label)} AS key, toStringOrNull({name_of(label)}) AS name
    RETURN labels(n), collect(id(n)), collect(coalesce(key, false)),
        collect(CASE WHEN name <> key THEN CASE WHEN size(name) > 1000 THEN true ELSE name END ELSE false END)
    """


def long_names(label: Label) -> str:
    return f"MATCH (n) WHERE id(n) IN $ids RETURN id(n), {name_of(label)}"


PROPERTIES = "MATCH (n) WHERE id(n) IN $ids RETURN properties(n)"
