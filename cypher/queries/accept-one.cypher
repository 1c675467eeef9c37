// Accept one proposal (Neo4j 5.26 or later). No row comes back if its slot has been filled.
MATCH (h:Entity)-[p:PROPOSED {kbc_kind: 'proposal', relation: $relation}]->(t:Entity)
WHERE h.key = $head AND t.key = $tail AND NOT EXISTS {
    MATCH (h)-[f]->(value)
    WHERE type(f) = $relation AND coalesce(f.kbc_kind, 'accepted') = 'accepted' AND (value = t OR p.single_valued)
}
WITH h, p, t, properties(p) AS old, left(randomUUID(), 8) AS run LIMIT 1
CREATE (:KbcRun {id: run, kbc_run: run, command: 'accept', started: datetime.realtime(), state: 'done', settings: '{}'})
CREATE (h)-[f:$($relation)]->(t)
SET f = old, f.kbc_kind = 'accepted', f.accepted = 'review', f.kbc_run = run, f.kbc_proposed_by = old.kbc_run
REMOVE f.relation
DELETE p
// Early 5.26 releases can give the edge an earlier call's type. Dividing by zero then takes it all back.
WITH h, f, t WHERE 1 / toInteger(type(f) = $relation) = 1
RETURN h, f, t
