"""A cache for the hot path."""

from collections.abc import Callable, Sized
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(dict[K, V]):
    """A dict that computes what it lacks, so that a hit costs no Python call.

    Senders choose the keys, so it is bounded by their size, which `lru_cache` is not. When full it starts afresh.
    """

    def __init__(self, compute: Callable[[K], V], weigh: Callable[[K], int] | None = None, budget: int = 2**20) -> None:
        self._compute, self._weigh, self._budget, self._used = compute, weigh, budget, 0

    def __missing__(self, key: K) -> V:
        value = self._compute(key)
        weight = 100 + (self._weigh(key) if self._weigh else len(key) if isinstance(key, Sized) else 0)
        self._used += weight
        if self._used > self._budget:
            self.clear()
            self._used = weight
        if weight < self._budget:
            self[key] = value
        return value
