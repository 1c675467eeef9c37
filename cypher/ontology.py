"""Writing kbc's ontology, reading it back, and removing it. A user's own Concept or IS_A never matches.

Each run writes its own edges, but uses the nodes of the one before again. So a concept keeps its notes and its new
name, and its key stays unique.
"""

from kbc.cypher.ownership import unedited_edge, unedited_node

# Of two nodes for one key, the one with more on it comes last.
CONCEPT_IDS = """
MATCH (c:Concept {kbc_kind: 'concept'}) WHERE c.key IN $keys RETURN c.key, id(c) ORDER BY size(keys(c)), id(c)
"""

ATTRIBUTE_IDS = """
MATCH (a:Attribute {kbc_kind: 'attribute'}) WITH a, coalesce(a.kbc_name, a.name) AS key WHERE key IN $keys
RETURN key, id(a) ORDER BY size(keys(a)), id(a)
"""

CREATE_CONCEPTS = """
UNWIND $rows AS row
CREATE (:Concept {key: row.key, name: row.name, size: row.size, kbc_name: row.name, kbc_kind: 'concept', kbc_run: $run})
"""

CREATE_ATTRIBUTES = """
UNWIND $rows AS row
CREATE (:Attribute {name: row.key, patterns: row.patterns, kbc_name: row.key, kbc_kind: 'attribute', kbc_run: $run})
"""

UPDATE_CONCEPTS = """
UNWIND $rows AS row MATCH (c) WHERE id(c) = row.id
SET c.name = CASE WHEN c.name <> coalesce(c.kbc_name, row.name) THEN c.name ELSE row.name END
SET c.size = row.size, c.kbc_name = row.name, c.kbc_run = $run
"""

UPDATE_ATTRIBUTES = """
UNWIND $rows AS row MATCH (a) WHERE id(a) = row.id SET a.patterns = row.patterns, a.kbc_name = row.key, a.kbc_run = $run
"""

# A noun of an earlier ontology passes to this one. An entity of the same key is left as it is.
CREATE_NOUNS = """
UNWIND $keys AS key
MERGE (e:Entity {key: key}) ON CREATE SET e.name = key, e.kbc_kind = 'noun'
WITH e WHERE e.kbc_kind = 'noun' SET e.kbc_run = $run
"""

_ENDS = "UNWIND $rows AS row MATCH (a), (b) WHERE id(a) = row[0] AND id(b) = row[1]"

CREATE_IS_A = f"{_ENDS} CREATE (a)-[:IS_A {{weight: row[2], kbc_kind: 'is_a', kbc_run: $run}}]->(b)"

CREATE_HOLDINGS = f"""{_ENDS}
CREATE (a)-[:HAS_ATTRIBUTE {{
    weight: row[2], role: row[3], range: row[4], kbc_kind: 'has_attribute', kbc_run: $run
}}]->(b)
"""

# Each pair of statements below is for `batches.drain`.

_EDGE = "(a)-[f:IS_A|HAS_ATTRIBUTE]->(b)"
_OLDER = "f.kbc_kind IN ['is_a', 'has_attribute'] AND f.kbc_run <> $run"
_TWIN = """(a)-[twin {kbc_run: $run, kbc_kind: f.kbc_kind}]->(b)
WHERE coalesce(twin.role, '') = coalesce(f.role, '') AND coalesce(twin.range, '') = coalesce(f.range, '')"""

FIND_EDITED_EDGES = f"""
MATCH {_EDGE} WHERE {_OLDER} AND NOT {unedited_edge("f")} AND EXISTS {{ MATCH {_TWIN} AND {unedited_edge("twin")} }}
WITH f LIMIT $page RETURN collect(id(f)), collect(2)
"""

# An edge with someone's note on it takes the place of the same edge in the new ontology.
KEEP_EDITED_EDGES = f"""
MATCH {_EDGE} WHERE id(f) IN $ids AND {_OLDER}
MATCH {_TWIN} AND {unedited_edge("twin")}
WITH twin, head(collect(f)) AS f SET f.weight = twin.weight, f.kbc_run = $run DELETE twin
"""

FIND_OLDER_EDGES = f"""
MATCH {_EDGE} WHERE {_OLDER} AND {unedited_edge("f")} WITH f LIMIT $page RETURN collect(id(f)), collect(1)
"""

DELETE_OLDER_EDGES = f"MATCH {_EDGE} WHERE id(f) IN $ids AND {_OLDER} AND {unedited_edge('f')} DELETE f"

_UNUSED = f"""n.kbc_kind IN ['concept', 'attribute', 'noun'] AND NOT EXISTS {{ (n)--() }}
AND {unedited_node("n", "n.kbc_kind = 'noun'")} AND NOT EXISTS {{ MATCH (:KbcRun {{id: n.kbc_run, current: true}}) }}"""

FIND_UNUSED_NODES = f"""
MATCH (n:Concept|Attribute|Entity) WHERE {_UNUSED} WITH n LIMIT $page RETURN collect(id(n)), collect(2)
"""

DELETE_UNUSED_NODES = f"MATCH (n) WHERE id(n) IN $ids AND {_UNUSED} DELETE n"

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
