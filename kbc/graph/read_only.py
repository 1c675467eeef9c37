"""Refuse a user's statement that does more than read.

A read transaction protects the graph alone: it may still terminate transactions and close connections. So the
statement's plan is looked at first.
"""

import re
from collections.abc import Iterator
from typing import Any

from kbc.graph.connection import Connection
from kbc.graph.failures import only_reads

_PROFILE = re.compile(r"^(\s*(?:CYPHER\b[\w\s=.]*?)?)\bPROFILE\b", re.IGNORECASE)  # which EXPLAIN cannot precede
_SHOW = re.compile(r"\s*(CYPHER\s+\d+\s+)?SHOW\b", re.IGNORECASE)
_READING_PROCEDURES = "SHOW PROCEDURES YIELD name, mode, admin WHERE mode = 'READ' AND NOT admin RETURN name"
# These only read, though their declarations do not say so.
_REPORTS = re.compile(r"dbms\.(components|info|list\w+|queryJmx|showCurrentUser)|db\.stats\.(retrieve\w*|status)")


def check_only_reads(graph: Connection, query: str) -> None:
    with graph.session(read_only=True) as session:
        summary = session.run("EXPLAIN " + _PROFILE.sub(r"\1", query)).consume()
    steps = list(_steps(summary.plan or {}))
    operators = {step.get("operatorType", "").partition("@")[0] for step in steps}
    called = {step["args"]["Details"].partition("(")[0] for step in steps if _is_call(step)}
    undeclared = {name for name in called if not _REPORTS.fullmatch(name)}
    if undeclared:
        undeclared -= {name for (name,) in graph.read(_READING_PROCEDURES)}
    # Any command or procedure that concerns the server has the type "s", even one that only lists things.
    lists = summary.query_type == "s" and (called or _SHOW.match(query))
    if undeclared or "TerminateTransactions" in operators or not (summary.query_type == "r" or lists):
        raise only_reads()


def _is_call(step: dict[str, Any]) -> bool:
    return step.get("operatorType", "").startswith("ProcedureCall")


def _steps(plan: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield plan
    for child in plan.get("children", ()):
        yield from _steps(child)
