"""The command line's background process, through real commands."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from graphs import taxonomy

from kbc.cache import background

TRUTH, KEPT = taxonomy(species=120, kept=0.8, families=6)
GAP = min(TRUTH - set(KEPT))


@pytest.fixture
def command(base, monkeypatch, tmp_path):
    def run(*words):
        done = subprocess.run([sys.executable, "-m", "kbc", *words, "--json"], capture_output=True, text=True)
        return json.loads(done.stdout) if done.returncode == 0 else done.stderr

    monkeypatch.setenv(background.SWITCH, "1")
    base.import_triples(KEPT)
    monkeypatch.setenv("KBC_CACHE", str(tmp_path))  # or any other test's `server stop` would end the process
    yield run
    background.stop()


def process():
    return psutil.Process(background._read_record()["pid"])


def test_it_answers_as_a_command_alone_would_and_never_from_an_old_graph(base, command):
    question = ("predict", *GAP[:2], "--top", "1")
    (first,), kept = command(*question), process()
    assert first["answers"][0]["entity"] == GAP[2]
    assert first["answers"][0]["confidence"] == base.predict([(*GAP[:2], None)], 1)[0].answers[0].confidence
    assert background._record().stat().st_mode & 0o077 == 0

    assert "Both ends" in command("predict", "_", GAP[1])
    base.import_triples([GAP])
    assert command(*question)[0]["answers"][0]["entity"] != GAP[2]
    assert process() == kept

    os.kill(kept.pid, signal.SIGKILL)
    assert command("explain", *GAP)["stored"]
    second = process()
    assert second != kept
    background.stop()
    second.wait(10)
    assert not background._record().exists()
