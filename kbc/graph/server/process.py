"""A private Neo4j Community server, started on first need and left running for Browser."""

import logging
import re
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil
from filelock import FileLock

from kbc.errors import KbcError
from kbc.graph.server import programs
from kbc.graph.server.config import LOOPBACK, STRICT_RECOVERY, configuration
from kbc.graph.server.disk import TO_RUN, Disk
from kbc.graph.server.state import State, load_state
from kbc.runtime import progress, storage

USER = "neo4j"
PATIENCE = 180  # seconds to start or to stop
# Neo4j logs the first at once. It gives the second as advice, but only when it gives up half a minute later.
_DAMAGE = re.compile(f"Fail to read transaction log|{STRICT_RECOVERY}=false")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerStatus:
    running: bool
    bolt: str | None
    browser: str | None
    store: str


class PrivateServer:
    def __init__(self, home: Path) -> None:
        self.folder = home.resolve() / "neo4j"
        self.disk, self.state_file = Disk(self.folder), self.folder / "server.json"
        self._console, self._debug_log = self.folder / "console.log", self.folder / "logs" / "debug.log"
        self._config = self.folder / "conf" / "neo4j.conf"

    @property
    def password(self) -> str:
        return self._state().password

    def status(self) -> ServerStatus:
        if not (self._is_recorded() and (state := self._state()).ready):
            return ServerStatus(False, None, None, str(self.folder))
        bolt = f"bolt://{LOOPBACK}:{state.bolt}"
        browser = f"http://{LOOPBACK}:{state.http}/browser/"
        return ServerStatus(True, bolt, browser, str(self.folder))

    def start(self) -> ServerStatus:
        storage.writable(self.folder, "KBC_HOME", 0o700)
        if load_state(self.state_file) and (status := self.status()).running:
            return status
        self.disk.require(TO_RUN)
        with FileLock(self.folder / "lock"), progress.stage("Starting Neo4j"):
            if not load_state(self.state_file):
                self._choose_password()
            if not self._is_recorded():
                self._shut_down()
                self._launch()
            self._wait_for_start()
            if self._has_damaged_log():
                self._repair()
            self._check_started()
            replace(self._state(), ready=True).save(self.state_file)
        return self.status()

    def stop(self) -> ServerStatus:
        if self.folder.exists():
            try:
                with FileLock(self.folder / "lock"):
                    self._shut_down()
            except OSError:  # no room for the lock or the state, as under a quota
                self.kill()
        return self.status()

    def kill(self) -> None:
        """The safe way to stop after a failed write: in shutting down, Neo4j would add its remains to the log."""
        if process := self._process():
            programs.end(process, patience=0)

    def _shut_down(self) -> None:
        if self.disk.free() < TO_RUN or "Database panic" in _text(self._debug_log):
            self.kill()
        elif process := self._process():
            if state := load_state(self.state_file):
                replace(state, ready=False).save(self.state_file)
            programs.end(process, PATIENCE)

    def _choose_password(self) -> None:
        """Logins are in the `system` database, and the graph is not. Neo4j makes a new one where there is none.

        Its own way to reset a password turns logins off for a while, which opens the graph to other local users.
        """
        self._shut_down()
        data = self.folder / "data"
        aside = self.folder / time.strftime("logins-%Y%m%d-%H%M%S")
        for part in ("databases/system", "transactions/system", "dbms"):
            if (data / part).exists():
                (aside / part).parent.mkdir(parents=True, exist_ok=True)
                (data / part).rename(aside / part)
        State(secrets.token_hex(16)).save(self.state_file)
        if aside.exists():
            logger.warning(
                f"{self.state_file} was missing or damaged, so the private Neo4j has a new password, "
                "which `kbc browse` shows. The graph is unchanged."
            )

    def _launch(self, repair: bool = False) -> None:
        from kbc.graph.server.jars import fetch_jars, pinned_jars  # slow imports, and rarely needed

        jars, state = fetch_jars(pinned_jars(), storage.downloads()), self._state()
        with suppress(FileNotFoundError):  # so that it tells of this start alone
            self._debug_log.replace(self._debug_log.with_name("debug.previous.log"))
        # Browser stores its style and favourites by origin, so ports only move when they are taken.
        # Servers of other homes may be choosing ports too, and hold this lock until they listen.
        with FileLock(storage.downloads() / "ports.lock"):
            bolt = _free_port(state.bolt)
            state = replace(state, bolt=bolt, http=_free_port(state.http, bolt), pid=None, ready=False)
            state.save(self.state_file)
            with storage.replacing(self._config) as file:
                file.write(configuration(state.bolt, state.http, repair).encode())
            if not (self.folder / "data" / "databases" / "system").exists():
                programs.set_first_password(jars, self.folder, state.password)
            replace(state, pid=programs.spawn(jars, self.folder, self._console)).save(self.state_file)
            self._wait_for_start()

    def _wait_for_start(self) -> None:
        """Or for its failure."""
        deadline = time.monotonic() + PATIENCE
        while " Started." not in _text(self._console) and self._process() and not self._has_damaged_log():
            if time.monotonic() > deadline:
                raise KbcError(
                    f"The private Neo4j is still starting; its log is {self._debug_log}. "
                    "Run the command again to go on waiting, or `kbc server stop` to give up."
                )
            time.sleep(0.1)

    def _has_damaged_log(self) -> bool:
        """And is not repairing it."""
        return bool(_DAMAGE.search(_text(self._debug_log))) and f"{STRICT_RECOVERY}=false" not in _text(self._config)

    def _repair(self) -> None:
        """Neo4j replays the transaction log up to the damage, and moves the rest into an archive."""
        self.kill()
        self.disk.require(self.disk.needed_to_write())  # it would take a lack of room for damage, too
        earlier = set(self.folder.glob("data/**/corrupted-*.zip"))
        with progress.stage("Repairing the store"):
            self._launch(repair=True)
        for archive in set(self.folder.glob("data/**/corrupted-*.zip")) - earlier:
            logger.warning(
                "The private Neo4j's transaction log was damaged, as a full disk can leave it. All that was written "
                f"before the damage is back, and the rest of the log is kept in {archive}. "
                "Repeat any command that failed."
            )

    def _check_started(self) -> None:
        """The server also says that it has started when its database has not."""
        log = _text(self._debug_log) + _text(self._console)
        if self._process() and " Started." in log and "Failed to start Database" not in log:
            return
        self.kill()
        self.disk.require(self.disk.needed_to_write())
        lines = log.splitlines()
        causes = [line for line in lines if line.startswith("Caused by") or "ERROR" in line] or lines
        raise KbcError(
            f"The private Neo4j did not start. Put right the cause below, or restore {self.folder} from a backup. "
            f"Its logs are {self._console} and {self._debug_log}.\n" + "".join(causes[-1:])
        )

    def _is_recorded(self) -> bool:
        """Whether server.json describes a running server. If it was rewritten, its ports may be another's."""
        process = self._process()
        return process is not None and process.pid == self._state().pid

    def _process(self) -> psutil.Process | None:
        state = load_state(self.state_file)
        return programs.find(self.folder, state.pid if state else None)

    def _state(self) -> State:
        if state := load_state(self.state_file):
            return state
        raise KbcError(
            f"{self.state_file}, which holds the private server's password, is missing or damaged. "
            "Run `kbc server start`, which sets a new password and keeps the graph."
        )


def _text(log: Path) -> str:
    return log.read_text("utf-8", "replace") if log.exists() else ""


def _free_port(first: int, taken: int | None = None) -> int:
    for port in range(first, first + 200):
        with suppress(OSError):
            if port != taken:
                socket.create_server((LOOPBACK, port)).close()
                return port
    raise KbcError(f"No port from {first} to {first + 199} is free for the private Neo4j. Free one and try again.")
