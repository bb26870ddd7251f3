"""One channel's sender, and its storm control.

A new notice is tried at once, the most severe first, until the minute's burst is spent; critical ones have a burst of
their own. The rest go in a digest. Notices that failed are retried in rounds, apart from new ones so that they hold
none up, and as one digest if they are more than a few.
"""

import asyncio
import logging
from collections import defaultdict, deque

from forwarder.notify import message, outbox
from forwarder.notify.channels import Channel
from forwarder.notify.message import Message
from forwarder.notify.outbox import Notice, State
from forwarder.pacing import CHANNEL_CEILING_SECONDS, POLL_SECONDS, finishing, pause
from forwarder.store import Db, Store
from forwarder.store.readers import Lease
from forwarder.troubles import Troubles
from forwarder.units import MINUTE, SECOND, Clock, format_duration

log = logging.getLogger(__name__)

FEW = 3
DIGEST_AFTER = 5 * SECOND  # So that a digest does not leave in the middle of the storm that it sums up.


class Sender:
    def __init__(
        self, channel: Channel, admin_url: str | None, store: Store, lease: Lease, troubles: Troubles, clock: Clock
    ) -> None:
        self._channel, self._admin_url = channel, admin_url
        self._store, self._lease, self._troubles, self._clock = store, lease, troubles, clock
        self._bursts = defaultdict[bool, deque[int]](lambda: deque(maxlen=channel.route.burst))  # By being critical.
        self._rounds = self._retry_at = self._digest_at = 0
        self._last_failed = self._digest_is_suspect = False

    async def run(self) -> None:
        while True:
            if not await finishing(self.step()):
                await asyncio.sleep(POLL_SECONDS)

    async def step(self) -> bool:
        """Send what is due. False if nothing is."""
        waiting, failing, newest = await self._store.read(outbox.pending, self._channel.name, FEW + 1)
        now = self._clock()
        new = [notice for notice in waiting if self._spend_burst(notice, now)]
        is_round = bool(failing) and now >= self._retry_at
        if is_round or not failing:
            self._rounds = self._rounds + 1 if failing else 0
        # Whatever else is tried, a critical notice that failed is tried first.
        retried = [
            n for n in failing[:FEW] if (is_round and len(failing) <= FEW) or (_is_critical(n) and (is_round or new))
        ]
        overflows = bool(waiting) and not new and now >= max(self._digest_at, waiting[0].created + DIGEST_AFTER)
        sums_up = (overflows or (is_round and len(failing) > FEW)) and not any(map(_is_critical, new))

        for notice in sorted(new + retried, key=lambda notice: (-notice.alert.rank, notice.id)):
            text = message.about_alert(notice.alert, self._channel.service.limit, self._admin_url)
            await self._send(text, (notice.id, notice.id), "sent")
        if sums_up:
            await self._send_digest(newest)
        return bool(new or retried or sums_up)

    def _spend_burst(self, notice: Notice, now: int) -> bool:
        burst = self._bursts[_is_critical(notice)]
        if len(burst) == burst.maxlen and now - burst[0] < MINUTE:
            return False
        burst.append(now)
        return True

    async def _send_digest(self, through: int) -> None:
        oldest, rules = await self._store.read(outbox.summarise, self._channel.name, through)
        if not rules:
            return
        self._digest_at = self._clock() + MINUTE
        limit, examples = self._channel.service.limit, not self._digest_is_suspect
        text = message.digest(rules, f"digest-{oldest}", limit, self._admin_url, examples=examples)
        was_working = not self._last_failed
        if await self._send(text, (oldest, through), "in a digest"):
            self._digest_is_suspect = False
        elif was_working and self._rounds:  # It takes other messages, so it may object to the text of an example.
            self._digest_is_suspect = True

    async def _send(self, text: Message, ids: tuple[int, int], state: State) -> bool:
        await self._store.write(self._lease.check)
        fault = await self._channel.service.send(text)
        now = self._clock()
        if fault and now >= self._retry_at:
            self._retry_at = now + int(pause(self._rounds + 1, CHANNEL_CEILING_SECONDS) * SECOND)
        elif not fault and self._last_failed:
            self._retry_at = now  # The channel is back.
        if fault and not self._last_failed:
            log.warning("The channel %s failed, and will be tried again. %s", self._channel.name, fault)
        self._last_failed = bool(fault)
        await self._store.write(self._record, ids, state, fault, now)
        return not fault

    def _record(self, db: Db, ids: tuple[int, int], state: State, fault: str | None, now: int) -> None:
        name = self._channel.name
        if not fault:
            self._lease.succeed(db, now)
            outbox.record(db, name, ids, state, "The service took it.", now, None)
            return
        lasted = now - self._lease.fail(db, fault, now)
        outbox.record(db, name, ids, "failing", fault, now, self._retry_at)
        if lasted >= self._channel.route.stalled_after:
            reason = f"The channel {name} has been failing for {format_duration(lasted)}; its messages wait. {fault}"
            self._troubles.report("channel_failing", reason, channel=name)


def _is_critical(notice: Notice) -> bool:
    return notice.alert.severity == "critical"
