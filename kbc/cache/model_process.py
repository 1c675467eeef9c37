"""The background process itself. `background` starts it and talks to it."""

import itertools
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from kbc.cache.kept import KeptCompleter
from kbc.errors import KbcError
from kbc.runtime import progress

IDLE = 300  # seconds


def main() -> None:
    with Listener(authkey=sys.stdin.readline().strip().encode()) as listener:
        address = str(listener.address)

        def leave(*_: object) -> None:
            """At once, even from the middle of a fit. Files are written whole or not at all."""
            listener.close()
            with suppress(OSError):
                Path(address).parent.rmdir()
            os._exit(0)

        signal.signal(signal.SIGTERM, leave)
        print(json.dumps(address), flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe any more
        os.chdir(Path.cwd().anchor)
        kept = KeptCompleter()
        while True:
            idle = threading.Timer(IDLE, leave)
            idle.start()
            try:
                with suppress(AuthenticationError), listener.accept() as connection:
                    idle.cancel()
                    _serve(connection, kept, leave)
            except BaseException:  # the caller then does the work itself, and shows what went wrong
                leave()
            idle.cancel()


def _serve(connection: Connection, kept: KeptCompleter, leave: Callable[[], None]) -> None:
    folder, call = connection.recv()
    sending, numbers, done = threading.Lock(), itertools.count(), threading.Event()

    def send(*message: object) -> None:
        with sending:
            connection.send(message)

    @contextmanager
    def listener(description: str, total: int | None) -> Iterator[progress.Advance]:
        send("begin", number := next(numbers), description, total)
        try:
            yield lambda steps: send("advance", number, steps)
        finally:
            send("end", number)

    def watch() -> None:
        """The caller sends nothing more, so the connection only stirs when it closes, as at Ctrl-C."""
        with suppress(OSError):
            connection.poll(None)
        if not done.is_set():
            leave()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        with chdir(folder), progress.reporting_to(listener):
            outcome = "result", kept.answer(call)
    except KbcError as error:
        if error.__cause__:  # perhaps a limit or a setting that only this process has
            raise
        outcome = "error", str(error)
    done.set()
    send(*outcome)
    watcher.join()


if __name__ == "__main__":
    main()
