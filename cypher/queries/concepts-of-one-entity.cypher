// The concepts of one entity, with the attributes that it inherits
MATCH path = (:Entity {key: $head})-[:IS_A* {kbc_kind: 'is_a'}]->(c:Concept)
OPTIONAL MATCH (c)-[has:HAS_ATTRIBUTE {kbc_kind: 'has_attribute'}]->(attribute)
RETURN path, has, attribute ORDER BY length(path), has.weight DESC LIMIT 100
