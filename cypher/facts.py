"""Reading and importing facts. What kbc infers is recognised by `kbc_kind`, never by its type or label."""

from kbc.cypher.quoting import identifier

RELATION_TYPES = "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType"

DATABASE_ID = "CALL db.info() YIELD id RETURN id"

# Lists of integers cost the driver far less than a record for each edge.
_FROM_HEADS = "UNWIND $ids AS i MATCH (h)-[f]->(t) WHERE id(h) = i"

# The second column is null for a plain fact, and otherwise "review", "bulk" or the kind of what is no fact.
READ = f"""
{_FROM_HEADS} WITH i, f, t, f.kbc_kind AS kind
RETURN type(f), CASE kind WHEN 'accepted' THEN f.accepted ELSE kind END, collect(i), collect(id(t))
"""

READ_WITH_RUNS = f"""
{_FROM_HEADS} AND coalesce(f.kbc_kind, 'accepted') = 'accepted'
RETURN type(f), f.kbc_run, collect(i), collect(id(t))
"""


def create(relation: str) -> str:
    """MERGE would lock and rescan hubs. One run writes at a time, and it has looked already."""
    return f"""
    UNWIND range(0, size($heads) - 1) AS i
    MATCH (h), (t) WHERE id(h) = $heads[i] AND id(t) = $tails[i]
    CREATE (h)-[:{identifier(relation)} {{kbc_run: $run}}]->(t)
    """
