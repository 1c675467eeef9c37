"""Runs: the record of each write, and undo."""

from kbc.cypher.ownership import unedited_edge, unedited_node
from kbc.cypher.proposals import WITHDRAW_STALE

BEGIN = """
MERGE (r:KbcRun {id: $run})
SET r.kbc_run = $run, r.command = $command, r.started = datetime.realtime(), r.state = 'running',
    r.settings = $settings, r.format = $format, r.kbc_names_recorded = true
"""

FINISH = "MATCH (r:KbcRun {id: $run}) SET r.state = 'done', r.summary = $summary"

RELY_ON = """
MATCH (r:KbcRun {id: $run}) WITH r, coalesce(r.relies_on, []) AS known
SET r.relies_on = known + [other IN $others WHERE NOT other IN known]
"""

LIST = """
MATCH (r:KbcRun)
RETURN r.id, r.command, toString(r.started), r.state, r.settings, r.summary ORDER BY r.started DESC
"""

NAMES_RECORDED = "MATCH (r:KbcRun {id: $run}) RETURN r.kbc_names_recorded IS NOT NULL"

DEPENDENT_RUNS = """
MATCH (r:KbcRun) WHERE $run IN r.relies_on RETURN r.id AS other
UNION MATCH (:KbcRun {id: $run, command: 'adopt'}), (r:KbcRun) RETURN r.id AS other
UNION MATCH (e:Entity {kbc_run: $run})-[f]-() RETURN f.kbc_run AS other
UNION MATCH (e:Entity {kbc_run: $run}) RETURN e.kbc_named_by AS other
"""

_DECISION = "f.kbc_kind IN ['accepted', 'rejection', 'property']"
_OWN_EDGE = f"f.kbc_run = $run AND {unedited_edge('f')}"
_NAMES_RECORDED = "($names_recorded OR e.kbc_kind IS NOT NULL)"
_OWN_NODE = f"e.kbc_run = $run AND {unedited_node('e', _NAMES_RECORDED)}"

COUNT_EDGES = f"""
MATCH ()-[f {{kbc_run: $run}}]->() WHERE {_OWN_EDGE} OR {_DECISION} OR f.kbc_kind = 'proposal'
RETURN coalesce(f.kbc_kind, 'fact'), count(f)
"""

COUNT_TYPES = "MATCH ()-[f {kbc_run: $run}]->() RETURN type(f), count(f)"

# The $described lose their texts first.
COUNT_NODES = f"""
MATCH (e:Entity) WHERE e.kbc_run = $run
AND {unedited_node("e", _NAMES_RECORDED, "CASE WHEN id(e) IN $described THEN ['text'] ELSE [] END")}
AND NOT EXISTS {{ MATCH (e)-[f]-() WHERE NOT coalesce({_OWN_EDGE}, false) }}
RETURN count(e)
"""

# Leaving the ontology's place as the current one is the first step of its undo.
BEGIN_UNDO = "MATCH (r:KbcRun {id: $run}) SET r.state = 'undoing' REMOVE r.current"

# Each pair of statements below is for `batches.drain`.

FIND_DECISIONS = f"""
MATCH ()-[f {{kbc_run: $run}}]->() WHERE {_DECISION} WITH f LIMIT $page
WITH type(f) AS type, collect(id(f)) AS ids RETURN ids, [$type_cost] + [i IN tail(ids) | 5]
"""

# $values has the id of each ProposedValue that the proposals led to.
RESTORE_PROPOSALS = f"""
MATCH (h)-[f]->(tail) WHERE id(f) IN $ids AND f.kbc_run = $run AND {_DECISION}
WITH h, f, coalesce($values[f.kbc_value[0]], id(tail)) AS proposed
MATCH (t) WHERE id(t) = proposed
WITH h, f, t, CASE f.kbc_kind WHEN 'accepted' THEN type(f) ELSE f.relation END AS relation, properties(f) AS old
DELETE f
CREATE (h)-[p:PROPOSED]->(t)
SET p = old, p.relation = relation, p.kbc_kind = 'proposal', p.kbc_run = old.kbc_proposed_by,
    p.accepted = CASE old.kbc_kind WHEN 'rejection' THEN old.accepted END
REMOVE p.kbc_proposed_by
WITH h, p, t {WITHDRAW_STALE}
"""

# Of the types that have $ranks, in that order.
FIND_EDGES = f"""
MATCH ()-[f]->() WHERE $ranks[type(f)] IS NOT NULL AND {_OWN_EDGE} WITH f LIMIT $page
WITH $ranks[type(f)] AS rank, collect(id(f)) AS ids RETURN ids, [$type_cost] + [i IN tail(ids) | 1] ORDER BY rank
"""

DELETE_EDGES = f"MATCH ()-[f]->() WHERE id(f) IN $ids AND {_OWN_EDGE} DELETE f"

FIND_NODES = f"""
MATCH (e:Entity) WHERE {_OWN_NODE} AND NOT EXISTS {{ (e)--() }} WITH e LIMIT $page
RETURN collect(id(e)), collect(1 + coalesce(size(toStringOrNull(e.name)), 0) / 100)
"""

DELETE_NODES = f"MATCH (e:Entity) WHERE id(e) IN $ids AND {_OWN_NODE} AND NOT EXISTS {{ (e)--() }} DELETE e"

# Runs of format 1 that have no journal marked the entities that they named.
FIND_NAMED = "MATCH (e:Entity {kbc_named_by: $run}) WITH e LIMIT $page RETURN collect(id(e)), collect(1)"

UNNAME = "MATCH (e:Entity {kbc_named_by: $run}) WHERE id(e) IN $ids SET e.name = e.key REMOVE e.kbc_named_by"

# A record that has gained someone's data stays, under another label.
FORGET = """
MATCH (r:KbcRun {id: $run})
WITH r, size(labels(r)) > 1 OR EXISTS { (r)--() } OR any(k IN keys(r) WHERE NOT (k STARTS WITH 'kbc_' OR k IN
    ['id', 'command', 'started', 'state', 'settings', 'summary', 'format', 'relies_on'])) AS edited
FOREACH (_ IN CASE WHEN edited THEN [1] ELSE [] END |
    REMOVE r:KbcRun SET r:KbcUndoneRun, r.state = 'undone', r.kbc_kind = 'run')
WITH r WHERE NOT edited DELETE r
"""
