"""Storm control: what one channel is to be sent next. It does no I/O, and is told the time.

A new notice is tried at once, the most severe first, until the minute's burst is spent; critical ones have a burst of
their own. The rest go in a digest. Notices that failed are retried in rounds, apart from new ones so that they hold
none up, and as one digest if they are more than a few.
"""

from collections import deque
from typing import NamedTuple

from forwarder.notify.outbox import Notice, Pending
from forwarder.pacing import CHANNEL_CEILING_SECONDS, pause
from forwarder.units import MINUTE, SECOND

FEW = 3
DIGEST_AFTER = 5 * SECOND  # So that a digest does not leave in the middle of the storm that it sums up.


class Plan(NamedTuple):
    singly: list[Notice]  # In this order.
    digest: bool  # Then, whether to sum up all others that are pending.


class StormControl:
    def __init__(self, burst: int) -> None:
        self.retry_at = 0
        self.is_failing = False
        self._burst, self._critical_burst = deque[int](maxlen=burst), deque[int](maxlen=burst)  # Times of sending.
        self._rounds = self._digest_at = 0

    def plan(self, pending: Pending, now: int) -> Plan:
        waiting, failing, _ = pending
        new = [notice for notice in waiting if self._spend_burst(notice, now)]
        digest = bool(waiting) and not new and now >= max(self._digest_at, waiting[0].created + DIGEST_AFTER)
        retried: list[Notice] = []
        if not failing:
            self._rounds = 0
        elif now >= self.retry_at and not any(notice.is_critical for notice in new):
            self._rounds += 1
            if sum(not notice.updates_incident for notice in failing) > FEW:
                digest = True
            else:
                retried = failing[:FEW]
        if digest:
            self._digest_at = now + MINUTE
        if (new or digest) and not retried:  # If the channel is back, it is to hear of these first.
            retried = [notice for notice in failing[:FEW] if notice.is_critical]
        return Plan(sorted(new + retried, key=lambda notice: (-notice.rank, notice.id)), digest)

    def succeeded(self, now: int) -> None:
        if self.is_failing:  # The channel is back.
            self.retry_at, self.is_failing = now, False

    def failed(self, now: int) -> None:
        self.is_failing = True
        if now >= self.retry_at:
            self.retry_at = now + int(pause(self._rounds + 1, CHANNEL_CEILING_SECONDS) * SECOND)

    def _spend_burst(self, notice: Notice, now: int) -> bool:
        if notice.updates_incident:
            return True
        burst = self._critical_burst if notice.is_critical else self._burst
        if len(burst) == burst.maxlen and now - burst[0] < MINUTE:
            return False
        burst.append(now)
        return True
