"""One channel's sender: it sends what storm control allows, and afterwards records what came of it."""

import asyncio
import logging
from functools import partial

from forwarder.notify import message, outbox
from forwarder.notify.channels import Channel
from forwarder.notify.message import Message
from forwarder.notify.outbox import Notice, State
from forwarder.notify.storm import FEW, StormControl
from forwarder.pacing import POLL_SECONDS, finishing
from forwarder.store import Db, Store
from forwarder.store.readers import Lease
from forwarder.troubles import Troubles
from forwarder.units import MINUTE, Clock, format_duration

log = logging.getLogger(__name__)


class Sender:
    def __init__(
        self, channel: Channel, admin_url: str | None, store: Store, lease: Lease, troubles: Troubles, clock: Clock
    ) -> None:
        self._channel, self._admin_url = channel, admin_url
        self._store, self._lease, self._troubles, self._clock = store, lease, troubles, clock
        self._storm = StormControl(channel.route.burst)

    async def run(self) -> None:
        while True:
            if not await finishing(self.step()):
                await asyncio.sleep(POLL_SECONDS)

    async def step(self) -> bool:
        """Send what is due. False if nothing is."""
        pending = await self._store.read(outbox.pending, self._channel.name, FEW + 1)
        singly, digest = self._storm.plan(pending, self._clock())
        for notice in singly:
            await self._send_singly(notice)
        if digest:
            await self._send_digest(pending.newest, apart={notice.id for notice in singly})
        return bool(singly or digest)

    async def _send_singly(self, notice: Notice) -> None:
        text = message.about_alert(notice.alert, self._channel.service.limit, self._admin_url)
        await self._send(text, [notice.id], "sent")

    async def _send_digest(self, through: int, apart: set[int]) -> None:
        notices = await self._store.read(outbox.for_digest, self._channel.name, through, apart)
        if len(notices) == 1:  # It is one message either way.
            await self._send_singly(notices[0])
        elif notices:
            alerts, ids = [notice.alert for notice in notices], [notice.id for notice in notices]
            digest = partial(message.digest, alerts, f"digest-{ids[0]}", self._channel.service.limit, self._admin_url)
            sent = await self._send(digest(examples=True), ids, "in a digest")
            if not sent and self._clock() - notices[0].created >= MINUTE:  # It may object to the text of an example.
                await self._send(digest(examples=False), ids, "in a digest")

    async def _send(self, text: Message, ids: list[int], state: State) -> bool:
        await self._store.write(self._lease.check)
        fault = await self._channel.service.send(text)
        now, name = self._clock(), self._channel.name
        if fault:
            if not self._storm.is_failing:
                log.warning("The channel %s failed, and will be tried again. %s", name, fault)
            self._storm.failed(now)
            await self._store.write(self._record_failure, ids, fault, now)
        else:
            if self._storm.is_failing:
                log.info("The channel %s takes messages again", name)
            self._storm.succeeded(now)
            await self._store.write(self._record_success, ids, state, now)
        return not fault

    def _record_success(self, db: Db, ids: list[int], state: State, now: int) -> None:
        self._lease.succeed(db, now)
        outbox.record(db, ids, state, self._channel.service.success, now, None)

    def _record_failure(self, db: Db, ids: list[int], fault: str, now: int) -> None:
        lasted, name = now - self._lease.fail(db, fault, now), self._channel.name
        outbox.record(db, ids, "failing", fault, now, self._storm.retry_at)
        if lasted >= self._channel.route.stalled_after:
            reason = f"The channel {name} has been failing for {format_duration(lasted)}; its messages wait. {fault}"
            self._troubles.report("channel_failing", reason, channel=name)
