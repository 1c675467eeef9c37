"""Neo4j's Java programs: launching, finding and ending the server, and setting its first password."""

import subprocess
import time
import warnings
from contextlib import suppress
from pathlib import Path

import psutil

from kbc.errors import KbcError
from kbc.graph.server.config import java, java_environment
from kbc.runtime import storage

SERVER = "org.neo4j.server.CommunityEntryPoint"


def spawn(jars: Path, store: Path, log: Path) -> int:
    command = [*java(jars, SERVER), f"--home-dir={store}", f"--config-dir={store / 'conf'}", "--console-mode"]
    # The child outlives this process on purpose, which Popen warns about.
    with log.open("wb") as output, warnings.catch_warnings(action="ignore", category=ResourceWarning):
        return subprocess.Popen(
            command,
            cwd=store,
            env=java_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        ).pid


def find(store: Path, recorded_pid: int | None) -> psutil.Process | None:
    """By its command line, as the recorded pid may be lost, or may since have been given to another program."""
    for pid in filter(None, [recorded_pid, *psutil.pids()]):
        with suppress(psutil.Error):
            if {SERVER, f"--home-dir={store}"} <= set((process := psutil.Process(pid)).cmdline()):
                return process
    return None


def end(process: psutil.Process, patience: float) -> None:
    """It is killed after `patience` seconds, which is safe: Neo4j recovers from its transaction log."""
    with suppress(psutil.NoSuchProcess):
        if patience:
            process.terminate()
        deadline = time.monotonic() + patience
        while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
            if time.monotonic() >= deadline:
                process.kill()
            time.sleep(0.1)


def set_first_password(jars: Path, store: Path, password: str) -> None:
    """The arguments go through a file, because other users can read a command line."""
    arguments = store / "admin-arguments"
    with storage.replacing(arguments) as file:
        file.write(f"dbms set-initial-password {password}".encode())
    command = [*java(jars, "org.neo4j.cli.AdminTool"), f"@{arguments.name}"]
    environment = java_environment() | {"NEO4J_HOME": str(store)}
    try:
        result = subprocess.run(command, cwd=store, env=environment, capture_output=True, check=False)
    finally:
        arguments.unlink()
    if result.returncode:
        detail = result.stderr.decode(errors="replace").replace(password, "***")[-600:]
        raise KbcError(f"Neo4j could not be set up in {store}. Set KBC_HOME to another folder.\n{detail}")
