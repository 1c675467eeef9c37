"""Runs: the record of each write, and undo."""

BEGIN = """
MERGE (r:KbcRun {id: $run})
SET r.kbc_run = $run, r.command = $command, r.started = datetime.realtime(), r.state = 'running',
    r.settings = $settings, r.format = $format
"""


FINISH = "MATCH (r:KbcRun {id: $run}) SET r.state = 'done', r.summary = $summary"

RELY_ON = "MATCH (r:KbcRun {id: $run}) SET r.relies_on = $others"


LIST = """
MATCH (r:KbcRun)
RETURN r.id, r.command, toString(r.started), r.state, r.settings, r.summary ORDER BY r.started DESC
"""

# Properties that kbc did not write make an element someone else's.
_OWN_EDGE = """all(k IN keys(f) WHERE k STARTS WITH 'kbc_' OR (f.kbc_kind IS NOT NULL AND k IN
    ['relation', 'confidence', 'threshold', 'reason', 'model', 'single_valued', 'accepted']))"""
_OWN_NODE = "size(labels(e)) = 1 AND all(k IN keys(e) WHERE k IN ['key', 'name'] OR k STARTS WITH 'kbc_')"

DEPENDENT_RUNS = """
MATCH (undone:KbcRun {id: $run})
CALL {
    MATCH (r:KbcRun) WHERE $run IN r.relies_on RETURN r.id AS other
    UNION MATCH (:KbcRun {id: $run, command: 'adopt'}), (r:KbcRun) RETURN r.id AS other
    UNION MATCH (e:Entity {kbc_run: $run})-[f]-() RETURN f.kbc_run AS other
    UNION MATCH (e:Entity {kbc_run: $run}) RETURN e.kbc_named_by AS other
}
MATCH (r:KbcRun {id: other}) WHERE r.started > undone.started
RETURN r.id, r.command ORDER BY r.started DESC
"""

COUNT_EDGES = f"""
MATCH ()-[f {{kbc_run: $run}}]->() WHERE {_OWN_EDGE} OR f.kbc_kind IN ['accepted', 'rejection']
RETURN coalesce(f.kbc_kind, 'fact'), count(f)
"""

COUNT_NODES = f"""
MATCH (e:Entity {{kbc_run: $run}}) WHERE {_OWN_NODE}
AND NOT EXISTS {{ MATCH (e)-[f]-() WHERE NOT (coalesce(f.kbc_run, '') = $run AND {_OWN_EDGE}) }}
RETURN count(e)
"""

# A proposal comes back unless the run that made it has been undone, or a later one has made it again.
RESTORE_PROPOSALS = """
MATCH (h)-[f {kbc_run: $run}]->(t) WHERE f.kbc_kind IN ['accepted', 'rejection']
WITH h, f, t, CASE f.kbc_kind WHEN 'accepted' THEN type(f) ELSE f.relation END AS relation
WITH h, f, t, relation, properties(f) AS old,
    EXISTS { MATCH (:KbcRun {id: f.kbc_proposed_by}) }
    AND NOT EXISTS { MATCH (h)-[:PROPOSED {kbc_kind: 'proposal', relation: relation}]->(t) } AS restore
DELETE f
WITH h, t, relation, old WHERE restore
CREATE (h)-[p:PROPOSED]->(t)
SET p = old, p.relation = relation, p.kbc_kind = 'proposal', p.kbc_run = old.kbc_proposed_by
REMOVE p.kbc_proposed_by, p.accepted
"""

DELETE_EDGES = f"""
MATCH ()-[f {{kbc_run: $run}}]->() WHERE {_OWN_EDGE}
CALL {{ WITH f DELETE f }} IN TRANSACTIONS OF 20000 ROWS
"""

DELETE_NODES = f"""
MATCH (e:Entity {{kbc_run: $run}}) WHERE {_OWN_NODE} AND NOT EXISTS {{ (e)--() }}
CALL {{ WITH e DELETE e }} IN TRANSACTIONS OF 20000 ROWS
"""

UNNAME = "MATCH (e:Entity {kbc_named_by: $run}) SET e.name = e.key REMOVE e.kbc_named_by"

FORGET = "MATCH (r:KbcRun {id: $run}) WHERE NOT EXISTS { (r)--() } DELETE r"
