"""The outbox: a notice for each change of an alert and each channel, with what became of it and why.

A notice is pending while it has a `due` time. Only then does it hold a copy of the alert, as it was at the change.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from forwarder.alert import Alert, Change
from forwarder.fields import to_json
from forwarder.notify import silences
from forwarder.notify.channels import Channel
from forwarder.notify.message import RuleSummary
from forwarder.notify.silences import Silence
from forwarder.rules.model import SEVERITIES
from forwarder.store import Db
from forwarder.units import plural, readable

State = Literal["waiting", "failing", "sent", "in a digest", "silenced", "below the severity", "not routed", "dropped"]
DIGEST_EXAMPLES = 24
_PENDING = "due IS NOT NULL AND channel = ?"


class Notice(NamedTuple):
    """A pending notice."""

    id: int
    created: int
    alert: Alert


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
    waiting: list[Notice]  # Not tried yet. Like `failing`, it has only the first few, the most severe first.
    failing: list[Notice]
    newest: int  # No notice that these were chosen from has a higher id.


def post(db: Db, alerts: Sequence[Alert], now: int, channels: Sequence[Channel]) -> None:
    active, rows = silences.active(db, now), []
    for alert in alerts:
        for channel in channels:
            if alert.change != "closed" or (channel.route.when_quiet and _was_told(db, alert, channel.name)):
                state, reason = route(alert, channel, active)
                pending = (now, to_json(alert)) if state == "waiting" else (None, None)
                facts = (alert.rule, alert.rank, alert.change, alert.news)
                rows.append((alert.alert_id, channel.name, *facts, now, state, reason, *pending))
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


def _was_told(db: Db, alert: Alert, channel: str) -> bool:
    """Of this alert by itself, with nothing still to come that a closing could overtake."""
    states = {record.state for record in history(db, alert.alert_id) if record.channel == channel}
    return "sent" in states and states.isdisjoint(["waiting", "failing"])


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
    query = (
        f"SELECT id, created, data FROM notices WHERE {_PENDING} AND state = ? AND id <= ? ORDER BY severity DESC, id"
    )
    waiting, failing = (
        [Notice(id_, created, Alert.load(data)) for id_, created, data in db.run(f"{query} LIMIT ?", *parameters)]
        for parameters in [(channel, "waiting", newest, 1), (channel, "failing", newest, few)]
    )
    return Pending(waiting, failing, newest)


def summarise(db: Db, channel: str, through: int) -> tuple[int, list[RuleSummary]]:
    """The id of the oldest pending notice, and all of them by rule, the most severe first."""
    chosen = f"FROM notices WHERE {_PENDING} AND id <= ?"
    counted = f"SELECT rule, MIN(id), COUNT(DISTINCT alert_id), SUM(hits) {chosen} GROUP BY rule"
    rows = db.run(f"{counted} ORDER BY MAX(severity) DESC, COUNT(*) DESC, rule", channel, through)
    rules = []
    for rule, _, alerts, hits in rows:
        share = max(DIGEST_EXAMPLES // len(rows), 1)
        if found := db.run(f"SELECT data {chosen} AND rule = ? ORDER BY id LIMIT ?", channel, through, rule, share):
            rules.append(RuleSummary(alerts, int(hits), [Alert.load(data) for (data,) in found]))
    return min((row[1] for row in rows), default=0), rules


def record(db: Db, channel: str, ids: tuple[int, int], state: State, reason: str, now: int, due: int | None) -> None:
    """Note a try of the pending notices in this range of ids. With `due`, they stay pending."""
    changes = "state = ?, reason = ?, tried = ?, due = ?, attempts = attempts + 1" + ("" if due else ", data = NULL")
    db.run(
        f"UPDATE notices SET {changes} WHERE {_PENDING} AND id BETWEEN ? AND ?", state, reason, now, due, channel, *ids
    )


def adopt(db: Db, channels: Sequence[Channel], now: int) -> None:
    """Offer what waits for a channel that is gone, perhaps renamed, to each channel that has not had that alert."""
    for gone in backlogs(db).keys() - {channel.name for channel in channels}:
        unseen = (
            "NOT EXISTS (SELECT 1 FROM notices AS other WHERE other.alert_id = notices.alert_id AND other.channel = ?)"
        )
        for channel in channels:
            rows = db.run(f"SELECT data FROM notices WHERE {_PENDING} AND {unseen} ORDER BY id", gone, channel.name)
            post(db, [Alert.load(data) for (data,) in rows], now, [channel])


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
