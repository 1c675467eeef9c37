// The largest concepts and their parents
MATCH (c:Concept {kbc_kind: 'concept'})-[edge:IS_A {kbc_kind: 'is_a'}]->(parent)
RETURN c, edge, parent ORDER BY c.size DESC LIMIT 50
