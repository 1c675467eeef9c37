// Proposals by confidence, with their reasons
MATCH (h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t)
RETURN h.key AS head, p.relation AS relation, coalesce(p.kbc_value[0], t.key) AS tail,
    p.confidence AS confidence, p.reason AS reason, coalesce(p.kind, 'edge') AS kind, p.quote AS quote
ORDER BY confidence DESC LIMIT 200
