"""Reading the nodes' properties, one property at a time."""

from collections.abc import Sequence

from kbc.cypher.nodes import matching
from kbc.cypher.quoting import identifier
from kbc.records import Label

NAMES = "CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey"

# Dates and points travel as the server's text: the driver's classes are slow, and end at the year 9999.
VALUES = """
UNWIND $ids AS i MATCH (n) WHERE id(n) = i
WITH i, n[$name] AS v
WITH i, CASE
    WHEN v IS :: STRING THEN left(v, $longest)
    WHEN v IS :: INTEGER | FLOAT | BOOLEAN THEN v
    WHEN v IS :: LIST<FLOAT> OR v IS :: LIST<INTEGER> THEN CASE WHEN size(v) <= $most_items THEN v END
    WHEN v IS :: LIST<ANY> THEN [item IN v[..$most_items] | left(toStringOrNull(item), $longest)]
    WHEN valueType(v) STARTS WITH 'VECTOR' THEN v
    ELSE toStringOrNull(v) END AS value
WHERE value IS NOT NULL
RETURN collect(i), collect(value)
"""


def of_some(label: str) -> str:
    return f"MATCH (n:{identifier(label)}) WITH n LIMIT 1000 UNWIND keys(n) AS name RETURN DISTINCT name"


def holders(label: Label, earlier: Sequence[Label]) -> str:
    """For each set of property names, the nodes that have just those."""
    return f"{matching(label, earlier)} RETURN keys(n), collect(id(n))"
