"""Values that are worked out once, while several threads are fitting."""

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

R = TypeVar("R")


class Memo:
    """Remembers values by their keys."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = defaultdict(Lock)

    def get(self, key: Hashable, compute: Callable[[], R]) -> R:
        """Computes a value once, however many threads ask for it."""
        with self._locks[key]:
            if key not in self._values:
                self._values[key] = compute()
            return self._values[key]


class _UnlockedProperty(functools.cached_property):
    """Python 3.12's `cached_property`. That of 3.11 has one lock for all instances, so fits would take turns."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))


cached_property = functools.cached_property if TYPE_CHECKING else _UnlockedProperty
