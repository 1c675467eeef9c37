"""Import and reading, beside the usual ways of doing them on the same server."""

import csv
import tempfile
import threading
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import header, private_base, row
from meters import command, measured

from kbc.cypher.quoting import identifier
from kbc.graph.reading import read_facts

BATCH = 10_000
MERGE_NODE = "MERGE (e:Entity {key: row[0]}) ON CREATE SET e.name = row[0]"
PLAIN_READ = "MATCH (h:Entity)-[f]->(t:Entity) RETURN h.key, type(f), t.key"


def _jobs(file):
    """Statements with their rows: the distinct nodes first, then the edges by type."""
    edges = defaultdict(list)
    with file.open(encoding="utf-8", newline="") as lines:
        for head, relation, tail in csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
            edges[relation].append([head, tail])
    nodes = {key: None for rows in edges.values() for pair in rows for key in pair}
    merge = "MATCH (h:Entity {{key: row[0]}}) MATCH (t:Entity {{key: row[1]}}) MERGE (h)-[:{}]->(t)"
    return [(MERGE_NODE, [[key] for key in nodes]), *((merge.format(identifier(r)), rows) for r, rows in edges.items())]


def unwind_merge(graph, file):
    for statement, rows in _jobs(file):
        for start in range(0, len(rows), BATCH):
            graph.write(f"UNWIND $rows AS row {statement}", rows=rows[start : start + BATCH])


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def load_csv(graph, file):
    """Yields the load; splitting the file is not timed. The private server reads no files, so they are served."""
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        jobs = _jobs(file)
        for i, (_, rows) in enumerate(jobs):
            with Path(folder, f"{i}.csv").open("w", encoding="utf-8", newline="") as part:
                csv.writer(part).writerows(rows)

        def load():
            for i, (statement, _) in enumerate(jobs):
                query = f"LOAD CSV FROM $url AS row CALL (row) {{ {statement} }} IN TRANSACTIONS OF {BATCH} ROWS"
                graph.write_in_batches(query, url=f"http://127.0.0.1:{server.server_port}/{i}.csv")

        yield load
        server.shutdown()


def plain_read(graph):
    with graph.session() as session:
        return session.run(PLAIN_READ).values()


def import_and_read(files):
    """Each import starts on an empty graph. One that is not timed warms the server first."""
    header("work", "facts", "kbc s", "command line s", "GB", "peer", "peer s", "ratio")
    with private_base() as base:
        graph = base.graph

        def afresh(measure):
            graph.write_in_batches("MATCH ()-[f]->() CALL (f) { DELETE f } IN TRANSACTIONS OF 50000 ROWS")
            graph.write_in_batches("MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 50000 ROWS")
            return measure()

        for file in files:
            afresh(partial(base.import_files, file))

            peers = {"`UNWIND` + `MERGE`": afresh(partial(measured, partial(unwind_merge, graph, file)))}
            with load_csv(graph, file) as load:
                peers["`LOAD CSV`"] = afresh(partial(measured, load))
            ours = afresh(partial(measured, partial(base.import_files, file)))
            cli = afresh(partial(command, base, "import", file))
            facts = f"{ours.result.added:,}"
            own = (f"{ours.seconds:.1f}", f"{cli.seconds:.1f}", f"{cli.gigabytes:.1f}")
            for name, peer in peers.items():
                row("import", facts, *own, name, f"{peer.seconds:.1f}", f"{peer.seconds / ours.seconds:.1f}")
            ours, peer = (
                min(measured(partial(read, graph)).seconds for _ in range(3)) for read in (read_facts, plain_read)
            )
            row("reading", facts, f"{ours:.2f}", "", "", "a record an edge", f"{peer:.2f}", f"{peer / ours:.1f}")
