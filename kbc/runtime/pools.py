"""A thread pool that reports progress, and stops at Ctrl-C or the first failure."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

from kbc.runtime import progress


def pooled[T, R](description: str, work: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    """Results in order."""
    abandoned, callers = threading.Event(), progress.listener()
    failures: list[Exception] = []

    @contextmanager
    def listener(description: str, total: int | None) -> Iterator[progress.Advance]:
        """Ctrl-C reaches the main thread only, so the others look whenever they report progress."""

        def advance_or_stop(steps: int) -> None:
            if abandoned.is_set():
                raise CancelledError
            advance(steps)

        with callers(description, total) as advance:
            yield advance_or_stop

    def task(item: T) -> R:
        if failures:
            raise failures[0]
        try:
            with progress.reporting_to(listener):
                return work(item)
        except Exception as error:
            failures.append(error)
            raise

    results = []
    with progress.stage(description, len(items)) as advance:
        pool = ThreadPoolExecutor(threads)
        try:
            for result in pool.map(task, items):
                results.append(result)
                advance(1)
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
    return results
