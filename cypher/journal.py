"""The journal: what a run removed or changed, in pages that are properties of the run's own node."""

from kbc.cypher.quoting import identifier

ADD_PAGE = """
MATCH (r:KbcRun {id: $run})
SET r.kbc_pages = coalesce(r.kbc_pages, 0) + 1, r.format = coalesce($format, r.format)
RETURN r.kbc_pages
"""

WRITE_PAGE = "MATCH (r:KbcRun {id: $run}) SET r += $page"

COUNT_PAGES = "MATCH (r:KbcRun {id: $run}) RETURN coalesce(r.kbc_pages, 0)"

READ_PAGE = "MATCH (r:KbcRun {id: $run}) RETURN r[$name]"

ENDS = """
MATCH (h)-[f]->(t) WHERE id(f) IN $ids RETURN id(f), id(h), type(f), id(t), [f.kbc_run, h.kbc_run, t.kbc_run]
"""

DELETE_EDGES = "MATCH ()-[f]->() WHERE id(f) IN $ids DELETE f"

_BETWEEN = "UNWIND $rows AS row MATCH (h), (t) WHERE id(h) = row[1] AND id(t) = row[3] WITH row, h, t"

# Rows are a position, a head, a type and a tail.
FIND_EDGES = f"{_BETWEEN} MATCH (h)-[f]->(t) WHERE type(f) = row[2] RETURN row[0], id(f), f.kbc_kind, f.kbc_run"


def create_edges(edge_type: str) -> str:
    return f"{_BETWEEN} CREATE (h)-[f:{identifier(edge_type)}]->(t) RETURN row[0], id(f)"
