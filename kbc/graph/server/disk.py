"""The room on the private store's disk. Neo4j garbles its transaction log when it runs out, so kbc stops short."""

import shutil
from contextlib import suppress
from pathlib import Path

from kbc.errors import KbcError

MB = 1 << 20
TO_RUN = 8 * MB  # for a new store, and the server's messages
RESERVE = 32 * MB  # for the batches that are being committed


class Disk:
    def __init__(self, store: Path) -> None:
        self._store = store

    def free(self) -> int:
        return shutil.disk_usage(self._store).free

    def needed_to_write(self) -> int:
        """A commit goes to the log at once, and takes up to as much again when it later reaches the store's files."""
        logged = 0
        for log in self._store.glob("data/transactions/neo4j/*"):
            with suppress(FileNotFoundError):  # the server prunes old ones
                logged += log.stat().st_size
        return RESERVE + logged

    def require(self, needed: int) -> None:
        if (free := self.free()) < needed:
            disk = next(folder for folder in (self._store, *self._store.parents) if folder.is_mount())
            raise KbcError(
                f"The disk at {disk} is too full for the private Neo4j in {self._store}: {free // MB:,} MB are free, "
                f"and it needs {-(-needed // MB):,} MB to go on. What it has stored is safe. "
                "Free some space, and run the command again."
            )
