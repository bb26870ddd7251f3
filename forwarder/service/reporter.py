"""Putting Forwarder's own troubles into the log, where rules and destinations find them like any other event."""

import asyncio

from forwarder.alert import Alert
from forwarder.fields import Event
from forwarder.notify import message, outbox
from forwarder.notify.channels import Channel
from forwarder.pacing import POLL_SECONDS
from forwarder.pipeline import Pipeline
from forwarder.rules.model import Rule
from forwarder.store import Store, StoreError, log
from forwarder.store.readers import DETECTOR
from forwarder.troubles import Troubles
from forwarder.units import SECOND, Clock

MAX_WAITING = 1000
DIRECT_AFTER_SECONDS = 5  # A shorter outage of the store is reported the usual way, once it is over.


class Reporter:
    def __init__(self, store: Store, troubles: Troubles, clock: Clock) -> None:
        self._store, self._troubles, self._clock = store, troubles, clock
        self._waiting: list[Event] = []
        self._quiet_until: dict[tuple[str, str], int] = {}  # By channel and alert key.

    async def run(self, pipeline: Pipeline, rules: list[Rule], channels: list[Channel]) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._waiting = (self._waiting + self._troubles.take_due())[:MAX_WAITING]
            if not (events := self._waiting):
                continue
            saving = asyncio.create_task(self._save(pipeline, events))
            try:
                # The usual way to people is through the store and the detector. It cannot report that they are down.
                await self._tell(
                    pipeline, rules, channels, [e for e in events if e["attributes"].get("task") == DETECTOR]
                )
                while not (await asyncio.wait([saving], timeout=DIRECT_AFTER_SECONDS))[0]:
                    self._waiting = (self._waiting + self._troubles.take_due())[:MAX_WAITING]
                    await self._tell(pipeline, rules, channels, self._waiting)
                saving.result()
            finally:
                saving.cancel()

    async def _save(self, pipeline: Pipeline, events: list[Event]) -> None:
        batch = pipeline.batch_of(events)
        while True:
            try:
                await self._store.write(log.append_own, batch, self._clock())
                break
            except StoreError:
                await asyncio.sleep(1)
        self._waiting = self._waiting[len(events) :]

    async def _tell(self, pipeline: Pipeline, rules: list[Rule], channels: list[Channel], events: list[Event]) -> None:
        """Send the alerts that these events open straight to the channels, each once in its `dedupe` period."""
        simple = {
            r.terms.version: r.terms
            for r in rules
            if not (r.after or r.unless or r.threshold or r.first_seen or r.silent_for)
        }
        now = self._clock()
        for hit in pipeline.batch_of(events).matches if events else ():
            if terms := simple.get(hit.rule):
                alert = Alert.open(terms, hit, now)
                alert.add(hit)
                for channel in channels:
                    key = (channel.name, hit.key)
                    if now >= self._quiet_until.get(key, 0) and outbox.route(alert, channel, [])[0] == "waiting":
                        fault = await channel.service.send(message.about_alert(alert, channel.service.limit, None))
                        self._quiet_until[key] = now + (30 * SECOND if fault else terms.dedupe)
