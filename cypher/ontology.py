"""Writing kbc's ontology, reading it back, and removing it. A user's own Concept or IS_A never matches."""

# One transaction, so the concepts are all there or none is.
CREATE_CONCEPTS = """
CALL {
    UNWIND $concepts AS row
    CREATE (c:Concept {key: row.key, name: row.name, size: row.size, kbc_kind: 'concept', kbc_run: $run})
    RETURN collect(c) AS concepts
}
CALL {
    UNWIND $attributes AS row
    CREATE (a:Attribute {name: row.name, patterns: row.patterns, kbc_kind: 'attribute', kbc_run: $run})
    RETURN collect(a) AS attributes
}
CALL {
    WITH concepts UNWIND $parents AS row
    WITH row, concepts[row.concept] AS c, concepts[row.parent] AS parent
    CREATE (c)-[:IS_A {weight: row.weight, kbc_kind: 'is_a', kbc_run: $run}]->(parent)
}
UNWIND $holdings AS row
WITH row, concepts[row.concept] AS c, attributes[row.attribute] AS a
CREATE (c)-[:HAS_ATTRIBUTE {
    weight: row.weight, role: row.role, range: row.range, kbc_kind: 'has_attribute', kbc_run: $run
}]->(a)
"""

CONCEPT_IDS = "MATCH (c:Concept {kbc_kind: 'concept', kbc_run: $run}) RETURN c.key, id(c)"

# A noun of an earlier ontology passes to this one. An entity of the same key is left as it is.
CREATE_NOUNS = """
UNWIND $keys AS key
MERGE (e:Entity {key: key}) ON CREATE SET e.name = key, e.kbc_kind = 'noun'
WITH e WHERE e.kbc_kind = 'noun' SET e.kbc_run = $run
"""

CREATE_MEMBERS = """
UNWIND $rows AS row
MATCH (e), (c) WHERE id(e) = row[0] AND id(c) = row[1]
CREATE (e)-[:IS_A {weight: row[2], kbc_kind: 'is_a', kbc_run: $run}]->(c)
"""

_OWN_EDGE = """f.kbc_kind IN ['is_a', 'has_attribute']
AND all(k IN keys(f) WHERE k STARTS WITH 'kbc_' OR k IN ['weight', 'role', 'range'])"""

_OWN_NODE = """n.kbc_kind IN ['concept', 'attribute', 'noun'] AND size(labels(n)) = 1
AND all(k IN keys(n) WHERE k STARTS WITH 'kbc_' OR k IN ['key', 'name', 'size', 'patterns'])"""

# These take the elements of one run or, with $others, those of every other run.
DELETE_EDGES = f"""
MATCH ()-[f:IS_A|HAS_ATTRIBUTE]->() WHERE (f.kbc_run <> $run) = $others AND {_OWN_EDGE}
CALL {{ WITH f DELETE f }} IN TRANSACTIONS OF 20000 ROWS
"""

DELETE_NODES = f"""
MATCH (n:Concept|Attribute|Entity) WHERE (n.kbc_run <> $run) = $others AND {_OWN_NODE} AND NOT EXISTS {{ (n)--() }}
CALL {{ WITH n DELETE n }} IN TRANSACTIONS OF 20000 ROWS
"""

COUNT_CONCEPTS = "MATCH (c:Concept {kbc_kind: 'concept', kbc_run: $run}) RETURN count(c)"

# A run that is undone takes the ontology with it: those that it replaced are not restored.
MARK_CURRENT = """
MATCH (r:KbcRun {command: 'induce'}) SET r.current = CASE WHEN r.id = $run THEN true END
"""

READ = """
MATCH (r:KbcRun {command: 'induce', current: true})
MATCH (c:Concept {kbc_kind: 'concept', kbc_run: r.id})
RETURN c.key, toString(c.name), c.size,
    [(c)-[f:IS_A {kbc_run: r.id}]->(parent) | [parent.key, f.weight]],
    [(c)<-[f:IS_A {kbc_run: r.id}]-(e) WHERE coalesce(e.kbc_kind, '') <> 'concept' | [id(e), f.weight]],
    [(c)-[f:HAS_ATTRIBUTE {kbc_run: r.id}]->(a) | [a.name, a.patterns, f.weight, f.role, f.range]]
ORDER BY c.size DESC, c.key
"""
