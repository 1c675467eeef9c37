"""After a fault, running the command again gives the graph that a clean run gives."""

import errno
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest
from graphs import snapshot, stored_facts, taxonomy, write_proposals

from kbc import KbcError, KnowledgeBase
from kbc.graph.server import PrivateServer

FACTS = taxonomy(species=60, kept=0.8, families=6)[1]
MODEL = ["--model", "ntn", "--epochs", "2"]

# The command runs with tiny batches, and the fault strikes after its second write of edges.
STRICKEN = """
import os, signal, sys, time, psutil
from kbc.commands import main
from kbc.graph import importing, ontology, proposals
from kbc.graph.connection import Connection

importing.BATCH = ontology.BATCH = proposals.BATCH = 2
importing.WRITERS = 1
fault, writing, written = sys.argv.pop(1), Connection.writing, []

def failing(self, work):
    queries = []
    rows = writing(self, lambda run: work(lambda query, /, **values: queries.append(query) or run(query, **values)))
    written.extend([queries] * any("]->" in query and "CREATE" in query for query in queries))
    if len(written) == 2:
        written.append("struck")
        psutil.Process(int(fault)).kill() if fault.isdigit() else os.kill(os.getpid(), getattr(signal, fault))
        time.sleep(0.5)
    return rows

Connection.writing = failing
main()
"""


def stricken(fault, *arguments):
    result = subprocess.run([sys.executable, "-c", STRICKEN, fault, *arguments], capture_output=True, text=True)
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    return result.stderr


def contents(base):
    """The graph, whichever runs made it."""
    rows = (row for row in snapshot(base) if "KbcRun" not in row)
    return sorted(re.sub(r"\('kbc_(run|proposed_by)', '\w+'\)", "", row) for row in rows)


def with_decisions(base, tsv):
    base.graph.write("MATCH (n) DETACH DELETE n")
    base.import_files(tsv(FACTS))
    guesses = [(head, "似", FACTS[0][0]) for head in sorted({fact[0] for fact in FACTS})[1:9]]
    write_proposals(base, guesses)
    base.accept(guesses[:1], one_by_one=True)
    base.reject(guesses[1:2])


@pytest.mark.parametrize(
    ("fault", "command"),
    [("SIGKILL", "import"), ("SIGKILL", "propose"), ("SIGKILL", "induce"), ("SIGKILL", "accept"), ("SIGINT", "import")],
)
def test_a_command_that_was_stopped_can_be_run_again(base, kbc, tsv, fault, command):
    options = {
        "import": [str(tsv([(f"new {i}", "科", "x") for i in range(9)], "more.tsv"))],
        "propose": ["--min-confidence", "0", *MODEL],
        "accept": ["--relation", "似"],
    }
    arguments = [command, *options.get(command, [])]
    with_decisions(base, tsv)
    kbc(*arguments)
    clean = contents(base)
    with_decisions(base, tsv)
    stricken(fault, *arguments)
    assert contents(base) != clean
    kbc(*arguments)  # the dead writer's lock has gone with it
    assert contents(base) == clean
    assert [run.state for run in base.runs()[:2]] == ["done", "interrupted"]


def test_a_server_killed_during_an_import_comes_back_whole_from_a_damaged_log(kbc, tsv, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("KBC_HOME", str(tmp_path))
    server, file = PrivateServer(tmp_path), tsv(FACTS[:20])
    try:
        server.start()
        pid = json.loads((server.folder / "server.json").read_text())["pid"]
        message = stricken(str(pid), "import", str(file))
        assert "run the command again" in message
        assert server.password not in message
        with (server.folder / "data/transactions/neo4j/neostore.transaction.db.0").open("ab") as log:
            log.write(remains := bytes(range(100, 200)) * 50)
        assert kbc("import", file, "--json")["already_present"] > 0
        (archive,) = server.folder.rglob("corrupted-*.zip")
        assert str(archive) in caplog.text
        with zipfile.ZipFile(archive) as kept:
            assert kept.read("neostore.transaction.db.0").endswith(remains)
        with KnowledgeBase() as base:
            assert stored_facts(base) == FACTS[:20]
            assert server.password not in str(snapshot(base))

        fill_disk(monkeypatch)
        assert not kbc("server", "stop", "--json")["running"]
        assert "too full" in kbc("server", "start", fails=True)
    finally:
        server.stop()


def fill_disk(monkeypatch, free=0):
    usage = shutil.disk_usage(".")._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


def test_a_write_that_will_not_fit_is_refused_and_reading_goes_on(base, kbc, tsv, monkeypatch):
    fill_disk(monkeypatch, base.server.disk.needed_to_write() + (10 << 20))
    base.import_files(tsv(FACTS[:5]))
    with pytest.raises(KbcError, match="too full"):
        base.graph.check_room(elements=100_000)
    before = snapshot(base)
    fill_disk(monkeypatch, 20 << 20)
    disk = re.search(r"The disk at (.*) is too full.* 20 MB are free", kbc("import", tsv(FACTS), fails=True))[1]
    assert os.path.ismount(disk)
    assert snapshot(base) == before


def test_a_full_disk_leaves_the_graph_and_the_models_as_they_were(base, kbc, tsv, monkeypatch):
    with_decisions(base, tsv)
    before = snapshot(base)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "Free some space" in kbc("propose", *MODEL, "--seed", 7, fails=True)
    assert snapshot(base) == before
    assert not list(base.home.rglob("*.partial"))
    assert kbc("train", *MODEL, "--seed", 7, "--json")["how"] == "fitted"


def test_an_unversioned_graph_opens_and_a_newer_one_is_refused(base, kbc, tsv):
    with_decisions(base, tsv)
    assert base.query("MATCH (r:KbcRun) RETURN DISTINCT r.format AS format") == [{"format": 1}]
    base.graph.write("MATCH (r:KbcRun) REMOVE r.format")
    assert kbc("status", "--json")["facts"] == len(FACTS) + 1
    base.graph.write("MATCH (r:KbcRun) SET r.format = 3")
    before = snapshot(base)
    try:
        assert "Upgrade kbc" in kbc("status", fails=True)
        with pytest.raises(KbcError, match="Upgrade kbc"):
            base.undo()
        assert snapshot(base) == before
    finally:
        base.graph.write("MATCH (n) DETACH DELETE n")


def test_an_unversioned_store_opens_and_a_newer_one_is_refused(tmp_path):
    server = PrivateServer(tmp_path)
    server.folder.mkdir()
    (server.folder / "server.json").write_text('{"password": "p", "bolt": 1, "http": 2, "pid": null, "ready": false}')
    assert server.password == "p"
    (server.folder / "server.json").write_text('{"format": 2, "secret": "p"}')
    with pytest.raises(KbcError, match="Upgrade kbc"):
        server.start()
