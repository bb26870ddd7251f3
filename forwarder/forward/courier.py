"""Carrying the log to one destination, a span of events at a time, and saving the position after each.

A refusal proves nothing about an event while the destination refuses everything. So an event is set aside only if
others were accepted since it was first refused, and it is then refused again. Until then its span is *held*: later
ones are tried, and the saved position stays before it.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import pairwise
from typing import NamedTuple

import orjson

from forwarder.events.content import without_content
from forwarder.fields import to_json
from forwarder.forward.destination import REQUEST_BYTES, Destination, Refused, TryLater
from forwarder.pacing import DESTINATION_CEILING_SECONDS, POLL_SECONDS, finishing, pause
from forwarder.store import Db, Store, counters, log, rejects
from forwarder.store.readers import Lease
from forwarder.troubles import Troubles
from forwarder.units import SECOND, Clock, format_duration, plural

logger = logging.getLogger(__name__)

Refusals = dict[bytes, str]  # The reason, by the event's line.
_OWN = b'"event":"forwarder.'


class Span(NamedTuple):
    after: int
    last: int
    lines: list[bytes]  # Those that this destination is to get.
    damage: list[str]
    is_full: bool  # It ends because of its size, and not because the log does.


class Held(NamedTuple):
    after: int
    last: int
    accepted: int  # How many events the destination had accepted when it last refused these.


class Outcome(NamedTuple):
    """Of one request."""

    again: list[list[bytes]]  # The requests that it leaves to be made.
    accepted: int = 0
    has_refusal: bool = False
    fault: str | None = None  # The reason to wait before the next.


class Courier:
    def __init__(
        self,
        name: str,
        destination: Destination,
        store: Store,
        lease: Lease,
        troubles: Troubles,
        clock: Clock,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        self._name, self._destination, self._target = name, destination, destination.target
        self._store, self._lease, self._troubles, self._clock, self._sleep = store, lease, troubles, clock, sleep
        self._cursor = 0  # The last event that has been tried.
        self._held = deque[Held]()
        self._accepted = 0
        self._vouched = 0  # An acceptance vouches for one span only, in case the destination has broken since.
        self._failures = 0  # In a row.
        self._retry_held_at = 0

    async def run(self) -> None:
        self._cursor = (await self._store.read(self._lease.reader)).position or 0
        async with self._destination:
            while True:
                if wait := await finishing(self._step(), unless=lambda: self._failures > 0):
                    await self._sleep(wait)

    async def _step(self) -> float:
        """Returns how long to wait before the next."""
        if not (self._held and self._is_vouched_for(self._held[0].accepted)):
            span, retries = await self._store.read(self._read_next)
            if retries:
                await self._retry_rejects(retries)
            if span.last > span.after:
                self._cursor = span.last
                if not await self._carry(span):
                    return self._pause()
                return 0 if span.is_full or self._held else POLL_SECONDS  # Waiting makes for fewer, fuller requests.
            if not self._held or self._clock() < self._retry_held_at:
                return 0 if retries else POLL_SECONDS
        after, last, accepted = self._held.popleft()
        await self._carry(await self._store.read(self._read, after, last), accepted)
        return 0

    async def _carry(self, span: Span, accepted_when_held: int | None = None) -> bool:
        """False if the span had to be held."""
        accepted = self._accepted
        refused, accepted_before = await self._deliver(span.lines)
        while refused and self._accepted > accepted:  # It may have recovered half-way.
            accepted = self._accepted
            refused, _ = await self._deliver(list(refused))
        if refused and not self._is_vouched_for(accepted_before if accepted_when_held is None else accepted_when_held):
            self._held.append(Held(span.after, span.last, self._accepted))
            await self._fail(f"It refuses every event that is left. {next(iter(refused.values()))}")
            self._retry_held_at = self._clock() + int(self._pause() * SECOND)
            return False
        await self._store.write(self._save, span, refused)
        if refused:
            self._vouched = self._accepted
        # Reporting the refusal of our own reports would never end.
        if reasons := span.damage + [reason for line, reason in refused.items() if _OWN not in line[:160]]:
            reason = f"Set aside for {self._name}: {plural(len(reasons), 'event')}. {reasons[0]}"
            self._troubles.report("events_rejected", reason, count=len(reasons), destination=self._name)
        return True

    def _is_vouched_for(self, accepted_before: int) -> bool:
        return self._accepted > max(accepted_before, self._vouched)

    async def _deliver(self, lines: list[bytes]) -> tuple[Refusals, int]:
        """Keep trying until each line is delivered, or is refused by itself.

        Also returns how many events the destination had accepted, in all, before its first refusal here.
        """
        refused: Refusals = {}
        requests, accepted_before = self._destination.requests(lines), None
        while requests:
            wave, requests = requests[: self._destination.width], requests[self._destination.width :]
            outcomes = await asyncio.gather(*(self._send(request, refused) for request in wave))
            requests[:0] = [request for outcome in outcomes for request in outcome.again]
            if accepted_before is None and any(outcome.has_refusal for outcome in outcomes):
                # Other requests of this wave may have been handled earlier, so they prove nothing.
                accepted_before = self._accepted + sum(o.accepted for o in outcomes if not o.has_refusal)
            if accepted := sum(outcome.accepted for outcome in outcomes):
                if self._failures:
                    logger.info("The destination %s takes events again", self._name)
                self._accepted, self._failures = self._accepted + accepted, 0
            if fault := next((outcome.fault for outcome in outcomes if outcome.fault), None):
                await self._fail(fault)
                await self._sleep(self._pause())
        return refused, accepted_before or 0

    async def _send(self, lines: list[bytes], refused: Refusals) -> Outcome:
        """One request. Lines that are refused by themselves are added to `refused`."""
        try:
            failures = await self._destination.send(lines)
        except TryLater as later:
            return Outcome([lines], fault=str(later))
        except Refused as refusal:
            if len(lines) > 1:
                return Outcome(_split(lines, refusal.suspect), has_refusal=True)
            failures = {0: refusal}
        refused |= {lines[place]: str(failure) for place, failure in failures.items() if isinstance(failure, Refused)}
        later_ones = {place: str(failure) for place, failure in failures.items() if isinstance(failure, TryLater)}
        return Outcome(
            again=[[lines[place] for place in later_ones]] if later_ones else [],
            accepted=len(lines) - len(failures),
            has_refusal=len(failures) > len(later_ones),
            fault=next(iter(later_ones.values()), None),
        )

    async def _retry_rejects(self, retries: dict[int, bytes]) -> None:
        """They are narrowed anew, because the settings may have changed."""
        lines = {id_: line for id_, kept in retries.items() if kept for line in self._narrow([kept])}
        refused, _ = await self._deliver(list(lines.values()))
        reasons = {id_: refused[line] for id_, line in lines.items() if line in refused}
        reasons |= {id_: "It is damaged in the store." for id_, kept in retries.items() if not kept}
        await self._store.write(self._lease.check)
        await self._store.write(rejects.settle, retries, reasons, self._clock())

    async def _fail(self, fault: str) -> None:
        self._failures += 1
        if self._failures == 1:
            logger.warning("The destination %s failed, and will be tried again. %s", self._name, fault)
        now = self._clock()
        lasted = now - await self._store.write(self._lease.fail, fault, now)
        if lasted >= self._target.stalled_after:
            reason = f"{self._name} has been failing for {format_duration(lasted)}; its events wait. {fault}"
            self._troubles.report("destination_stalled", reason, destination=self._name)

    def _pause(self) -> float:
        return pause(self._failures, DESTINATION_CEILING_SECONDS)

    def _save(self, db: Db, span: Span, refused: Refusals) -> None:
        now = self._clock()
        self._lease.advance(db, min([self._cursor, *(held.after for held in self._held)]))
        if span.lines:
            self._lease.succeed(db, now)
        rejects.add(db, self._name, refused, now)
        for damage in span.damage:
            rejects.add(db, self._name, {b"": damage}, now)
        counters.add(db, {counters.DELIVERED + self._name: len(span.lines) - len(refused)}, now)

    def _read_next(self, db: Db) -> tuple[Span, dict[int, bytes]]:
        return self._read(db, self._cursor), rejects.to_retry(db, self._name)

    def _read(self, db: Db, after: int, through: int | None = None) -> Span:
        """Whole blocks: up to `through`, or as many as fill one wave of requests."""
        lines: list[bytes] = []
        damage, last = [], after
        room = self._destination.width * REQUEST_BYTES - log.BLOCK_BYTES
        for block in log.blocks_after(db, after):
            if room <= 0 if through is None else block.last > through:
                break
            last = block.last
            try:
                found = block.lines()
            except log.Damaged as error:
                damage.append(f"{error}.".capitalize())
                continue
            room -= sum(map(len, found)) + self._destination.overhead * len(found)
            lines += found
        return Span(after, last, self._narrow(lines), damage, room <= 0)

    def _narrow(self, lines: list[bytes]) -> list[bytes]:
        target = self._target
        if target.model_fields_set & {"match", "except_"}:
            lines = [line for line in lines if self._wants(line)]
        if not target.content:
            marked = b'"content_fields":'
            lines = [to_json(without_content(orjson.loads(line))) + b"\n" if marked in line else line for line in lines]
        return lines

    def _wants(self, line: bytes) -> bool:
        try:
            return self._target.wants(orjson.loads(line))
        except Exception:  # A JSONPath can fail on an odd event, which is then better sent than lost.
            return True


def _split(lines: list[bytes], suspect: int | None) -> list[list[bytes]]:
    """Smaller requests. The suspect goes alone: those before it may be stored, and are then sent only once more."""
    cuts = {0, len(lines) // 2, len(lines)}
    if suspect is not None and 0 <= suspect < len(lines):
        cuts |= {suspect, suspect + 1}
    return [lines[start:stop] for start, stop in pairwise(sorted(cuts))]
