"""The one thread on which the console reads the store and renders, so that browsing takes little from intake."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

MAX_WAITING = 32
REST_FACTOR, MAX_REST_SECONDS = 6, 0.25


class Busy(Exception):
    """Too many requests wait for the thread."""


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "console")
        self._waiting = 0
        self._rested_at = 0.0

    async def run(self, work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        if self._waiting >= MAX_WAITING:
            raise Busy
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(self._politely, lambda: work(*args, **kwargs)))
        finally:
            self._waiting -= 1

    def _politely(self, work: Callable[[], R]) -> R:
        """Threads share one interpreter, so this one rests for as much of its time as others wanted too."""
        time.sleep(max(self._rested_at - time.monotonic(), 0))
        own, everyone = time.thread_time(), time.process_time()
        try:
            return work()
        finally:
            own, everyone = time.thread_time() - own, time.process_time() - everyone
            self._rested_at = time.monotonic() + min(REST_FACTOR * min(own, everyone - own), MAX_REST_SECONDS)
