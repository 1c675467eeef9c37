"""A 2026 Neo4j that speaks Cypher 25, standing in for a user's own server."""

import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from kbc.graph.server.config import java
from kbc.graph.server.jars import fetch_jars, pinned_jars
from kbc.runtime import storage


@contextmanager
def modern_server(folder):
    """Yields its neo4j:// address. It has no login, and no HTTP port through which a web page could reach it."""
    jars = fetch_jars(pinned_jars(Path(__file__).with_name("neo4j-2026.sha256")), storage.downloads())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = {
        "server.bolt.enabled": "true",
        "server.bolt.listen_address": address,
        "server.bolt.advertised_address": address,
        "server.http.enabled": "false",
        "server.memory.pagecache.size": "64m",
        "db.query.default_language": "CYPHER_25",
        "db.tx_log.preallocate": "false",
        "dbms.security.auth_enabled": "false",
        "dbms.usage_report.enabled": "false",
        "dbms.fleet_manager.enabled": "false",
        "server.fleet_discovery.enabled": "false",  # it broadcasts on the network
    }
    (folder / "neo4j.conf").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    command = [*java(jars, "org.neo4j.server.Neo4jCommunity"), f"--home-dir={folder}", f"--config-dir={folder}"]
    log = folder / "console.log"
    with log.open("wb") as file, subprocess.Popen([*command, "--console-mode"], stdout=file, stderr=file) as process:
        try:
            while b" Started." not in log.read_bytes():
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"neo4j://{address}"
        finally:
            process.kill()
