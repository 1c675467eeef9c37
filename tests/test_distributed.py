"""Two processes under torchrun."""

import json
import socket
import subprocess
import sys

import numpy as np
from graphs import snapshot, taxonomy

TRUTH, KEPT = taxonomy(species=400, kept=0.8)

KILLED = """
import os, signal, sys
from kbc.commands import main
from kbc.ranking import training_set

if sys.argv.pop(1) == os.environ["RANK"]:
    training_set.ask_about = lambda *_: signal.raise_signal(signal.SIGKILL)
main()
"""


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    return subprocess.run([sys.executable, "-m", *launcher, *map(str, arguments)], capture_output=True, text=True)


def quality(proposals):
    return len(proposals), np.mean([(p["head"], p["relation"], p["tail"]) in TRUTH for p in proposals])


def test_two_processes_write_once_what_one_would(base, kbc):
    base.import_triples(KEPT)
    result = torchrun("-m", "kbc", "propose", "--seed", 5, "--json")
    assert result.returncode == 0, result.stderr
    together = json.loads(result.stdout)["proposals"]
    assert [run.command for run in base.runs()] == ["propose", "import"]
    assert len(base.proposals()) == len(together) > 150
    kbc("train", "--refit", "--seed", 5)
    np.testing.assert_allclose(quality(together), quality(kbc("propose", "--seed", 5, "--json")["proposals"]), 0.03)


def test_a_killed_worker_leaves_the_graph_intact(base, tmp_path):
    base.import_triples(KEPT)
    before, script = snapshot(base), tmp_path / "together.py"
    script.write_text(KILLED)
    arguments = ["propose", "--seed", 6, "--min-confidence", 0.5, "--json"]
    assert torchrun(script, 1, *arguments).returncode != 0
    assert snapshot(base) == before
    count, right = quality(json.loads(torchrun(script, "nobody", *arguments).stdout)["proposals"])
    assert count > 150
    assert right > 0.9
