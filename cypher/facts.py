"""Reading and importing facts. What kbc infers is recognised by `kbc_kind`, never by its type or label."""

from kbc.cypher.quoting import identifier

RELATION_TYPES = "CALL db.relationshipTypes() YIELD relationshipType RETURN relationshipType"

CREATE_TYPES = "UNWIND $types AS type CALL db.createRelationshipType(type) RETURN count(*)"

SERVER_VERSION = "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]"

DATABASE_ID = "CALL db.info() YIELD id RETURN id"


def is_fact(edge: str) -> str:
    """The user's own edges have no kind."""
    return f"coalesce({edge}.kbc_kind, 'accepted') = 'accepted'"


# Lists of integers cost the driver far less than a record for each edge.
_FROM_HEADS = "UNWIND $ids AS i MATCH (h)-[f]->(t) WHERE id(h) = i"

# The second column is null for a plain fact, and otherwise "review", "bulk" or the kind of what is no fact.
READ = f"""
{_FROM_HEADS} WITH i, f, t, f.kbc_kind AS kind
RETURN type(f), CASE kind WHEN 'accepted' THEN f.accepted ELSE kind END, collect(i), collect(id(t))
"""

READ_WITH_RUNS = f"""
{_FROM_HEADS} AND {is_fact("f")}
RETURN type(f), f.kbc_run, f.kbc_kind = 'accepted' AND f.accepted = 'bulk', collect(i), collect(id(t))
"""

# $slots has a list of relations for each of $ids.
IN_SLOTS = f"""
UNWIND range(0, size($ids) - 1) AS i
MATCH (h)-[f]->(t) WHERE id(h) = $ids[i] AND type(f) IN $slots[i] AND {is_fact("f")}
RETURN id(f), id(h), type(f), id(t)
"""


def subjects_with_one_value(relation: str) -> str:
    """Their share, in a sample."""
    edge = f"(h)-[f:{identifier(relation)}]->() WHERE {is_fact('f')}"
    return f"""
    MATCH {edge} WITH DISTINCT h LIMIT 10000
    RETURN avg(CASE WHEN COUNT {{ MATCH {edge} }} = 1 THEN 1.0 ELSE 0.0 END)
    """


def labels_of_tails(relation: str) -> str:
    return f"""
    MATCH ()-[f:{identifier(relation)}]->(t) WHERE {is_fact("f")} UNWIND labels(t) AS label RETURN DISTINCT label
    """


def create(relation: str | None) -> str:
    """MERGE would lock and rescan hubs; the one run that writes has looked already. None takes each edge's own type.

    Heads and tails are positions in $ids. A node that has gone keeps its position, and fails the statement.
    """
    edge_type = "$($types[$relations[i]])" if relation is None else identifier(relation)
    return f"""
    UNWIND $ids AS i OPTIONAL MATCH (n) WHERE id(n) = i
    WITH collect([n]) AS nodes UNWIND range(0, size($heads) - 1) AS i
    WITH i, nodes[$heads[i]][0] AS h, nodes[$tails[i]][0] AS t
    CREATE (h)-[:{edge_type} {{kbc_run: $run}}]->(t)
    """
