"""A store with an intake in front and couriers behind, in the test's own process and on a clock that it moves."""

import asyncio

from pydantic import TypeAdapter

from forwarder.config import AnyTarget
from forwarder.events.catalog import load_catalog
from forwarder.forward import destination_for
from forwarder.forward.courier import Courier
from forwarder.intake import Intake
from forwarder.otlp.encode import encode, signal_of
from forwarder.store import log, readers, rejects
from forwarder.troubles import Troubles
from forwarder.units import DAY, GIB, SECOND
from tests.support.wire import PIPELINE

CATALOG = load_catalog()
READER = readers.DESTINATION + "siem"


class Stored:
    def __init__(self, store, max_size=GIB):
        self.store, self.now = store, 20_800 * DAY
        self.troubles = Troubles(self.clock)
        self.intake = Intake(store, max_size, self.troubles, self.clock)
        self.waits = []  # In seconds.

    def clock(self):
        return self.now

    def keep(self, *events):
        """As one request. Returns how many were new, or None if there is no room."""
        signal = signal_of(events[0])
        return self.intake.append(PIPELINE.batches(encode(events, signal), signal, False, self.now, None))

    def read(self, query, *arguments):
        with self.store.reading() as db:
            return query(db, *arguments)

    def write(self, change, *arguments, **options):
        with self.store.transaction(sync=False) as db:
            return change(db, *arguments, **options)

    def events(self):
        return self.read(lambda db: [event for block in log.blocks_after(db, 0) for event in block.events()])

    def reader(self):
        return self.read(readers.listed, readers.DESTINATION)["siem"]

    def rejects(self):
        return self.read(lambda db: list(rejects.listed(db)))

    def reports(self):
        return {event["event"]: event["attributes"] for event in self.troubles.take_due()}

    def is_delivered(self):
        return self.reader().position == self.read(log.newest)

    def carry(self, target, until=None, meanwhile=lambda: None):
        """Run a new courier until that holds; by default, until it is done with every event. Its waits take no time."""

        class Finished(Exception):
            pass

        async def sleep(seconds):
            self.waits.append(seconds)
            self.now += int(seconds * SECOND)
            meanwhile()
            if (until or self.is_delivered)():
                raise Finished
            assert len(self.waits) < 3000, f"it gets nowhere: {self.reader()}"

        destination = destination_for(TypeAdapter(AnyTarget).validate_python(target), CATALOG)
        lease = self.write(readers.take, READER)
        try:
            asyncio.run(Courier("siem", destination, self.store, lease, self.troubles, self.clock, sleep).run())
        except Finished:
            return

    def carry_for(self, target, duration):
        end = self.now + duration
        self.carry(target, until=lambda: self.now >= end)
