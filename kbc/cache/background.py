"""A process that keeps the model loaded between commands. It is never required: without it a command works alone.

Each call carries the facts, so it cannot answer from an old graph, and it knows nothing of Neo4j. One serves all of a
user's graphs. It is replaced when the code or the environment differs, and ends when idle, when its caller goes away,
or at `kbc server stop`. Both ends prove that they know a secret before anything is unpickled.
"""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from kbc.cache import fingerprints
from kbc.cache.kept import Call
from kbc.errors import KbcError
from kbc.runtime import progress, storage

SWITCH = "KBC_BACKGROUND"  # the command line sets it to 1, unless it is set
LARGEST = 600_000  # facts; the model of a larger graph is too much to leave in memory
_RELEVANT = re.compile(r"KBC_(?!HOME)|HF_|OMP_|CUDA_|NUMBA_|PYTHON|SSL_|.*_PROXY|.*_CA_BUNDLE", re.IGNORECASE)
_FAILURES = (OSError, EOFError, ValueError, KeyError, AuthenticationError, KbcError, psutil.Error)


def answer(call: Call) -> list[Any]:
    """The result in a list, which is empty if the process is turned off, busy with another command, or fails."""
    if os.environ.get(SWITCH) != "1" or len(call.facts.triples) > LARGEST:
        return []
    try:
        with FileLock(_record().with_suffix(".lock"), timeout=0), _connected() as connection:
            connection.send((Path.cwd(), call))
            kind, result = _outcome(connection)
    except _FAILURES:
        return []
    if kind == "error":
        raise KbcError(result)
    return [result]


def stop() -> None:
    with suppress(*_FAILURES):
        record = _read_record()
        if (process := psutil.Process(record["pid"])).create_time() == record["started"]:
            process.terminate()
        _record().unlink()


def _record() -> Path:
    return storage.downloads() / f"model-process-{fingerprints.of_values(psutil.Process().username())}.json"


def _read_record() -> dict[str, Any]:
    with _record().open("rb") as file:
        if hasattr(os, "getuid") and os.fstat(file.fileno()).st_uid != os.getuid():
            raise PermissionError  # in a shared cache folder, someone else's record must not be believed
        return json.load(file)


def _connected() -> Connection:
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    environment = sorted(item for item in os.environ.items() if _RELEVANT.match(item[0]))
    version = fingerprints.of_values(fingerprints.of_code(), sys.executable, cores, environment)
    with suppress(*_FAILURES):
        if (record := _read_record())["version"] == version:
            return Client(record["address"], authkey=record["secret"].encode())
    stop()
    record = _started() | {"version": version}
    with storage.replacing(_record()) as file:
        file.write(json.dumps(record).encode())
    return Client(record["address"], authkey=record["secret"].encode())


def _started() -> dict[str, Any]:
    secret = secrets.token_hex(32)
    process = psutil.Popen(
        [sys.executable, "-P", "-m", "kbc.cache.model_process"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")},
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        text=True,
    )
    with process.stdin, process.stdout:
        print(secret, file=process.stdin, flush=True)
        address = json.loads(process.stdout.readline())
    return {"pid": process.pid, "started": process.create_time(), "address": address, "secret": secret}


def _outcome(connection: Connection) -> tuple[str, Any]:
    """Shows the process's progress as this one's, until it sends a "result" or an "error"."""
    stages: dict[int, tuple[ExitStack, progress.Advance]] = {}
    with ExitStack() as all_stages:
        while True:
            match connection.recv():
                case "begin", number, description, total:
                    stack = all_stages.enter_context(ExitStack())
                    stages[number] = stack, stack.enter_context(progress.stage(description, total))
                case "advance", number, steps:
                    stages[number][1](steps)
                case "end", number:
                    stages.pop(number)[0].close()
                case kind, result:
                    return kind, result
