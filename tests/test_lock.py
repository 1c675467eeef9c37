"""One writer at a time, whatever happens to its connection."""

import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import pytest
from graphs import stored_facts
from proxy import proxy

from kbc import KbcError, KnowledgeBase
from kbc.cypher.lock import CONSTRAINTS
from kbc.graph import lock
from kbc.graph.connection import Connection
from kbc.graph.lock import sole_writer
from kbc.graph.read_only import check_only_reads
from kbc.graph.server.disk import Disk
from kbc.runtime import progress

END_THE_LOCK = """
SHOW TRANSACTIONS YIELD transactionId AS id, metaData WHERE metaData.kbc_lock IS NOT NULL
TERMINATE TRANSACTIONS id YIELD message RETURN message
"""
ENDLESS = "UNWIND range(1, 100000000) AS i CALL () { MERGE (n:Count) SET n.at = rand() } IN TRANSACTIONS OF 1 ROW"


@pytest.fixture
def other(base):
    return KnowledgeBase(base.graph.driver)


def count(base, label):
    return base.graph.read(f"MATCH (n:{label}) RETURN count(n)")[0][0]


def test_a_batch_is_not_committed_once_the_lock_is_lost(base, other):
    def batch(run):
        run("CREATE (:Late)")
        other.graph.read(END_THE_LOCK)

    with sole_writer(base.graph):
        with pytest.raises(KbcError, match="lost the writers' lock"):
            base.graph.writing(batch)
        for write in (base.graph.write, base.graph.write_in_batches):
            with pytest.raises(KbcError, match="lost the writers' lock"):
                write("CREATE (:Late)")
    assert count(base, "Late") == 0
    assert base.import_triples([("a", "r", "b")]).added == 1


def test_a_writer_that_stalls_just_before_its_commit_cannot_follow_its_successor(base, other, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT", 600)
    confirm = lock._Lock.confirm

    def stall(self):
        monkeypatch.undo()
        confirm(self)
        other.graph.read(END_THE_LOCK)
        other.import_triples([("a", "r", "b")])

    with sole_writer(base.graph), pytest.raises(KbcError, match="lost the writers' lock"):
        monkeypatch.setattr(lock._Lock, "confirm", stall)
        base.graph.write("CREATE (:Late)")
    assert (count(base, "Late"), stored_facts(base)) == (0, [("a", "r", "b")])


@pytest.mark.parametrize("cause", ["lost the writers' lock", "too full"])
def test_a_statement_that_commits_as_it_goes_is_ended(base, other, monkeypatch, cause):
    with ThreadPoolExecutor() as pool, sole_writer(base.graph):
        statement = pool.submit(base.graph.write_in_batches, ENDLESS)
        while not count(other, "Count"):
            assert not statement.done()
        monkeypatch.setattr(Disk, "free", lambda _: 0) if cause == "too full" else other.graph.read(END_THE_LOCK)
        with pytest.raises(KbcError, match=cause):
            statement.result()


def test_writers_behind_a_proxy_that_closes_idle_connections_take_turns(base, monkeypatch):
    monkeypatch.setattr(lock, "HEARTBEAT", 0.1)
    stages, waiting = [], threading.Event()

    def listener(description, total):
        stages.append(description)
        waiting.set()
        return nullcontext()

    def second_writer(graph):
        with progress.reporting_to(listener), sole_writer(graph):
            return count(base, "First")

    with sole_writer(base.graph):  # so that the statements are planned, which is silent too
        base.graph.write("CREATE (:First)")
    with proxy(base.graph.address, idle=1.5) as port, ThreadPoolExecutor() as pool:
        first, second = (Connection.to(f"bolt://127.0.0.1:{port}", "neo4j", base.server.password, None) for _ in "12")
        with first.driver, second.driver:
            with sole_writer(first):
                seen = pool.submit(second_writer, second)
                assert waiting.wait(60)
                time.sleep(2)
                first.write("CREATE (:First)")
            assert seen.result() == 2
    assert f"Waiting for kbc process {os.getpid()} on " in stages[0]


@pytest.mark.parametrize(
    "statement",
    [
        END_THE_LOCK,
        "/* SHOW */ terminate transaction 'neo4j-transaction-0'",
        "PROFILE CALL dbms.killConnections([])",
        "UNWIND [] AS id CALL (id) { CALL dbms.killConnection(id) YIELD message RETURN message } RETURN message",
        "CALL db.clearQueryCaches()",
        "CALL db.stats.clear('QUERIES')",
        "ALTER CURRENT USER SET PASSWORD FROM 'before' TO 'afterwards'",
        "CREATE INDEX FOR (n:X) ON n.y",
        "CREATE (:X)",
    ],
)
def test_a_query_may_not_act_on_the_server(base, statement):
    with pytest.raises(KbcError, match="only reads"):
        check_only_reads(base.graph, statement)


def test_a_query_may_read_the_graph_and_the_server(base):
    shown = [f"SHOW {what}" for what in ("TRANSACTIONS", "INDEXES", "DATABASES")]
    for statement in [*shown, "CALL db.labels()", "CALL dbms.components()", "profile RETURN 'TERMINATE TRANSACTIONS'"]:
        check_only_reads(base.graph, statement)
        assert isinstance(base.query(statement), list)


@contextmanager
def plain_index(base, label, key, instead_of=None):
    if instead_of:
        base.graph.write(f"DROP CONSTRAINT {instead_of} IF EXISTS")
    base.graph.write(f"CREATE INDEX mine FOR (n:{label}) ON n.{key}")
    try:
        base.graph.read("CALL db.awaitIndexes()")
        yield
    finally:
        base.graph.write("DROP INDEX mine")


def test_a_plain_index_on_the_key_is_kept_and_used(base):
    with plain_index(base, "Entity", "key", instead_of="kbc_entity_key"):
        assert [base.import_triples([("a", "r", "b")]).added for _ in range(2)] == [1, 0]
        assert ["mine"] in base.graph.read("SHOW INDEXES YIELD name")


def test_a_constraint_that_cannot_be_created_is_spelt_out(base):
    with plain_index(base, "KbcRun", "id", instead_of="kbc_run_id"), pytest.raises(KbcError) as refusal:
        base.import_triples([("a", "r", "b")])
    assert CONSTRAINTS["KbcRun"] in str(refusal.value)
    assert stored_facts(base) == []


def test_a_value_too_long_for_a_users_index_names_it(base):
    facts, names = [("a", "r", "b")], {"b": "长" * 3000}
    with plain_index(base, "Entity", "name"), pytest.raises(KbcError, match=r"index mine on \(:Entity \{name\}\)"):
        base.import_triples(facts, names)
    base.import_triples(facts, names)
    assert base.graph.read("MATCH (:Entity)-[:r]->(e) RETURN e.name") == [[names["b"]]]
