"""Time and peak memory of reading nodes with ten properties each, beside the same graph before it had them.

python benchmarks/property_reading.py [NODES]
"""

import sys

from common import header, private_base, row
from meters import measured

from kbc.graph.reading import read_facts

NODES = "UNWIND range(0, $nodes - 1) AS i CALL (i) { CREATE (:Item {id: i}) } IN TRANSACTIONS OF 20000 ROWS"
EDGES = """MATCH (g:Item {id: 0}) WITH g LIMIT 1 MATCH (n:Item)
    CALL (n, g) { CREATE (n)-[:PART_OF]->(g) } IN TRANSACTIONS OF 20000 ROWS"""
PROPERTIES = """MATCH (n:Item) CALL (n) { WITH n, n.id AS i SET n += {
    name: 'Item ' + i, country: 'c' + i % 50, city: 't' + i % 5000, grade: i % 5, sold: i % 2 = 0,
    price: i * 7919 % 100000 / 100.0, stock: i % 1000, made: date('2000-01-01') + duration({days: i % 9000}),
    serial: 'S-' + i * 31, tags: ['a' + i % 7, 'b' + i % 11]
} } IN TRANSACTIONS OF 10000 ROWS"""


def report(base, title):
    run = measured(lambda: len(read_facts(base.graph).properties))
    row(title, run.result, run.seconds, run.gigabytes)


if __name__ == "__main__":
    with private_base() as base:
        base.graph.write_in_batches(NODES, nodes=int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        base.graph.write_in_batches(EDGES)
        base.adopt({"Item": "id"})
        header("graph", "properties", "seconds", "peak GB")
        report(base, "keys and edges")
        base.graph.write_in_batches(PROPERTIES)
        report(base, "with properties")
