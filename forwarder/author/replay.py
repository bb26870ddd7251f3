"""Running rules over events that are already in hand, with their own times as the clock, and sending nothing."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from operator import itemgetter

import orjson

from forwarder.alert import Alert
from forwarder.batch import id_hashes
from forwarder.conditions import ALWAYS, NEVER, Shape
from forwarder.detect import alerts
from forwarder.detect.engine import STEP, Engine, next_due
from forwarder.events.catalog import Catalog
from forwarder.fields import OWN, Event, to_json
from forwarder.pipeline import Pipeline
from forwarder.rules.match import Match, Matcher
from forwarder.rules.model import Rule
from forwarder.store import Db, log
from forwarder.store.ids import KnownIds
from forwarder.store.sqlite import SqliteStore
from forwarder.units import HOUR, SECOND, parse_time


class Replay:
    """`feed` it events in any order, then `finish`. Matches are sorted on disk, so memory stays bounded."""

    def __init__(self, db: Db, catalog: Catalog, rules: list[Rule]) -> None:
        self._pulse_rules = [rule for rule in rules if _needs_only_a_pulse(rule)]
        self._pulses = Matcher(self._pulse_rules, self._count_error, live=False)
        self._pulse_group = itemgetter("agent", *{key for rule in self._pulse_rules for key in rule.group_by})
        others = [rule for rule in rules if not _needs_only_a_pulse(rule)]
        self.pipeline = Pipeline(catalog, others, self._count_error, live=False)
        self.events = self.duplicates = 0
        self.matches, self.hits, self.errors = Counter[str](), Counter[str](), Counter[str]()
        self._db, self._engine, self._ids = db, Engine(rules), KnownIds()
        self._terms = {rule.terms.version: rule.terms for rule in rules}
        self._end = ""  # The latest event time.
        db.run("CREATE TABLE unsorted (time BIGINT, event_id TEXT, data BYTEA)")

    def feed(self, events: list[Event], shapes: list[Shape]) -> list[Event]:
        """Returns those that are not duplicates."""
        ids = id_hashes(events)
        with log.locked(self._db) as head:
            places = self._ids.new_places(self._db, head, ids)
            self._ids.add(self._db, head, [ids[place] for place in places], 0)
            if head.id_serial % 16 == 0:  # One step is enough for many more ids than these.
                self._ids.tidy(self._db, head, 0)
        events, shapes = [events[place] for place in places], [shapes[place] for place in places]
        found = self.pipeline.matcher.match(events, shapes)
        self.matches.update(self._terms[match.rule].id for match in found if match.role == "match")
        found += self._signs_of_life(events, shapes) if self._pulse_rules else []
        for match in found:
            match.number += self.events + 1
        self._db.run_many("INSERT INTO unsorted VALUES (?, ?, ?)", [(m.time, m.event_id, to_json(m)) for m in found])
        self.events += len(events)
        self.duplicates += len(ids) - len(events)
        self._end = max([self._end, *map(itemgetter("time"), events)])
        return events

    def finish(self, until: int = 0, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
        """Run the clock to the last event, or to `until`, and on until no match is waiting."""
        self._db.run("CREATE TABLE sorted AS SELECT data FROM unsorted ORDER BY time, event_id")
        total, done = self._db.value("SELECT COUNT(*) FROM sorted"), 0
        for moment in self._moments():
            self._run_clock(moment[0].time - 1)
            self._detect(moment, moment[-1].time)
            progress(done := done + len(moment), total)
        self._run_clock(max(until, parse_time(self._end) if self._end else 0))
        self._run_clock(self._db.value("SELECT MAX(due) FROM waiting") or 0)

    def alerts(self) -> Iterator[Alert]:
        """In the order in which they opened, each in its latest state."""
        return alerts.in_order(self._db)

    def _signs_of_life(self, events: list[Event], shapes: list[Shape]) -> list[Match]:
        """Every event matches these rules, but only the first and last of an hour can end or begin a silence."""
        in_order = sorted(zip(map(itemgetter("time"), events), map(itemgetter("id"), events), count()))
        hours = [((self._pulse_group(events[place]), time[:13]), place) for time, _, place in in_order]
        places = list({*dict(hours).values(), *dict(reversed(hours)).values()})
        found = self._pulses.match([events[place] for place in places], [shapes[place] for place in places])
        for match in found:
            match.number = places[match.number]
        received = sum(times for shape, times in Counter(shapes).items() if not shape.event.startswith(OWN))
        self.matches.update({rule.id: received for rule in self._pulse_rules})
        return found

    def _moments(self) -> Iterator[list[Match]]:
        """The matches in order of time, those of one second together."""
        moment: list[Match] = []
        position = 0
        while rows := self._db.run("SELECT rowid, data FROM sorted WHERE rowid > ? LIMIT ?", position, STEP):
            position = rows[-1][0]
            for match in (Match(**orjson.loads(data)) for _, data in rows):
                if moment and (match.time // SECOND != moment[0].time // SECOND or len(moment) == STEP):
                    yield moment
                    moment = []
                moment.append(match)
        if moment:
            yield moment

    def _run_clock(self, until: int) -> None:
        while (due := next_due(self._db)) is not None and due <= until:
            self._detect([], due)

    def _detect(self, matches: list[Match], now: int) -> None:
        self.hits += self._engine.detect(self._db, matches, now).hits

    def _count_error(self, rule: Rule, _: Exception) -> None:
        self.errors[rule.id] += 1


def _needs_only_a_pulse(rule: Rule) -> bool:
    takes_all = rule.enabled and rule.match is ALWAYS and rule.except_ is NEVER
    return takes_all and rule.terms.silent_for >= HOUR and set(rule.group_by) <= {"agent", "event"}


@contextmanager
def replaying(catalog: Catalog, rules: Iterable[Rule]) -> Iterator[Replay]:
    with SqliteStore(None) as scratch, scratch.transaction(sync=False) as db:
        yield Replay(db, catalog, list(rules))
