// Facts and proposals around one entity
MATCH (e:Entity {key: $head})-[edge]-(other)
RETURN e, edge, other ORDER BY edge.kbc_kind LIMIT 100
