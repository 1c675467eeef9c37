"""Properties that kbc proposes and sets.

A proposal holds the property's name in `kbc_property`, and its typed value in `kbc_set`. Accepting turns it into a
KBC_SET edge to the run's record, which tells undo and the models which values are kbc's. The node gets no marker.
"""

from kbc.cypher.quoting import identifier

SET_EDGE = "KBC_SET {kbc_kind: 'property'}"


def _is_kbcs_list(value: str, name: str) -> str:
    """Whether each item of h's `value` for the property `name` was accepted."""
    accepted = f"[(h)-[a:{SET_EDGE}]->() WHERE a.kbc_property = {name} | a.kbc_set]"
    return f"({value} = [] + {value} AND {value} <> [] AND all(item IN [] + {value} WHERE [item] IN {accepted}))"


def is_open(proposal: str) -> str:
    """h lacks the property; or it is a list of accepted items, which lacks this one."""
    name = f"{proposal}.kbc_property"
    return f"""CASE WHEN h[{name}] IS NULL THEN true WHEN {proposal}.single_valued THEN false ELSE coalesce(
        {_is_kbcs_list(f"h[{name}]", name)} AND none(item IN [] + {proposal}.kbc_set WHERE item IN [] + h[{name}]),
    false) END"""


def fill(name: str) -> str:
    """Follows `WITH h, values`. Reading the old value inside SET locks the node first."""
    own = f"h.{identifier(name)}"
    return f"""
    SET {own} = CASE WHEN values[0] IS :: LIST<ANY> THEN coalesce({own}, []) + [value IN values | value[0]]
        ELSE coalesce({own}, values[0]) END
    """


# Those that the node still has.
ACCEPTED = f"""
MATCH (h)-[f:{SET_EDGE}]->() WHERE all(item IN [] + f.kbc_set WHERE item IN [] + h[f.kbc_property])
RETURN f.kbc_property, f.accepted, collect(id(h))
"""

NAMES_SET = f"MATCH ()-[f:{SET_EDGE}]->() WHERE id(f) IN $ids RETURN DISTINCT f.kbc_property"


def empty(name: str) -> str:
    """Takes back what the edges with $ids set, unless someone has changed the property."""
    own = f"h.{identifier(name)}"
    return f"""
    MATCH (h)-[f:{SET_EDGE}]->() WHERE id(f) IN $ids AND f.kbc_run = $run AND f.kbc_property = $name
    WITH h, collect(f.kbc_set) AS values WHERE {own} IN values OR {_is_kbcs_list(own, "$name")}
    WITH h, [item IN [] + {own} WHERE NOT (item IN values OR [item] IN values)] AS rest
    SET {own} = CASE WHEN size(rest) > 0 THEN rest END
    """


def types(label: str) -> str:
    """Of the property $name, commonest first."""
    return f"""
    MATCH (n:{identifier(label)}) WHERE n[$name] IS NOT NULL AND n[$name] <> [] WITH n LIMIT 10000
    WITH replace(valueType(n[$name]), ' NOT NULL', '') AS type, count(*) AS nodes RETURN type ORDER BY nodes DESC, type
    """
