"""The life of alerts: opened by a first hit, counted, followed up each period, and closed when one passes quietly."""

from collections.abc import Iterable, Iterator

from forwarder.alert import Alert
from forwarder.detect.groups import SILENT_KEPT
from forwarder.fields import to_json
from forwarder.rules.match import Match
from forwarder.rules.model import SEVERITIES, Terms
from forwarder.store import Db


def count(db: Db, hits: list[tuple[Terms, Match]], now: int) -> list[Alert]:
    """Add hits to their alerts. Returns the alerts that this opened."""
    rows = db.run_in("SELECT key, data FROM alerts WHERE key IN", {hit.key for _, hit in hits})
    existing = {key: Alert.load(data) for key, data in rows}
    opened: dict[str, Alert] = {}
    periods = {}
    for terms, hit in sorted(hits, key=lambda pair: (pair[1].time, pair[1].event_id)):
        alert = existing.get(hit.key) or opened.get(hit.key)
        if alert is None:
            alert = opened[hit.key] = Alert.open(terms, hit, now)
            periods[hit.key] = terms.dedupe
        alert.add(hit)
    for alert in opened.values():
        alert.told = alert.news = alert.count
    silent = {hit.key: max(SILENT_KEPT - terms.silent_for, terms.dedupe) for terms, hit in hits if terms.silent_for}
    periods |= silent  # Such an alert stays open until its group is back, or forgotten.
    db.run_many("UPDATE alerts SET data = ? WHERE key = ?", [(to_json(alert), key) for key, alert in existing.items()])
    db.run_many(
        "INSERT INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [(a.alert_id, key, a.rule, a.rank, now, now, now + periods[key], to_json(a)) for key, a in opened.items()],
    )
    return list(opened.values())


def end_periods(db: Db, rules: dict[str, Terms], now: int, limit: int) -> list[Alert]:
    """Follow up or close each alert whose period is over."""
    changed, rows = [], []
    for key, since, due, data in db.run("SELECT key, since, due, data FROM alerts WHERE due <= ? LIMIT ?", now, limit):
        alert = Alert.load(data)
        alert.news, alert.told = alert.count - alert.told, alert.count
        alert.change = "followed_up" if alert.news else "closed"
        alert.changes += 1
        changed.append(alert)
        period = rules[alert.rule].dedupe if alert.rule in rules else due - since
        rows.append((*((key, now + period) if alert.news else (None, None)), now, to_json(alert), alert.alert_id))
    db.run_many("UPDATE alerts SET key = ?, due = ?, since = ?, data = ? WHERE id = ?", rows)
    return changed


def end_now(db: Db, keys: Iterable[str], now: int) -> None:
    db.run_many("UPDATE alerts SET due = ? WHERE key = ?", [(now, key) for key in keys])


def apply_rules(db: Db, rules: dict[str, Terms]) -> None:
    """Bring open alerts in line with rules that may have been edited. One whose rule is gone runs out by itself."""
    rows = []
    for since, due, data in db.run("SELECT since, due, data FROM alerts WHERE due IS NOT NULL"):
        alert = Alert.load(data)
        if terms := rules.get(alert.rule):
            alert.title, alert.severity, alert.runbook = terms.title, terms.severity, terms.runbook
            new = (due if terms.silent_for else since + terms.dedupe, to_json(alert))
            if new != (due, data):
                rows.append((*new, alert.rank, alert.alert_id))
    db.run_many("UPDATE alerts SET due = ?, data = ?, severity = ? WHERE id = ?", rows)


def expire(db: Db, closed_before: int) -> None:
    old = "FROM alerts WHERE opened < ? AND since < ? AND key IS NULL"
    db.run(f"DELETE FROM notices WHERE due IS NULL AND alert_id IN (SELECT id {old})", closed_before, closed_before)
    db.run(
        f"DELETE {old} AND id NOT IN (SELECT alert_id FROM notices WHERE due IS NOT NULL)", closed_before, closed_before
    )


def listed(
    db: Db, *, closed: bool = False, rule: str | None = None, limit: int = 2**31, offset: int = 0
) -> list[Alert]:
    """Open alerts, the most severe first and then the newest. With `closed`, all alerts, the newest first."""
    where, order = ("TRUE", "opened DESC") if closed else ("due IS NOT NULL", "severity DESC, opened DESC")
    query = f"SELECT data FROM alerts WHERE {where} AND rule = COALESCE(?, rule) ORDER BY {order}, id LIMIT ? OFFSET ?"
    return [Alert.load(data) for (data,) in db.run(query, rule, limit, offset)]


def in_order(db: Db) -> Iterator[Alert]:
    """Every alert, the oldest first, in bounded memory."""
    last = (-1, "")
    query = "SELECT opened, id, data FROM alerts WHERE (opened, id) > (?, ?) ORDER BY opened, id LIMIT 1000"
    while rows := db.run(query, *last):
        last = rows[-1][:2]
        yield from (Alert.load(data) for *_, data in rows)


def find(db: Db, prefix: str) -> list[tuple[Alert, int | None]]:
    """The alerts (two at most) whose id starts so, each with the end of its period if it is open."""
    rows = db.run("SELECT data, due FROM alerts WHERE id >= ? ORDER BY id LIMIT 2", prefix)
    return [(alert, due) for data, due in rows if (alert := Alert.load(data)).alert_id.startswith(prefix)]


def open_by_severity(db: Db) -> dict[str, int]:
    query = "SELECT severity, COUNT(*) FROM alerts WHERE due IS NOT NULL GROUP BY severity"
    counts: dict[int, int] = dict(db.run(query))
    return {name: counts.get(rank, 0) for rank, name in enumerate(SEVERITIES)}
