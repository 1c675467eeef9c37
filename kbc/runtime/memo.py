"""A cache for methods whose results are large: it keeps a few, and goes when its object does."""

import weakref
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, cast


def cached_method[F: Callable[..., Any]](size: int) -> Callable[[F], F]:
    def decorate(method: F) -> F:
        return cast(F, cached_property(lambda self: lru_cache(size)(partial(method, weakref.proxy(self)))))

    return decorate
