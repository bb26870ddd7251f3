"""Silences. They mute people, and never the SIEM."""

from typing import NamedTuple

import orjson

from forwarder.alert import Alert
from forwarder.fields import to_json
from forwarder.store import Db
from forwarder.text import as_text, printable
from forwarder.units import readable


class Silence(NamedTuple):
    id: int
    rule: str | None  # None for every rule.
    fields: dict[str, str]  # What an alert's group, or its severity, must be.
    created: int
    ends: int
    reason: str

    def covers(self, alert: Alert) -> bool:
        facts = {"severity": alert.severity} | alert.group
        return self.rule in (None, alert.rule) and all(
            key in facts and _as_typed(shown(facts[key])) == _as_typed(value) for key, value in self.fields.items()
        )

    def explain(self) -> str:
        return f"Silence {self.id}, until {readable(self.ends)}: {self.reason}"


def shown(value: object) -> str:
    """A group's value, as people see and type it."""
    return "unknown" if value is None else as_text(value)


def _as_typed(text: str) -> str:
    return printable(text).strip().casefold()


def insert(db: Db, rule: str | None, fields: dict[str, str], now: int, ends: int, reason: str) -> Silence:
    query = "INSERT INTO silences (rule, fields, created, ends, reason) VALUES (?, ?, ?, ?, ?) RETURNING id"
    return Silence(db.value(query, rule, to_json(fields), now, ends, reason), rule, fields, now, ends, reason)


def active(db: Db, now: int) -> list[Silence]:
    rows = db.run("SELECT id, rule, fields, created, ends, reason FROM silences WHERE ends > ? ORDER BY id", now)
    return [Silence(id_, rule, orjson.loads(fields), *rest) for id_, rule, fields, *rest in rows]


def remove(db: Db, silence_id: int) -> bool:
    return bool(db.run("DELETE FROM silences WHERE id = ? RETURNING 1", silence_id))


def expire(db: Db, now: int) -> None:
    db.run("DELETE FROM silences WHERE ends <= ?", now)
