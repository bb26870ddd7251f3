"""The outbox: a notice for each change of an alert and each channel, with what became of it and why.

A notice is pending while it has a `due` time. Only then does it hold a copy of the alert, as it was at the change.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from forwarder.alert import Alert, Change
from forwarder.fields import to_json
from forwarder.notify import silences
from forwarder.notify.channels import Channel
from forwarder.notify.silences import Silence
from forwarder.rules.model import SEVERITIES
from forwarder.store import Db
from forwarder.units import plural, readable

State = Literal["waiting", "failing", "sent", "in a digest", "silenced", "below the severity", "not routed", "dropped"]
# A follow-up or closing of an incident pages nobody, so it ranks last. It stays out of digests, which have other keys.
_UPDATE_RANK = -1
MAX_DIGEST = 10_000  # Notices in one digest, which are all in memory at once.
_PENDING = "due IS NOT NULL AND channel = ?"


class Notice(NamedTuple):
    """A pending notice."""

    id: int
    created: int
    rank: int
    alert: Alert

    @property
    def is_critical(self) -> bool:
        return self.rank == SEVERITIES.index("critical")

    @property
    def updates_incident(self) -> bool:
        return self.rank == _UPDATE_RANK


class Record(NamedTuple):
    """What became of a notice."""

    channel: str
    change: Change
    created: int
    state: State
    reason: str
    attempts: int
    tried: int | None
    due: int | None

    def explain(self) -> str:
        if self.state == "failing" and self.due:
            return f"{self.reason} Tried {plural(self.attempts, 'time')}; next at {readable(self.due)}."
        return self.reason


class Pending(NamedTuple):
    waiting: list[Notice]  # Of those not tried yet, the most severe, if there is one.
    failing: list[Notice]  # The few most severe.
    newest: int  # No notice that these were chosen from has a higher id.


def post(db: Db, alerts: Sequence[Alert], now: int, channels: Sequence[Channel]) -> None:
    """Decide, for these changes of alerts, which channels are to be told."""
    active, rows = silences.active(db, now), []
    history_matters = any(channel.route.when_quiet or channel.service.has_incidents for channel in channels)
    for alert in alerts:
        earlier = history(db, alert.alert_id) if history_matters and alert.change != "opened" else []
        for channel in channels:
            states = {record.state for record in earlier if record.channel == channel.name}
            # A closing follows only a message about this alert alone, and must not overtake one that is pending.
            may_close = channel.route.when_quiet and "sent" in states and states.isdisjoint(["waiting", "failing"])
            if alert.change != "closed" or may_close:
                state, reason = route(alert, channel, active)
                rank = _UPDATE_RANK if channel.service.has_incidents and "sent" in states else alert.rank
                facts = (alert.alert_id, channel.name, alert.rule, rank, alert.change, alert.news, now)
                rows.append((*facts, state, reason, *((now, to_json(alert)) if state == "waiting" else (None, None))))
    columns = "alert_id, channel, rule, severity, change, hits, created, state, reason, due, data"
    db.run_many(f"INSERT INTO notices ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def route(alert: Alert, channel: Channel, active: Sequence[Silence]) -> tuple[State, str]:
    """Whether this channel is to be told, and if not, why."""
    if alert.rank < SEVERITIES.index(channel.route.min_severity):
        return "below the severity", f"The alert is {alert.severity}; `min_severity` is {channel.route.min_severity}."
    if not channel.route.wants(alert.routing()):
        return "not routed", "The channel's `match` or `except` leaves it out."
    if alert.rule.startswith("forwarder-") and alert.group.get("channel") == channel.name:
        return "not routed", "It reports that this very channel is failing."
    for silence in active:
        if silence.covers(alert):
            return "silenced", silence.explain()
    return "waiting", "It is next in line, or waits for the digest."


def silence(db: Db, rule: str | None, fields: dict[str, str], now: int, duration: int, reason: str) -> Silence:
    """Add a silence, which also stops what is pending."""
    added = silences.insert(db, rule, fields, now, now + duration, reason)
    rows = db.run("SELECT id, data FROM notices WHERE due IS NOT NULL AND rule = COALESCE(?, rule)", rule)
    db.run_many(
        "UPDATE notices SET state = 'silenced', reason = ?, due = NULL, data = NULL WHERE id = ? AND due IS NOT NULL",
        [(added.explain(), id_) for id_, data in rows if added.covers(Alert.load(data))],
    )
    return added


def pending(db: Db, channel: str, few: int) -> Pending:
    newest = db.value("SELECT MAX(id) FROM notices") or 0
    first = "state = ? AND id <= ? ORDER BY severity DESC, id LIMIT ?"
    return Pending(
        _notices(db, channel, first, "waiting", newest, 1), _notices(db, channel, first, "failing", newest, few), newest
    )


def for_digest(db: Db, channel: str, through: int, apart: Collection[int]) -> list[Notice]:
    """The oldest first."""
    found = _notices(db, channel, "id <= ? AND severity > ? ORDER BY id LIMIT ?", through, _UPDATE_RANK, MAX_DIGEST)
    return [notice for notice in found if notice.id not in apart]


def _notices(db: Db, channel: str, which: str, *parameters: object) -> list[Notice]:
    rows = db.run(f"SELECT id, created, severity, data FROM notices WHERE {_PENDING} AND {which}", channel, *parameters)
    return [Notice(id_, created, rank, Alert.load(data)) for id_, created, rank, data in rows]


def record(db: Db, ids: Collection[int], state: State, reason: str, now: int, due: int | None) -> None:
    """Note a try of these notices. With `due`, they stay pending."""
    changes = "state = ?, reason = ?, tried = ?, due = ?, attempts = attempts + 1" + ("" if due else ", data = NULL")
    rows = [(state, reason, now, due, id_) for id_ in ids]
    db.run_many(f"UPDATE notices SET {changes} WHERE id = ? AND due IS NOT NULL", rows)


def adopt(db: Db, channels: Sequence[Channel], now: int) -> None:
    """Offer what waits for a channel that is gone, perhaps renamed, to each channel that has not had that alert."""
    unseen = "NOT EXISTS (SELECT 1 FROM notices AS other WHERE other.alert_id = notices.alert_id AND other.channel = ?)"
    for gone in backlogs(db).keys() - {channel.name for channel in channels}:
        for channel in channels:
            found = _notices(db, gone, f"{unseen} ORDER BY id", channel.name)
            post(db, [notice.alert for notice in found], now, [channel])
        changes = "state = 'waiting', reason = 'The channel was removed. This is kept in case it comes back.'"
        db.run(f"UPDATE notices SET {changes} WHERE {_PENDING} AND state = 'failing'", gone)


def abandon(db: Db, kept: Collection[str], created_before: int) -> None:
    """Stop waiting for channels that have not come back."""
    for gone in backlogs(db).keys() - kept:
        changes = "state = 'dropped', reason = 'The channel was removed.', due = NULL, data = NULL"
        db.run(f"UPDATE notices SET {changes} WHERE {_PENDING} AND created < ?", gone, created_before)


def backlogs(db: Db) -> dict[str, int]:
    return dict(db.run("SELECT channel, COUNT(*) FROM notices WHERE due IS NOT NULL GROUP BY channel"))


def history(db: Db, alert_id: str) -> list[Record]:
    query = f"SELECT {', '.join(Record._fields)} FROM notices WHERE alert_id = ? ORDER BY id"
    return [Record(*row) for row in db.run(query, alert_id)]
