"""Writing proposals, reading them back, and deciding them. Heads and tails are node ids."""

from kbc.cypher.facts import is_fact
from kbc.cypher.quoting import identifier

_PROPOSAL = "(h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t)"
_ROW = """
UNWIND $rows AS row
MATCH (h), (t) WHERE id(h) = row.head AND id(t) = row.tail
WITH row, h, t
"""
# While a run replaces proposals, or after it was killed doing so, a triple may be proposed twice.
_TAKE_PROPOSAL = """
MATCH (h)-[p:PROPOSED {kbc_kind: 'proposal', relation: row.relation}]->(t)
WITH h, t, row, collect(p) AS copies, last(collect(properties(p))) AS old
FOREACH (p IN copies | DELETE p)
"""

CREATE = f"""{_ROW}
WHERE NOT EXISTS {{ MATCH (h)-[:REJECTED {{kbc_kind: 'rejection', relation: row.relation}}]->(t) }}
CREATE (h)-[:PROPOSED {{
    relation: row.relation, confidence: row.confidence, threshold: row.threshold, reason: row.reason,
    model: $model, single_valued: row.single_valued, kbc_kind: 'proposal', kbc_run: $run
}}]->(t)
"""

DELETE_OLDER = f"""
MATCH {_PROPOSAL} WHERE p.kbc_run <> $run AND ($relations IS NULL OR p.relation IN $relations)
CALL {{ WITH p DELETE p }} IN TRANSACTIONS OF 20000 ROWS
"""

_AS_RECORDS = """
WITH h, t, p.relation AS relation, last(collect(p)) AS p
RETURN id(h), relation, id(t), p.confidence, p.threshold, p.reason, p.single_valued
"""

READ = f"""
MATCH {_PROPOSAL} WHERE ($relations IS NULL OR p.relation IN $relations) AND NOT p.relation IN $excluded
AND p.confidence >= $least {_AS_RECORDS}
"""

READ_FOR_HEADS = f"MATCH {_PROPOSAL} WHERE id(h) IN $heads {_AS_RECORDS}"

COUNT_BY_RELATION = f"MATCH {_PROPOSAL} RETURN p.relation, count(p)"

REJECTED = """
MATCH (h)-[r:REJECTED {kbc_kind: 'rejection'}]->(t) RETURN r.relation, 'rejected', collect(id(h)), collect(id(t))
"""

REJECT = f"""{_ROW}{_TAKE_PROPOSAL}
CREATE (h)-[r:REJECTED]->(t)
SET r = old, r.kbc_kind = 'rejection', r.kbc_run = $run, r.kbc_proposed_by = old.kbc_run
RETURN row.position
"""


def accept(relation: str) -> str:
    """Skips what is a fact by now, and what would be a single-valued slot's second value."""
    return f"""{_ROW}
    WHERE NOT EXISTS {{
        MATCH (h)-[f:{identifier(relation)}]->(value)
        WHERE {is_fact("f")} AND (value = t OR row.single_valued)
    }}{_TAKE_PROPOSAL}
    CREATE (h)-[f:{identifier(relation)}]->(t)
    SET f = old, f.kbc_kind = 'accepted', f.accepted = $how, f.kbc_run = $run, f.kbc_proposed_by = old.kbc_run
    REMOVE f.relation
    RETURN row.position
    """
