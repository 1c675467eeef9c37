// Proposals by confidence, with their reasons
MATCH (h)-[p:PROPOSED {kbc_kind: 'proposal'}]->(t)
RETURN h.key AS head, p.relation AS relation, t.key AS tail, p.confidence AS confidence, p.reason AS reason
ORDER BY confidence DESC LIMIT 200
