"""The ends of proposals whose answer is no node.

Such a node lives as long as an edge leads to it. Each of those edges holds its value, name and run in `kbc_value`, from
which undo makes it again.
"""

from kbc.cypher.ownership import unedited_node

_VALUE = "(v:ProposedValue {kbc_kind: 'value'})"
_UNUSED = f"NOT EXISTS {{ (v)--() }} AND {unedited_node('v', 'true')}"

ANY = f"RETURN EXISTS {{ MATCH {_VALUE} }}"

IDS = f"MATCH {_VALUE} WHERE v.value IN $values RETURN v.value, id(v)"

WITH_IDS = f"MATCH {_VALUE} WHERE id(v) IN $ids RETURN id(v), v.value"

OF_EDGES = "MATCH ()-[f]->() WHERE id(f) IN $ids AND f.kbc_value IS NOT NULL RETURN DISTINCT f.kbc_value"

CREATE = """
UNWIND $rows AS row
CREATE (v:ProposedValue {value: row[0], name: row[1], kbc_name: row[1], kbc_kind: 'value', kbc_run: row[2]})
RETURN row[0], id(v)
"""

# For `batches.drain`.
FIND_UNUSED = f"MATCH {_VALUE} WHERE {_UNUSED} WITH v LIMIT $page RETURN collect(id(v)), collect(2)"
DELETE_UNUSED = f"MATCH {_VALUE} WHERE id(v) IN $ids AND {_UNUSED} DELETE v"
