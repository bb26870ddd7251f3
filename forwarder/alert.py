"""An alert: one rule and one group, from its first hit until it goes quiet."""

from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from forwarder.fields import ALERT, Event
from forwarder.rules.match import Match, key_of
from forwarder.rules.model import PLACEHOLDER, SEVERITIES, Level, Terms
from forwarder.text import clip, printable
from forwarder.units import iso, iso_from_nanos

Change = Literal["opened", "followed_up", "closed"]
MAX_USERS = 5
MAX_EVENTS = 20
MAX_MESSAGE = 1500


@dataclass
class Alert:
    alert_id: str
    rule: str
    title: str
    severity: Level
    runbook: str
    message: str
    group: dict[str, Any]
    conversation: str | None
    opened: int  # On the receiver's clock; `first` and `last` are event times.
    first: int
    last: int
    change: Change = "opened"  # The latest.
    changes: int = 1
    count: int = 0
    told: int = 0  # The count at the latest change.
    news: int = 0  # How much the count had grown by then, since the change before.
    users: list[str] = field(default_factory=list)
    more_users: bool = False
    events: dict[str, int] = field(default_factory=dict)  # The number in the log, by id.

    @classmethod
    def open(cls, terms: Terms, hit: Match, now: int) -> "Alert":
        message = PLACEHOLDER.sub(lambda found: printable(hit.values.get(found[1], "unknown")), terms.message)
        alert_id = key_of(hit.key, hit.event_id, now)[:16]
        facts = (terms.id, terms.title, terms.severity, terms.runbook)
        return cls(
            alert_id,
            *facts,
            clip(message, MAX_MESSAGE) or terms.title,
            hit.group,
            hit.conversation,
            now,
            hit.time,
            hit.time,
        )

    @classmethod
    def load(cls, data: bytes) -> "Alert":
        return cls(**orjson.loads(data))

    @property
    def state(self) -> str:
        return "closed" if self.change == "closed" else "open"

    @property
    def rank(self) -> int:
        return SEVERITIES.index(self.severity)

    def add(self, hit: Match) -> None:
        self.count += 1
        self.first, self.last = min(self.first, hit.time), max(self.last, hit.time)
        if hit.user and hit.user not in self.users:
            if len(self.users) < MAX_USERS:
                self.users.append(hit.user)
            else:
                self.more_users = True
        for event_id, number in filter(None, [hit.partner, (hit.event_id, hit.number)]):
            if len(self.events) < MAX_EVENTS:
                self.events[event_id] = number

    def routing(self) -> Event:
        """What a channel's `match` and `except` see."""
        return {"attributes": self.group, **self.group, "rule": self.rule, "severity": self.severity}

    def as_event(self, now: int | None = None) -> Event:
        """What the SIEM gets at each change, and what commands print."""
        return {
            "time": iso_from_nanos((now or self.opened) * 1000),
            "id": f"{self.alert_id}-{self.changes}",
            "event": ALERT,
            "agent": "forwarder",
            "alert_id": self.alert_id,
            "state": self.state,
            "change": self.change,
            "rule": self.rule,
            "title": self.title,
            "severity": self.severity,
            "message": self.message,
            "group": self.group,
            "count": self.count,
            "users": self.users,
            "first": iso(self.first),
            "last": iso(self.last),
            "event_ids": list(self.events),
            "runbook": self.runbook,
        }
