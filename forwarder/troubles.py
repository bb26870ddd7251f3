"""Forwarder's own troubles, gathered so that each is logged and reported at once, and then at most once a minute."""

import logging
import threading
from dataclasses import dataclass
from typing import Any

from forwarder.events.own import own_event
from forwarder.fields import Event
from forwarder.units import MINUTE, Clock

log = logging.getLogger(__name__)


@dataclass
class _Trouble:
    name: str
    attributes: dict[str, Any]
    count: int = 0  # Since the last report.
    next_report: int = 0


class Troubles:
    def __init__(self, clock: Clock) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._known: dict[tuple[object, ...], _Trouble] = {}

    def report(self, name: str, reason: str, *, count: int = 1, client: str | None = None, **subject: object) -> None:
        """`name` and the keys are those of agents/forwarder.yaml. `reason` is a sentence with no secret or content.

        Outsiders choose `client`, so it tells no two troubles apart: a report names the latest.
        """
        with self._lock:
            trouble = self._known.setdefault((name, *subject.values()), _Trouble(name, {}))
            trouble.attributes = {**subject, "reason": reason} | ({"client": client} if client else {})
            trouble.count += count

    def take_due(self) -> list[Event]:
        now, events = self._clock(), []
        with self._lock:
            for trouble in self._known.values():
                if trouble.count and now >= trouble.next_report:
                    events.append(own_event(trouble.name, trouble.attributes | {"count": trouble.count}, now))
                    trouble.count, trouble.next_report = 0, now + MINUTE
        for event in events:
            details = dict(event["attributes"])
            log.warning("%s", details.pop("reason"), extra={"details": {"event": event["event"]} | details})
        return events
