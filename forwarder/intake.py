"""The step that earns a 200: drop known ids, append the rest with their matches, and sync.

Requests that arrive during one commit share the next, so the cost of syncing falls as the load rises.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from forwarder.batch import Batch
from forwarder.store import Db, Store, StoreError, counters, log
from forwarder.store.ids import KnownIds
from forwarder.troubles import Troubles
from forwarder.units import MIB, SECOND, Clock, format_size

T = TypeVar("T")

# Shares of the store's capacity. The last part is left for alerts and Forwarder's own events.
PRUNE_AT, WARN_AT, READY_AGAIN_AT, FULL_AT = 0.75, 0.8, 0.9, 0.95
PATIENCE_SECONDS = 8  # After this long in one commit, senders are told to try again.
WARM_UP_SECONDS = 2
GATHER_SECONDS = 0.005  # The longest that a commit waits for as many requests as were under way at the last.
GROUP_BYTES = 3 * MIB  # Of decoded events that wait for the next commit. More would save nothing, and cost memory.
_FULL = "the store is full of undelivered events, rejects and known ids. See `forwarder status`"


class Unavailable(Exception):
    """The events may not have been kept, and should be sent again."""


class _Request(NamedTuple):
    batches: list[Batch]
    joined: int  # How many senders' requests it is.
    kept: asyncio.Future[None]


class Intake:
    def __init__(self, store: Store, max_size: int, troubles: Troubles, clock: Clock) -> None:
        self.max_size = max_size
        self.fault: str | None = None  # Why events cannot be kept just now.
        self.counts = Counter[str]()  # They join the store's counters once a second.
        self._store, self._troubles, self._clock = store, troubles, clock
        self._ids = KnownIds()
        self._thread = ThreadPoolExecutor(1, "intake")
        self._queue: list[_Request] = []
        self._queued_bytes = 0
        self._arrived, self._taken = asyncio.Event(), asyncio.Event()

    async def room(self) -> None:
        """Wait until it is worth decoding another request."""
        while self._queued_bytes > GROUP_BYTES:
            self._taken.clear()
            await self._taken.wait()

    def keep(self, batches: list[Batch], joined: int = 1) -> asyncio.Future[None]:
        """Done once the events are on disk. It fails with Unavailable if they may not be."""
        request = _Request(batches, joined, asyncio.get_running_loop().create_future())
        self._queue.append(request)
        self._queued_bytes += sum([len(batch.lines) for batch in batches])
        self._arrived.set()
        return request.kept

    def warm_up(self) -> None:
        """Build the filter of known ids. With a great many, the rest is built while requests are served."""
        deadline = time.monotonic() + WARM_UP_SECONDS
        while self._tidy(Counter()) and not self._ids.filter_is_built and time.monotonic() < deadline:
            pass

    async def run(self) -> None:
        tidied, more_to_tidy, senders = 0, True, 0
        while True:
            if not self._queue and not more_to_tidy:
                await self._await_requests(1, seconds=1)
            if self._queue:  # Busy senders would otherwise settle into two halves, which take turns to be committed.
                await self._await_requests(senders, GATHER_SECONDS)
            group = self._take()
            try:
                await self._commit(group)
                senders = _count(group + self._queue)
                if abs(self._clock() - tidied) >= (SECOND // 10 if more_to_tidy else SECOND) or not group:
                    more_to_tidy, tidied = await self._count_and_tidy(), self._clock()
            except StoreError as error:
                more_to_tidy = False
                self._refuse(group, f"the store cannot be written ({error})")
            finally:
                _settle(group, "an internal error")

    async def close(self) -> None:
        """Save the last counts, once `run` has been cancelled."""
        with suppress(StoreError):
            await self._count_and_tidy()

    async def _count_and_tidy(self) -> bool:
        counts, self.counts = self.counts, Counter()  # Now, because the thread saves them even if we are cancelled.
        try:
            return await self._in_thread([], self._tidy, counts)
        except StoreError:
            self.counts += counts
            raise

    async def _await_requests(self, count: int, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while _count(self._queue) < count and self._queued_bytes <= GROUP_BYTES:
                    self._arrived.clear()
                    await self._arrived.wait()

    def _take(self) -> list[_Request]:
        group, self._queue, self._queued_bytes = self._queue, [], 0
        self._taken.set()
        return group

    async def _commit(self, group: list[_Request]) -> None:
        batches = [batch for request in group for batch in request.batches]
        new = await self._in_thread(group, self.append, batches) if batches else 0
        if new is not None:
            duplicates = sum([len(batch.ids) for batch in batches]) - new
            self.counts.update(
                {counters.REQUESTS: _count(group), counters.EVENTS: new, counters.DUPLICATES: duplicates}
            )
            _settle(group, None)
        elif len(group) == 1:
            self._refuse(group, _FULL)
        else:
            for request in group:  # A small one may fit, and a resent one needs no room.
                await self._commit([request])

    async def _in_thread(self, group: list[_Request], work: Callable[..., T], *args: Any) -> T:
        """While the work is overdue, `group` and whatever else arrives are told to try again."""
        done = asyncio.get_running_loop().run_in_executor(self._thread, work, *args)
        patience: float = PATIENCE_SECONDS
        while not (await asyncio.wait([done], timeout=patience))[0]:
            self._refuse(group + self._take(), "the store does not answer")
            patience = 0.1
        return done.result()

    def _refuse(self, group: list[_Request], fault: str) -> None:
        self.fault = fault
        self._troubles.report("store_unavailable", f"Senders are told to try again later: {fault}.")
        _settle(group, fault)

    def append(self, batches: list[Batch]) -> int | None:
        """One synced transaction. Returns how many of the events were new, or None if there is no room for them."""
        now, ids = self._clock(), list(chain.from_iterable([batch.ids for batch in batches]))
        with self._store.transaction() as db, log.locked(db) as head:
            places = self._ids.new_places(db, head, ids)
            if len(places) < len(ids):
                batches, ids = _only(batches, places), [ids[place] for place in places]
            blocks = log.pack(batches)
            needed = 16 * len(ids) + sum([len(block.data) + len(block.matches) for block in blocks])
            if ids and self._make_room(db, needed) > FULL_AT:
                return None
            log.append(db, head, blocks, now)
            self._ids.add(db, head, ids, now)
        return len(ids)

    def _tidy(self, counts: Counter[str]) -> bool:
        """Upkeep, which also finds out when a fault is over. True if there may be more."""
        now = self._clock()
        with self._store.transaction(sync=False) as db, log.locked(db) as head:
            counters.add(db, counts, now)
            more = self._ids.tidy(db, head, now)
            fill = self._make_room(db, 0)
        if fill > WARN_AT:
            reason = f"The store is {min(fill, 1):.0%} full of undelivered events, rejects and known ids"
            self._troubles.report("store_filling", f"{reason} (`max_size` is {format_size(self.max_size)}).")
        self.fault = _FULL if fill > (READY_AGAIN_AT if self.fault == _FULL else FULL_AT) else None
        return more

    def _make_room(self, db: Db, needed: int) -> float:
        """Delete delivered history if space is short. Returns how full the store will be with `needed` more bytes."""
        capacity = self._store.capacity(db, self.max_size)
        can_fit = needed < capacity * FULL_AT
        while (size := self._store.size(db) + needed) > capacity * PRUNE_AT and can_fit:
            if not log.prune(db, free=int(size - capacity * PRUNE_AT) + min(capacity // 50, 2**22)):
                break
        return size / capacity


def _count(group: list[_Request]) -> int:
    return sum([request.joined for request in group])


def _only(batches: list[Batch], places: Sequence[int]) -> list[Batch]:
    """The batches, cut down to the events at these places among all of theirs."""
    wanted, start, result = set(places), 0, []
    for batch in batches:
        own = [place for place in range(len(batch.ids)) if start + place in wanted]
        start += len(batch.ids)
        if own:
            result.append(batch if len(own) == len(batch.ids) else batch.only(own))
    return result


def _settle(group: list[_Request], fault: str | None) -> None:
    for *_, kept in group:
        if kept.done():
            continue
        if fault:
            kept.set_exception(Unavailable(fault))
        else:
            kept.set_result(None)
