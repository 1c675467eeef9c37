"""A cache for methods whose results are large: it keeps a few, and goes when its object does."""

import weakref
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def cached_method(size: int) -> Callable[[F], F]:
    def decorate(method: F) -> F:
        return cast(F, cached_property(lambda self: lru_cache(size)(partial(method, weakref.proxy(self)))))

    return decorate
