"""Long work reports here and never prints. The command line installs a listener that draws it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _: None)


_listener: ContextVar[Listener] = ContextVar("progress", default=_silent)


def listener() -> Listener:
    return _listener.get()


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    return listener()(description, total)


def track(description: str, items: Sequence[T]) -> Iterator[T]:
    with stage(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
