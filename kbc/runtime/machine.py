"""What this process may use of the machine."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

MEMBERSHIP, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_limit() -> int:
    """In bytes: the machine's memory, or less where a container or a job scheduler sets a limit."""
    limits = [psutil.virtual_memory().total]
    for file in _limit_files():
        with suppress(OSError, ValueError):  # a group without a limit has no file, or says "max"
            limits.append(int(file.read_bytes()))
    return min(limits)


def _limit_files() -> Iterator[Path]:
    """Those of this process's control group and of all above it. A container often sees its own as the root."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:  # version 2
                yield CGROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield CGROUPS / "memory" / folder / "memory.limit_in_bytes"
