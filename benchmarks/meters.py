"""Time and peak memory, of a call or of a command."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from kbc.cache import background


@dataclass
class Measured:
    result: object
    seconds: float
    gigabytes: float
    cpu_seconds: float = 0


def measured(work, processes=lambda: [psutil.Process()]):
    """Memory is the highest sum of the processes' resident sets."""
    peak, done = 0, threading.Event()

    def watch():
        nonlocal peak
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in processes()))
            if done.wait(0.05):
                return

    watcher = threading.Thread(target=watch)
    started = time.perf_counter()
    watcher.start()
    try:
        result, seconds = work(), time.perf_counter() - started
    finally:
        done.set()
        watcher.join()
    return Measured(result, seconds, peak / 2**30)


def command(base, *arguments, with_server=False, python=sys.executable):
    """Run kbc on the private server of `base`. The result is what --json printed.

    The background process that holds the model counts as part of the command.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    words = [python, "-P", "-m", "kbc", *map(str, arguments), *["--json"] * (arguments != ("--help",))]
    server = [psutil.Process(json.loads((base.server.folder / "server.json").read_text())["pid"])] * with_server
    before = sum(map(_cpu_seconds, _model_process())) + sum(os.times()[2:4])
    child = psutil.Popen(words, env=environment | {"KBC_HOME": str(base.home)}, stdout=subprocess.PIPE)
    run = measured(lambda: child.communicate()[0], lambda: [child, *server, *_model_process()])
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, words)
    run.result = json.loads(run.result) if "--json" in words else None
    run.cpu_seconds = sum(map(_cpu_seconds, _model_process())) + sum(os.times()[2:4]) - before
    return run


def _model_process():
    with suppress(OSError, ValueError, psutil.Error):
        return [psutil.Process(background._read_record()["pid"])]
    return []


def _cpu_seconds(process):
    return sum(process.cpu_times()[:2])
