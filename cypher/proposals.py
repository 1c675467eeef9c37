"""Writing proposals, reading them back, and deciding them. Heads and tails are node ids."""

from kbc.cypher import slots
from kbc.cypher.facts import is_fact
from kbc.cypher.ownership import unedited_edge
from kbc.cypher.quoting import identifier

_PROPOSAL = "(h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t)"
_ROW = """
UNWIND $rows AS row
MATCH (h), (t) WHERE id(h) = row.head AND id(t) = row.tail
WITH row, h, t
"""
# While a run replaces proposals, or after it was killed doing so, a triple may be proposed twice.
_TAKE_PROPOSAL = """
WITH row, h, t, [(h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t) WHERE p.relation = row.relation | p] AS copies
WHERE size(copies) > 0
WITH row, h, t, copies,
    properties(reduce(best = copies[0], p IN copies | CASE WHEN size(keys(p)) > size(keys(best)) THEN p ELSE best END))
    AS old
FOREACH (p IN copies | DELETE p)
"""
# The nodes x and t are one, or a ProposedValue and the entity that it has become.
_SAME_TAIL = """(x = t OR (x.kbc_kind = 'value' AND x.value = t.key) OR (t.kbc_kind = 'value' AND t.value = x.key))"""
# The proposal p ends in a stand-in for the node `value`: one of LightRAG's, or one with or without a unique id.
_STANDS_IN = """p.kind = 'edge' AND (p.kbc_value[0] = toStringOrNull(coalesce(value.entity_id, value.id))
    OR p.kbc_value[0] ENDS WITH '#' + toString(id(value)))"""
# It is a fact by now, or its slot, at either end, takes one value and has one. LightRAG's edges count both ways.
IS_SETTLED = f"""CASE WHEN p.kbc_property IS NOT NULL THEN NOT {slots.is_open("p")} ELSE EXISTS {{
    MATCH (h)-[f]->(value) WHERE type(f) = p.relation AND {is_fact("f")}
    AND (value = t OR p.single_valued = true OR p.kbc_value[0] IN [value.key, value.name])
}} OR CASE WHEN p.kbc_single_head THEN EXISTS {{
    MATCH ()-[f]->(t) WHERE type(f) = p.relation AND {is_fact("f")}
}} WHEN p.kind = 'edge' AND p.kbc_value IS NOT NULL THEN EXISTS {{
    MATCH (h)-[f]-(value) WHERE type(f) = p.relation AND {is_fact("f")}
    AND (startNode(f) = h OR value.entity_id IS NOT NULL) AND {_STANDS_IN}
}} ELSE false END END"""
# Takes p out of the queue. With someone's note on it, the edge stays.
_WITHDRAW = f"""
WITH p, {unedited_edge("p")} AS unedited
FOREACH (_ IN CASE WHEN unedited THEN [] ELSE [1] END | SET p.kbc_kind = 'withdrawn')
WITH p WHERE unedited DELETE p
"""

# An edge with someone's note on it is used again, and keeps the note.
CREATE = f"""{_ROW}
WHERE NOT EXISTS {{
    MATCH (h)-[:REJECTED {{kbc_kind: 'rejection', relation: row.relation}}]->(x)
    WHERE {_SAME_TAIL}
}}
WITH h, t, {{
    relation: row.relation, confidence: row.confidence, threshold: row.threshold, reason: row.reason, model: $model,
    single_valued: row.single_valued, kbc_runners_up: row.runners_up, kbc_kind: 'proposal', kbc_run: $run,
    kbc_single_head: CASE WHEN row.single_head THEN true END,
    kind: row.kind, quote: row.quote, kbc_value: CASE t.kbc_kind WHEN 'value' THEN [t.value, t.kbc_name, t.kbc_run] END
}} AS new, [
    (h)-[p:PROPOSED]->(t)
    WHERE p.relation = row.relation AND p.kbc_kind IN ['proposal', 'withdrawn'] AND NOT {unedited_edge("p")} | p
][..1] AS edited
FOREACH (p IN edited | SET p += new)
WITH h, t, new WHERE size(edited) = 0
CREATE (h)-[p:PROPOSED]->(t) SET p = new
"""

# The edges that CREATE has just written.
WRITTEN = f"""{_ROW}
UNWIND [{_PROPOSAL} WHERE p.relation = row.relation AND p.kbc_run = $run | id(p)] AS written
RETURN row.position, written
"""

# These two are for `batches.drain`. They take the proposals of one run or, with $others, those of every other run.
_CHOSEN = "(coalesce(p.kbc_run, '') <> $run) = $others AND ($relations IS NULL OR p.relation IN $relations)"
FIND = f"MATCH {_PROPOSAL} WHERE {_CHOSEN} WITH p LIMIT $page RETURN collect(id(p)), collect(2)"
WITHDRAW = f"MATCH {_PROPOSAL} WHERE id(p) IN $ids AND {_CHOSEN} {_WITHDRAW}"

# Follows `WITH h, p, t`, for a proposal that undo has brought back.
WITHDRAW_STALE = f"""
WHERE NOT EXISTS {{ MATCH (:KbcRun {{id: p.kbc_run}}) }} OR EXISTS {{
    MATCH (h)-[other:PROPOSED|REJECTED]->(x)
    WHERE other <> p AND other.relation = p.relation AND other.kbc_kind IN ['proposal', 'rejection']
    AND {_SAME_TAIL}
}} {_WITHDRAW}
"""

CHECK_RESTORED = f"MATCH {_PROPOSAL} WHERE id(p) IN $ids WITH h, p, t {WITHDRAW_STALE}"

HEADS_OF_SETTLED = f"MATCH {_PROPOSAL} WHERE {IS_SETTLED} RETURN id(h), count(p)"

HEADS_FOR_TAILS = f"MATCH {_PROPOSAL} WHERE id(t) IN $tails RETURN DISTINCT id(h)"

SETTLED = f"MATCH {_PROPOSAL} WHERE id(h) IN $heads AND {IS_SETTLED} RETURN id(p), {unedited_edge('p')}"

# kbc's own writes take settled proposals out of the graph. Facts that others wrote only hide them.
_UNDECIDED = f"p.relation IS NOT NULL AND NOT {IS_SETTLED}"
_CONFIDENCE = "coalesce(toFloatOrNull(p.confidence), 0.0)"
_AS_RECORDS = f"""
RETURN id(h), p.relation, id(t), {_CONFIDENCE}, toFloatOrNull(p.threshold), coalesce(toStringOrNull(p.reason), ''),
    coalesce(p.single_valued = true, false), p.kbc_runners_up, toStringOrNull(p.quote),
    coalesce(p.kbc_single_head, false),
    CASE t.kbc_kind WHEN 'value' THEN [p.kind, t.value, toStringOrNull(t.name)] END
"""

READ = f"""
MATCH {_PROPOSAL} WHERE ($relations IS NULL OR p.relation IN $relations) AND NOT p.relation IN $excluded
AND {_CONFIDENCE} >= $least AND {_UNDECIDED} {_AS_RECORDS}
"""

READ_FOR_HEADS = f"MATCH {_PROPOSAL} WHERE id(h) IN $heads AND {_UNDECIDED} {_AS_RECORDS}"

COUNT_BY_RELATION = f"MATCH {_PROPOSAL} WHERE {_UNDECIDED} RETURN p.relation, count(p)"

REJECTED = """
MATCH (h)-[r:REJECTED {kbc_kind: 'rejection'}]->(t) RETURN r.relation, 'rejected', collect(id(h)), collect(id(t))
"""

REJECTED_VALUES = """
MATCH (h)-[r:REJECTED {kbc_kind: 'rejection'}]->(t {kbc_kind: 'value'})
RETURN id(h), coalesce(r.kbc_property, r.relation), t.value, r.kind
"""

REJECT = f"""{_ROW}{_TAKE_PROPOSAL}
CREATE (h)-[r:REJECTED]->(t)
SET r = old, r.kbc_kind = 'rejection', r.kbc_run = $run, r.kbc_proposed_by = old.kbc_run
RETURN row.position, row.head
"""


def accept(relation: str) -> str:
    """Skips what is a fact by now, and what would be a single-valued slot's second value, at either end.

    The fact leads to the row's target, which is its tail unless that is a ProposedValue.
    """
    return f"""{_ROW}
    WHERE NOT EXISTS {{
        MATCH (h)-[f:{identifier(relation)}]->(value)
        WHERE {is_fact("f")} AND (id(value) = row.target OR row.single_valued)
    }} AND CASE WHEN row.undirected THEN NOT EXISTS {{
        MATCH (h)<-[f:{identifier(relation)}]-(value) WHERE {is_fact("f")} AND id(value) = row.target
    }} WHEN row.single_head THEN NOT EXISTS {{
        MATCH ()-[f:{identifier(relation)}]->(t) WHERE {is_fact("f")}
    }} ELSE true END{_TAKE_PROPOSAL}
    WITH row, h, old MATCH (t) WHERE id(t) = row.target
    CREATE (h)-[f:{identifier(relation)}]->(t)
    SET f = old, f.kbc_kind = 'accepted', f.accepted = $how, f.kbc_run = $run, f.kbc_proposed_by = old.kbc_run
    REMOVE f.relation
    RETURN row.position, row.head
    """


def accept_property(name: str) -> str:
    """Skips the nodes that have the property by now."""
    return f"""{_ROW}
    WHERE EXISTS {{
        MATCH {_PROPOSAL} WHERE p.relation = row.relation AND p.kbc_property = $name AND {slots.is_open("p")}
    }}{_TAKE_PROPOSAL}
    WITH row, h, old MATCH (record:KbcRun {{id: $run}})
    CREATE (h)-[f:KBC_SET]->(record)
    SET f = old, f.kbc_kind = 'property', f.accepted = $how, f.kbc_run = $run, f.kbc_proposed_by = old.kbc_run
    WITH h, collect(old.kbc_set) AS values, collect(row.position) AS positions {slots.fill(name)}
    WITH h, positions UNWIND positions AS position RETURN position, id(h)
    """
