// Facts, proposals and concepts around one entity
MATCH (e:Entity)-[edge]-(other) WHERE e.key = $head
RETURN e, edge, other ORDER BY edge.kbc_kind LIMIT 100
