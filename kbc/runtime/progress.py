"""Long work reports here and never prints. The command line installs a listener that draws it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from weakref import WeakSet

Advance = Callable[[int], None]
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]


def _silent(description: str, total: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _: None)


_listener: ContextVar[Listener] = ContextVar("progress", default=_silent)
_loops: ContextVar[WeakSet[Generator[object]]] = ContextVar("loops")


def listener() -> Listener:
    return _listener.get()


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Every stage has ended on leaving, even that of a loop which an error's traceback keeps alive."""
    token, loops_token = _listener.set(listener), _loops.set(WeakSet())
    try:
        yield
    finally:
        for loop in list(_loops.get()):
            loop.close()
        _loops.reset(loops_token)
        _listener.reset(token)


def stage(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    return listener()(description, total)


def track[T](description: str, items: Sequence[T]) -> Iterator[T]:
    loop = _tracked(description, items)
    _loops.get(WeakSet()).add(loop)
    return loop


def _tracked[T](description: str, items: Sequence[T]) -> Generator[T]:
    with stage(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
