"""The way from OTLP bytes to alerts, on a scratch store and a clock that the test moves."""

from collections import Counter
from contextlib import contextmanager
from itertools import count

from forwarder.detect import alerts, groups, marks
from forwarder.detect.engine import Engine, next_due, publish
from forwarder.events.catalog import load_catalog
from forwarder.intake import Intake
from forwarder.otlp.encode import encode, signal_of
from forwarder.pipeline import Pipeline
from forwarder.rules.model import Rule
from forwarder.store import Store, log
from forwarder.store.sqlite import SqliteStore
from forwarder.units import DAY, GIB, iso_from_nanos

START = 20_800 * DAY
_serials = count()


def rule(lists=None, **keys):
    written = {"id": "r", "title": "A rule", "match": {"event": "app.step"}} | keys
    return Rule.model_validate(
        {key.rstrip("_"): value for key, value in written.items()}, context={"lists": lists or {}}
    )


def event(at=0, name="app.step", body=None, resource=None, **attributes):
    """A log record with an id of its own, stamped `at` after START."""
    return {
        "event": name,
        "time": iso_from_nanos((START + at) * 1000),
        "body": body,
        "resource": {"service.name": "app"} | (resource or {}),
        "attributes": {"serial": next(_serials)} | attributes,
    }


def point(at, value, name="app.step", temporality="delta", **attributes):
    metric = {"type": "sum", "temporality": temporality} if temporality else {"type": "gauge"}
    return event(at, name, **attributes) | {"value": value, "metric": metric}


class Bench:
    """Times are given and reported relative to START."""

    def __init__(self, store, rules):
        self.store, self.now = store, 0
        with store.transaction() as self.db:  # A scratch store has just this one connection.
            pass
        self.changes = []  # (when, what, count) for each opening, follow-up and closing.
        self.hits, self.errors = Counter(), []
        self.load(*rules)

    def load(self, *rules):
        self.rules, self.engine = rules, Engine(rules)
        self.intake = Intake(self.store, GIB, None, lambda: START + self.now)
        self.pipeline = Pipeline(load_catalog(), rules, lambda failed, _: self.errors.append(failed.id))
        publish(self.db, rules)
        self.engine.take_over(self.db)

    def restart(self):
        self.load(*self.rules)
        marks.wait_anew(self.db, START + self.now)

    def receive(self, events):
        """Store one request."""
        signal = signal_of(events[0])
        self.intake.append(self.pipeline.batches(encode(events, signal), signal, False, START + self.now, None))

    def detect(self, step=2000):
        while matches := log.take_matches(self.db, step):
            self._detect(matches)

    def send(self, *events, at=None):
        self.run_to(self.now if at is None else at)
        self.receive(events)
        self.detect()

    def run_to(self, moment):
        while (due := next_due(self.db)) is not None and due <= START + moment:
            self.now = max(self.now, due - START)
            self._detect([])
        self.now = moment

    def expire(self):
        while marks.expire(self.db, START + self.now, 50):
            pass
        groups.expire(self.db, START + self.now)

    def alerts(self):
        return list(alerts.in_order(self.db))

    def rows(self, *tables):
        return sum(self.db.value(f"SELECT COUNT(*) FROM {table}") for table in tables)

    def _detect(self, matches):
        with self.store.transaction() as db:
            outcome = self.engine.detect(db, matches, START + self.now)
        self.hits += outcome.hits
        self.changes += [(self.now, alert.change, alert.count) for alert in outcome.changed]


class _Scratch(SqliteStore):
    capacity = Store.capacity  # It has no folder, and so no disk to measure.


@contextmanager
def running(*rules):
    with _Scratch(None) as store:
        yield Bench(store, rules)
