"""The stored events behind an alert."""

from contextlib import suppress

import orjson

from forwarder.alert import Alert
from forwarder.events.content import without_content
from forwarder.fields import Event
from forwarder.store import Db, log


def events_of(db: Db, alert: Alert) -> list[Event]:
    """Its first events in order of time, with their content hidden, less any that are no longer retained."""
    events = []
    for number in alert.events.values():
        if block := log.containing(db, number):
            with suppress(log.Damaged):
                events.append(without_content(orjson.loads(block.lines()[number - block.first]), keep_command=True))
    return sorted(events, key=lambda event: event["time"])
