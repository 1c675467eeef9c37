"""Surveying a graph before it is adopted."""

from kbc.cypher.quoting import identifier

LABEL_SETS = """
MATCH (n) WHERE n.kbc_kind IS NULL AND NOT n:KbcRun AND NOT (n:Entity AND coalesce(n.key STARTS WITH '', false))
RETURN labels(n), count(*)
"""


def sample(label: str) -> str:
    """Of each node, its properties as pairs. Only texts, cut short, and whole numbers come with their value."""
    return f"""
    MATCH (n:{identifier(label)}) WHERE n.kbc_kind IS NULL WITH n LIMIT 1000
    RETURN [k IN keys(n) | [k, CASE WHEN n[k] IS :: STRING THEN left(n[k], 300) WHEN n[k] IS :: INTEGER THEN n[k] END]]
    """


def is_unique(label: str) -> str:
    """Whether all its nodes have a different text or whole number as their $name."""
    return f"""
    MATCH (n:{identifier(label)}) WHERE n.kbc_kind IS NULL WITH n[$name] AS v
    RETURN count(*) = count(DISTINCT CASE WHEN v IS :: STRING OR v IS :: INTEGER THEN toString(v) END)
    """


def usual_properties(relation: str) -> str:
    """Those that most of the user's edges of a type have."""
    return f"""
    MATCH ()-[f:{identifier(relation)}]->() WHERE f.kbc_run IS NULL WITH f LIMIT 200
    WITH collect(keys(f)) AS edges UNWIND edges AS names UNWIND names AS name
    WITH name, size(edges) AS total, count(*) AS holders WHERE 2 * holders > total RETURN name
    """
