"""The reader that runs the engine in `serve`. State, alerts, their events and their notices move in one transaction."""

import asyncio
import logging
from collections.abc import Callable, Sequence

from forwarder.alert import Alert
from forwarder.batch import Batch
from forwarder.detect import groups, marks
from forwarder.detect.engine import STEP, Engine, next_due
from forwarder.pacing import POLL_SECONDS
from forwarder.rules.model import Rule
from forwarder.store import Db, Store, counters, log
from forwarder.store.readers import Lease
from forwarder.units import MINUTE, SECOND, Clock

logger = logging.getLogger(__name__)

Post = Callable[[Db, Sequence[Alert], int], None]


class Detector:
    def __init__(
        self, rules: list[Rule], post: Post, is_receiving: Callable[[], bool], store: Store, lease: Lease, clock: Clock
    ) -> None:
        self._engine, self._post, self._is_receiving = Engine(rules), post, is_receiving
        self._store, self._lease, self._clock = store, lease, clock
        # We note that we are receiving this often, which is how exactly an outage of ours is left out of a silence.
        self._pulse = max(min([MINUTE, *(rule.silent_for // 20 for rule in rules if rule.silent_for)]), SECOND)
        self._next_pulse = 0

    async def run(self) -> None:
        await self._store.write(self.take_over)
        while True:
            if not (await self._store.read(self._has_work) and await self._store.write(self.step)):
                await asyncio.sleep(POLL_SECONDS)

    def take_over(self, db: Db) -> None:
        self._note_pulse(db, self._clock(), after_outage=True)
        self._engine.take_over(db)
        marks.wait_anew(db, self._clock())

    def _has_work(self, db: Db) -> bool:
        return log.has_matches(db) or self._clock() >= min(self._next_pulse, next_due(db) or self._next_pulse)

    def step(self, db: Db) -> bool:
        """True if it had to leave some work for the next."""
        now = self._clock()
        self._lease.check(db)
        if now >= self._next_pulse:
            self._note_pulse(db, now, after_outage=not self._is_receiving() or now > self._next_pulse + MINUTE)
        matches = log.take_matches(db, STEP)
        outcome = self._engine.detect(db, matches, now)
        counts = {counters.HITS + rule: hits for rule, hits in outcome.hits.items()}
        if changed := outcome.changed:
            self._post(db, changed, now)
            log.append_own(db, Batch.of([alert.as_event(now) for alert in changed]), now)
            counts[counters.ALERTS] = sum(alert.change == "opened" for alert in changed)
        counters.add(db, counts, now)
        for alert in changed:
            logger.debug("Alert %s of %s: %s", alert.alert_id, alert.rule, alert.change)
        return max(len(matches), len(changed)) >= STEP

    def _note_pulse(self, db: Db, now: int, *, after_outage: bool) -> None:
        last = self._lease.reader(db).succeeded
        self._lease.succeed(db, now)
        self._next_pulse = now + self._pulse
        if after_outage and last and now > last:
            groups.excuse(db, now - last)
