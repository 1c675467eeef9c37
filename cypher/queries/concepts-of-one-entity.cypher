// The concepts of one entity, with the attributes that it inherits
MATCH path = (e:Entity)-[:IS_A* {kbc_kind: 'is_a'}]->(c:Concept) WHERE e.key = $head
OPTIONAL MATCH (c)-[has:HAS_ATTRIBUTE {kbc_kind: 'has_attribute'}]->(attribute)
RETURN path, has, attribute ORDER BY length(path), has.weight DESC LIMIT 100
