// Reject one proposal
MATCH (h:Entity)-[p:PROPOSED {kbc_kind: 'proposal', relation: $relation}]->(t)
WHERE h.key = $head AND (t.key = $tail OR $tail IN p.kbc_value[..2])
WITH h, p, t, properties(p) AS old, left(randomUUID(), 8) AS run LIMIT 1
CREATE (:KbcRun {
    id: run, kbc_run: run, command: 'reject', started: datetime.realtime(), state: 'done', settings: '{}',
    format: CASE WHEN old.kbc_value IS NULL THEN 1 ELSE 2 END
})
CREATE (h)-[r:REJECTED]->(t)
SET r = old, r.kbc_kind = 'rejection', r.kbc_run = run, r.kbc_proposed_by = old.kbc_run
DELETE p
RETURN h, r, t
