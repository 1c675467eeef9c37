import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psutil
import pytest
from proxy import proxy

from kbc import KbcError, KnowledgeBase
from kbc.graph.connection import Connection
from kbc.graph.server import PrivateServer
from kbc.graph.server.jars import MIRROR, fetch_jars

KBC = [sys.executable, "-c", "from kbc.commands import main; main()"]


def java_processes(server):
    return [p for p in psutil.process_iter(["cmdline"]) if f"--home-dir={server.folder}" in (p.info["cmdline"] or [])]


def test_the_life_of_a_private_server(tmp_path, tsv, caplog):
    server = PrivateServer(tmp_path)
    environment = os.environ | {"KBC_HOME": str(tmp_path)}
    try:
        starts = [
            subprocess.Popen([*KBC, "server", "start", "--json"], env=environment, stdout=subprocess.PIPE)
            for _ in range(2)
        ]
        first, second = (json.loads(start.communicate()[0]) for start in starts)
        assert first == second
        (process,) = java_processes(server)
        listening = {c.laddr.ip for c in process.net_connections() if c.status == psutil.CONN_LISTEN}
        assert listening <= {"127.0.0.1", "::ffff:127.0.0.1"}
        holders = [f for f in server.folder.rglob("*") if f.is_file() and server.password.encode() in f.read_bytes()]
        assert [(f.name, f.stat().st_mode & 0o077) for f in holders] == [("server.json", 0)]
        with KnowledgeBase(home=tmp_path) as base:
            base.import_files(tsv([("a", "r", "b")]))

        server.state_file.write_text(json.dumps({"password": server.password, "ready": True}))
        assert server.status().bolt is None  # the default port may be another server's
        server.state_file.write_bytes(server.state_file.read_bytes()[:20])
        with pytest.raises(KbcError, match="kbc server start"):
            server.status()
        assert not server.stop().running
        assert not java_processes(server)
        restarted = server.start()
        assert "has a new password" in caplog.text

        (process,) = java_processes(server)
        process.kill()
        process.wait()
        with socket.create_server(("127.0.0.1", urlsplit(restarted.bolt).port)), KnowledgeBase(home=tmp_path) as base:
            assert base.status().facts == 1
            assert base.graph.address != restarted.bolt
    finally:
        server.stop()


class BusyAtFirst(SimpleHTTPRequestHandler):
    def do_GET(self):
        busy, self.server.busy = getattr(self.server, "busy", True), False
        self.send_error(503) if busy else super().do_GET()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    (folder := tmp_path / "mirror").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(BusyAtFirst, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv(MIRROR, f"http://127.0.0.1:{server.server_port}/")
        yield folder
        server.shutdown()


def test_downloads_are_checked_and_carry_on_after_a_failure(mirror, tmp_path):
    pins = {name: hashlib.sha256(name.encode()).hexdigest() for name in ("a.jar", "b.jar")}
    (mirror / "a.jar").write_text("a.jar")
    with pytest.raises(KbcError, match=r"b\.jar \(HTTP 404\)"):
        fetch_jars(pins, tmp_path)
    (mirror / "a.jar").unlink()
    (mirror / "b.jar").write_text("b.j")
    with pytest.raises(KbcError, match="SHA-256"):
        fetch_jars(pins, tmp_path)
    (mirror / "b.jar").write_text("b.jar")
    folder = fetch_jars(pins, tmp_path)
    (folder / "b.jar").write_text("damaged")
    assert [jar.read_text() for jar in sorted(fetch_jars(pins, tmp_path).glob("*.jar"))] == ["a.jar", "b.jar"]


@pytest.fixture
def named(base, monkeypatch):
    """The test server, reached as a user's own."""
    monkeypatch.setenv("NEO4J_URI", base.graph.address)
    monkeypatch.setenv("NEO4J_PASSWORD", base.server.password)
    return base


def test_a_named_server_is_used_and_the_write_says_where(named, kbc, tsv, monkeypatch, tmp_path):
    monkeypatch.setenv("KBC_HOME", str(tmp_path / "other"))
    monkeypatch.setenv("NEO4J_URI", named.graph.address.replace("bolt:", "neo4j:"))
    assert os.environ["NEO4J_URI"] in kbc("import", tsv([("a", "r", "b")]))
    assert named.status().facts == 1
    assert not (tmp_path / "other" / "neo4j").exists()
    assert named.server.password not in kbc("browse")


def test_each_way_of_failing_to_connect_has_its_own_message(named):
    browser = urlsplit(named.server.status().browser).netloc
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        cases = [
            ({"NEO4J_URI": f"bolt://127.0.0.1:{closed.getsockname()[1]}"}, "Cannot reach"),
            ({"NEO4J_PASSWORD": "not-the-password"}, "refused the login"),
            ({"NEO4J_DATABASE": "nowhere"}, "no database 'nowhere'"),
            ({"NEO4J_URI": f"bolt://{browser}"}, "HTTP address"),
            ({"NEO4J_URI": f"neo4j://{browser}"}, "HTTP"),
            ({"NEO4J_URI": f"http://{browser}"}, "HTTP address"),
            ({"NEO4J_URI": "127.0.0.1"}, "not a Neo4j address"),
            ({"NEO4J_URI": f"bolt://neo4j:not-the-password@{browser}"}, "must not hold"),
            ({}, "no facts yet"),
        ]
        for environment, message in cases:
            result = subprocess.run([*KBC, "propose"], env=os.environ | environment, capture_output=True, text=True)
            assert result.returncode == 1
            assert message in result.stderr
            assert "Traceback" not in result.stderr
            assert "not-the-password" not in result.stderr


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_old_server_and_a_failed_tls_handshake_are_named(base, scheme):
    def as_neo4j_4_4(data):
        """The server is offered only the protocol of that release."""
        return data[:4] + bytes([0, 0, 4, 4]).ljust(16, b"\0") if data.startswith(b"\x60\x60\xb0\x17") else data

    with proxy(base.graph.address, rewrite=as_neo4j_4_4) as port:
        for suffix, message in [("", r"is Neo4j [\d.]+, which is too old"), ("+s", "TLS handshake")]:
            with pytest.raises(KbcError, match=message):
                Connection.to(f"{scheme}{suffix}://127.0.0.1:{port}", "neo4j", base.server.password, None)


def test_status_and_help_load_no_torch(base):
    code = """import sys, kbc.commands
for arguments in (['-h'], ['status']):
    kbc.commands.cli(arguments, standalone_mode=False)
print('torch' in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.endswith(
        "False\n"
    )
