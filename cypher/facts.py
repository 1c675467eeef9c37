"""Reading and importing facts. What kbc infers is recognised by `kbc_kind`, never by its type or label."""

from kbc.cypher.quoting import identifier

# STARTS WITH '' holds for strings only: a node without a text key is not one of kbc's entities.
_IS_FACT = "h.key STARTS WITH '' AND t.key STARTS WITH '' AND coalesce(f.kbc_kind, 'accepted') = 'accepted'"

RELATION_TYPES = "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType"

DATABASE_ID = "CALL db.info() YIELD id RETURN id"

# Lists of scalars cost the driver far less than a record for each edge.
READ = f"""
MATCH (h:Entity)-[f]->(t:Entity) WHERE {_IS_FACT}
RETURN type(f), CASE WHEN f.kbc_kind IS NOT NULL THEN f.accepted END, collect(h.key), collect(t.key)
"""

NAMES = """
MATCH (e:Entity) WHERE e.key STARTS WITH '' AND e.name <> e.key AND toStringOrNull(e.name) IS NOT NULL
RETURN collect(e.key), collect(toString(e.name))
"""

COUNT_BY_RELATION = f"""
MATCH (h:Entity)-[f]->(t:Entity) WHERE {_IS_FACT}
RETURN type(f) AS relation, count(f) AS facts, count(DISTINCT h) ORDER BY facts DESC, relation
"""

COUNT_ENTITIES = f"""
MATCH (h:Entity) WHERE h.key STARTS WITH '' AND (h.kbc_kind IS NULL OR EXISTS {{ (h)--(:Entity) }})
RETURN count(h), count(CASE WHEN EXISTS {{ MATCH (h)-[f]->(t:Entity) WHERE {_IS_FACT} }} THEN 1 END)
"""

CREATE_ENTITIES = """
UNWIND range(0, size($keys) - 1) AS i
MERGE (e:Entity {key: $keys[i]}) ON CREATE SET e.name = $names[i], e.kbc_run = $run
"""

# An entity that an earlier import knew only by its id.
NAME_ENTITIES = """
UNWIND range(0, size($keys) - 1) AS i
MATCH (e:Entity {key: $keys[i]}) WHERE e.name = e.key AND e.kbc_run IS NOT NULL AND e.kbc_run <> $run
SET e.name = $names[i], e.kbc_named_by = $run
"""


def _stored(relation: str) -> str:
    return f"(h)-[f:{identifier(relation)}]->(t) WHERE coalesce(f.kbc_kind, 'accepted') = 'accepted'"


def find(relation: str) -> str:
    """For each run that made some of the pairs, their positions. Null stands for someone else."""
    return f"""
    UNWIND range(0, size($heads) - 1) AS i
    MATCH (h:Entity {{key: $heads[i]}}) WITH i, h MATCH (t:Entity {{key: $tails[i]}}) WITH i, h, t
    MATCH {_stored(relation)}
    RETURN f.kbc_run, collect(i)
    """


def create(relation: str) -> str:
    """MERGE locks and rescans hubs. One run writes at a time, so a plain check is enough."""
    return f"""
    UNWIND range(0, size($heads) - 1) AS i
    MATCH (h:Entity {{key: $heads[i]}}) MATCH (t:Entity {{key: $tails[i]}})
    WHERE NOT EXISTS {{ MATCH {_stored(relation)} }}
    CREATE (h)-[:{identifier(relation)} {{kbc_run: $run}}]->(t)
    """
