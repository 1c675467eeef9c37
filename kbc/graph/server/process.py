"""A private Neo4j Community server, started on first need and left running for Browser."""

import json
import secrets
import socket
import subprocess
import time
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import psutil
from filelock import FileLock

from kbc.errors import KbcError, newer_format
from kbc.graph.server.config import LOOPBACK, configuration, java, java_environment
from kbc.runtime import progress, storage

USER = "neo4j"
STORE_FORMAT = 1  # also that of a store which records none
PATIENCE = 180  # seconds to start or to stop
# Clear of Neo4j's own 7687 and 7474, which a server of the user's may want later.
FIRST_BOLT, FIRST_HTTP = 17687, 17474


@dataclass(frozen=True)
class ServerStatus:
    running: bool
    bolt: str | None
    browser: str | None
    store: str


@dataclass(frozen=True)
class _State:
    password: str
    bolt: int = FIRST_BOLT
    http: int = FIRST_HTTP
    pid: int | None = None
    ready: bool = False
    format: int = STORE_FORMAT


class PrivateServer:
    def __init__(self, home: Path) -> None:
        self.folder = home.resolve() / "neo4j"
        self._file, self._log = self.folder / "server.json", self.folder / "console.log"
        self._marker = f"--home-dir={self.folder}"

    @property
    def password(self) -> str:
        return self._state().password

    def status(self) -> ServerStatus:
        state = self._state()
        if not (state.ready and self._process(state)):
            return ServerStatus(False, None, None, str(self.folder))
        bolt = f"bolt://{LOOPBACK}:{state.bolt}"
        browser = f"http://{LOOPBACK}:{state.http}/browser/"
        return ServerStatus(True, bolt, browser, str(self.folder))

    def start(self) -> ServerStatus:
        if (status := self.status()).running:
            return status
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(self.folder / "lock"):
            state = self._state()
            if not self._process(state):
                self._launch(state)
            with progress.stage("Starting Neo4j"):
                self._wait_until_ready()
        return self.status()

    def stop(self) -> ServerStatus:
        if self.folder.exists():
            with FileLock(self.folder / "lock"), suppress(psutil.NoSuchProcess):
                state = self._state()
                if process := self._process(state):
                    self._save(replace(state, ready=False))
                    process.terminate()
                    deadline = time.monotonic() + PATIENCE
                    while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                        if time.monotonic() > deadline:
                            process.kill()  # safe: Neo4j recovers from its log
                        time.sleep(0.1)
        return self.status()

    def _launch(self, state: _State) -> None:
        from kbc.graph.server.jars import fetch_jars, pinned_jars  # slow imports, and rarely needed

        jars = fetch_jars(pinned_jars(), storage.downloads())
        # Browser stores its style and favourites by origin, so ports only move when they are taken.
        # Servers of other homes may be choosing ports too, and hold this lock until they listen.
        with FileLock(storage.downloads() / "ports.lock"), progress.stage("Starting Neo4j"):
            bolt = _free_port(state.bolt)
            state = replace(state, bolt=bolt, http=_free_port(state.http, bolt), pid=None, ready=False)
            self._save(state)
            with storage.replacing(self.folder / "conf" / "neo4j.conf") as file:
                file.write(configuration(state.bolt, state.http).encode())
            if not (self.folder / "data" / "databases" / "system").exists():
                self._set_password(jars, state.password)
            self._save(replace(state, pid=self._spawn(jars)))
            self._wait_until_ready()

    def _spawn(self, jars: Path) -> int:
        command = [*java(jars, "org.neo4j.server.CommunityEntryPoint"), self._marker]
        command += [f"--config-dir={self.folder / 'conf'}", "--console-mode"]
        # The child outlives this process on purpose, which Popen warns about.
        with self._log.open("wb") as log, warnings.catch_warnings(action="ignore", category=ResourceWarning):
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=java_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            ).pid

    def _set_password(self, jars: Path, password: str) -> None:
        """The arguments go through a file, because other users can read a command line."""
        arguments = self.folder / "admin-arguments"
        with storage.replacing(arguments) as file:
            file.write(f"dbms set-initial-password {password}".encode())
        command = [*java(jars, "org.neo4j.cli.AdminTool"), f"@{arguments.name}"]
        environment = java_environment() | {"NEO4J_HOME": str(self.folder)}
        try:
            result = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, check=False)
        finally:
            arguments.unlink()
        if result.returncode:
            detail = result.stderr.decode(errors="replace").replace(password, "***")[-600:]
            raise KbcError(f"Neo4j could not be set up in {self.folder}. Set KBC_HOME to another folder.\n{detail}")

    def _wait_until_ready(self) -> None:
        state, deadline = self._state(), time.monotonic() + PATIENCE
        while b" Started." not in (log := self._log.read_bytes()):
            if not self._process(state) or time.monotonic() > deadline:
                lines = log.decode(errors="replace").splitlines()
                causes = [line for line in lines if line.startswith("Caused by") or "ERROR" in line] or lines
                raise KbcError(
                    f"The private Neo4j did not start. Run `kbc server stop` and try again; its log is {self._log}.\n"
                    + "".join(causes[-1:])
                )
            time.sleep(0.1)
        self._save(replace(state, ready=True))

    def _process(self, state: _State) -> psutil.Process | None:
        """A stale pid may since have been given to another program, so the command line has to match."""
        with suppress(psutil.Error):
            if state.pid and self._marker in (process := psutil.Process(state.pid)).cmdline():
                return process
        return None

    def _state(self) -> _State:
        try:
            stored = dict(json.loads(self._file.read_bytes()))
            if stored.get("format", STORE_FORMAT) > STORE_FORMAT:
                raise newer_format(f"The store in {self.folder}", stored["format"], STORE_FORMAT)
            return _State(**stored)
        except (FileNotFoundError, ValueError, TypeError) as error:
            if (self.folder / "data" / "databases").exists():
                raise KbcError(
                    f"{self._file}, which holds the private server's password, is missing or damaged. "
                    'Restore it from a backup, or write {"password": "..."} into it.'
                ) from error
            return _State(secrets.token_hex(16))

    def _save(self, state: _State) -> None:
        with storage.replacing(self._file) as file:
            file.write(json.dumps(asdict(state)).encode())


def _free_port(first: int, taken: int | None = None) -> int:
    for port in range(first, first + 200):
        with suppress(OSError):
            if port != taken:
                socket.create_server((LOOPBACK, port)).close()
                return port
    raise KbcError(f"No port from {first} to {first + 199} is free for the private Neo4j. Free one and try again.")
