// Accept one proposal (Neo4j 5.26 or later). No row comes back if its slot has been filled.
MATCH (h:Entity)-[p:PROPOSED {kbc_kind: 'proposal', relation: $relation}]->(t)
WHERE h.key = $head AND (t.key = $tail OR p.kbc_value[0] = $tail) AND NOT EXISTS {
    MATCH (h)-[f]->(value)
    WHERE type(f) = $relation AND coalesce(f.kbc_kind, 'accepted') = 'accepted'
        AND (value = t OR p.single_valued OR value.key = p.kbc_value[0])
}
WITH h, p, t, properties(p) AS old, p.kbc_value[0] AS new, left(randomUUID(), 8) AS run LIMIT 1
CREATE (:KbcRun {
    id: run, kbc_run: run, command: 'accept', started: datetime.realtime(), state: 'done', settings: '{}',
    format: CASE WHEN new IS NULL THEN 1 ELSE 2 END
})
// A new value becomes an entity.
FOREACH (key IN [x IN [new] WHERE x IS NOT NULL] |
    MERGE (e:`Entity` {key: key}) ON CREATE SET e.name = t.name, e.kbc_run = run)
WITH h, p, t AS proposed, old, new, run
OPTIONAL MATCH (e:`Entity` {key: new})
WITH h, p, proposed, coalesce(e, proposed) AS t, old, run
CREATE (h)-[f:$($relation)]->(t)
SET f = old, f.kbc_kind = 'accepted', f.accepted = 'review', f.kbc_run = run, f.kbc_proposed_by = old.kbc_run
REMOVE f.relation
DELETE p
// Its ProposedValue goes with its last edge, unless someone has edited it.
WITH h, f, t, [v IN [proposed] WHERE v <> t AND COUNT { (proposed)--() } = 0
    AND size(labels(v)) = 1 AND size(keys(v)) = 5 AND v.name = v.kbc_name] AS unused
FOREACH (v IN unused | DELETE v)
// Early 5.26 releases can give the edge an earlier call's type. Dividing by zero then takes it all back.
WITH h, f, t WHERE 1 / toInteger(type(f) = $relation) = 1
RETURN h, f, t
