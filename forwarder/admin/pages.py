"""What each page shows, and what its forms do. None reads more than a bounded part of the store."""

import re

from starlette.responses import Response

from forwarder import evidence
from forwarder.admin.chart import SPANS, chart
from forwarder.admin.timeline import Record, Timeline, outcomes, timeline
from forwarder.admin.visit import Problem, Visit
from forwarder.alert import Alert
from forwarder.detect import alerts
from forwarder.fields import Event
from forwarder.notify import outbox, silences
from forwarder.rules.model import SEVERITIES
from forwarder.store import Db, counters
from forwarder.text import clip, printable
from forwarder.units import parse_duration

ALERTS_A_PAGE, SILENCES_A_PAGE, LATEST_NOTICES = 25, 100, 30
SILENCE_CHOICES = ("1 hour", "4 hours", "1 day", "1 week")


def overview(visit: Visit) -> Response:
    span, page, closed = visit.query.get("span", "24h"), visit.number("page"), "all" in visit.query
    if span not in SPANS:
        raise Problem(400, f"`span` must be one of {', '.join(SPANS)}.")
    rule = printable(visit.query.get("rule", "")) or None
    with visit.store.reading() as db:
        status, drawn = visit.status(db), chart(db, span, visit.now)
        found = alerts.listed(db, closed=closed, rule=rule, limit=ALERTS_A_PAGE + 1, offset=page * ALERTS_A_PAGE)
        active = silences.active(db, visit.now)
    listed = [(one, any(silence.covers(one) for silence in active)) for one in found[:ALERTS_A_PAGE]]
    paging = {"page": page, "more": len(found) > ALERTS_A_PAGE, "closed": closed, "rule": rule}
    return visit.render("overview.html", status=status, chart=drawn, span=span, spans=SPANS, alerts=listed, **paging)


def alert(visit: Visit) -> Response:
    with visit.store.reading() as db:
        found, due = _alert(visit, db)
        notices = outbox.history(db, found.alert_id)
        events = evidence.events_of(db, found) if visit.is_admin else []
        values = {
            "covering": [silence for silence in silences.active(db, visit.now) if silence.covers(found)],
            "records": [Record(found.events[event["id"]], event) for event in events],
            "timeline": _timeline(visit, db, found, events),
            "notices": notices[-LATEST_NOTICES:],
            "older_notices": max(len(notices) - LATEST_NOTICES, 0),
        }
    return visit.render("alert.html", alert=found, due=due, choices=SILENCE_CHOICES, outcomes=outcomes, **values)


def _alert(visit: Visit, db: Db) -> tuple[Alert, int | None]:
    wanted = visit.request.path_params["id"]
    found = alerts.find(db, wanted) if re.fullmatch("[0-9a-f]+", wanted) else []
    if len(found) != 1:
        raise Problem(404, "There is no such alert. A closed one is kept only as long as `retention` says.")
    return found[0]


def _timeline(visit: Visit, db: Db, found: Alert, events: list[Event]) -> Timeline | None:
    """An alert can span conversations. This is that of the event which the query names, or else of its first."""
    conversations = {found.events[event["id"]]: event["conversation"] for event in events if "conversation" in event}
    if not conversations:
        return None
    hit = visit.number("event") if visit.number("event") in conversations else next(iter(conversations))
    side = next((side for side in ("before", "after") if side in visit.query), "around")
    return timeline(db, visit.settings.catalog, conversations[hit], found.events, visit.number(side, hit), side)


def rules(visit: Visit) -> Response:
    with visit.store.reading() as db:
        status, latest = visit.status(db), counters.latest(db)
    listed = [(file.rule, latest.get(counters.HITS + id_, 0)) for id_, file in visit.settings.rule_files.items()]
    listed.sort(key=lambda pair: (not pair[0].enabled, -pair[1], -SEVERITIES.index(pair[0].severity), pair[0].id))
    return visit.render("rules.html", rules=listed, status=status)


def silences_in_force(visit: Visit) -> Response:
    page = visit.number("page")
    with visit.store.reading() as db:
        found = silences.active(db, visit.now)[::-1][page * SILENCES_A_PAGE :]
    return visit.render("silences.html", silences=found[:SILENCES_A_PAGE], page=page, more=len(found) > SILENCES_A_PAGE)


def add_silence(visit: Visit) -> Response:
    if visit.form.get("for") not in SILENCE_CHOICES:
        raise Problem(400, f"A silence lasts one of: {', '.join(SILENCE_CHOICES)}.")
    reason = clip(printable(visit.form.get("reason", "").strip()), 300) or "No reason given"
    with visit.store.transaction() as db:
        found, _ = _alert(visit, db)
        group = {} if visit.form.get("scope") == "rule" else found.group
        fields = {key: silences.shown(value) for key, value in group.items()}
        outbox.silence(db, found.rule, fields, visit.now, parse_duration(visit.form["for"]), reason)
    return visit.redirect(f"alerts/{found.alert_id}")


def remove_silence(visit: Visit) -> Response:
    with visit.store.transaction() as db:
        silences.remove(db, visit.number("id"))  # If it has just run out, so much the better.
    return visit.redirect("silences")


def missing(_: Visit) -> Response:
    raise Problem(404, "There is no such page.")
