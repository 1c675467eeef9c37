// Accept one proposal (Neo4j 5.26 or later). No row comes back if its slot has been filled.
MATCH (h:Entity)-[p:PROPOSED {kbc_kind: 'proposal', relation: $relation}]->(t)
WHERE h.key = $head AND (t.key = $tail OR $tail IN p.kbc_value[..2]) AND NOT SETTLED
WITH h, p, t, properties(p) AS old, left(randomUUID(), 8) AS run LIMIT 1
CALL (h, t, old, run) {
    WITH t, old WHERE old.kbc_value IS NULL RETURN t AS target
    UNION // A new value becomes an entity.
    WITH t, old, run WHERE old.kind = 'value'
    MERGE (e:`Entity` {key: t.value}) ON CREATE SET e.name = t.name, e.kbc_run = run RETURN e AS target
    UNION // A stand-in means the node that has its value as its key.
    WITH h, t, old WHERE old.kind = 'edge' AND old.kbc_value IS NOT NULL
    MATCH (e:Entity) WHERE e.key = t.value
    RETURN e AS target ORDER BY size([label IN labels(e) WHERE label IN labels(h)]) DESC LIMIT 1
    UNION // A property is set, and the run's record is the edge's end.
    WITH h, old, old.kbc_property AS name WHERE old.kind = 'property'
    SET h[name] = CASE WHEN old.kbc_set IS :: LIST<ANY> THEN coalesce(h[name], []) + old.kbc_set
        ELSE coalesce(h[name], old.kbc_set) END
    RETURN null AS target
}
CREATE (record:KbcRun {
    id: run, kbc_run: run, command: 'accept', started: datetime.realtime(), state: 'done', settings: '{}',
    format: CASE WHEN old.kbc_value IS NULL THEN 1 ELSE 2 END
})
WITH h, p, t AS proposed, coalesce(target, record) AS t, target IS NULL AS sets, old, run
WITH *, CASE WHEN sets THEN 'KBC_SET' ELSE $relation END AS type
CREATE (h)-[f:$(type)]->(t)
SET f = old, f.accepted = 'review', f.kbc_run = run, f.kbc_proposed_by = old.kbc_run,
    f.kbc_kind = CASE WHEN sets THEN 'property' ELSE 'accepted' END, f.relation = CASE WHEN sets THEN $relation END
DELETE p
// Its ProposedValue goes with its last edge, unless someone has edited it.
WITH h, f, t, type, [v IN [proposed] WHERE v <> t AND COUNT { (proposed)--() } = 0
    AND size(labels(v)) = 1 AND size(keys(v)) = 5 AND v.name = v.kbc_name] AS unused
FOREACH (v IN unused | DELETE v)
// Early 5.26 releases can give the edge an earlier call's type. Dividing by zero then takes it all back.
WITH h, f, t WHERE 1 / toInteger(type(f) = type) = 1
RETURN h, f, t
