// Proposals by relation
MATCH (h)-[p:PROPOSED {kbc_kind: 'proposal', relation: $relation}]->(t)
RETURN h, p, t ORDER BY p.confidence DESC LIMIT 50
