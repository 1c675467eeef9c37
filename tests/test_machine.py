import psutil
import pytest

from kbc.graph.server.config import configuration, java
from kbc.runtime import machine

GB = 1 << 30


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Control groups as Linux shows them, on a host with 512 GB."""
    host = psutil.virtual_memory()._replace(total=512 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: host)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.mark.parametrize(
    ("files", "gigabytes"),
    [
        ({}, 512),
        ({"cgroup": "0::/", "memory.max": "max"}, 512),
        ({"cgroup": "0::/", "memory.max": 4 * GB}, 4),
        ({"cgroup": "0::/job/step", "job/memory.max": 4 * GB, "job/step/memory.max": "max"}, 4),
        ({"cgroup": "5:cpu:/docker/a\n4:memory:/docker/a", "memory/memory.limit_in_bytes": 4 * GB}, 4),
        ({"cgroup": "4:memory:/", "memory/memory.limit_in_bytes": 2**63 - 4096}, 512),
    ],
)
def test_the_memory_limit_is_the_tightest_one(container, files, gigabytes):
    container(files)
    assert machine.memory_limit() == gigabytes * GB


def test_the_server_is_sized_for_its_container(container, tmp_path):
    container({"cgroup": "0::/", "memory.max": 4 * GB})
    assert "-Xmx819m" in java(tmp_path, "Main")
    assert "server.memory.pagecache.size=409m" in configuration(1, 2)
