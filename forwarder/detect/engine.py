"""The one engine behind `serve`, `replay` and `test`. It is given a transaction and the time, and reads no clock."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

import orjson

from forwarder.alert import Alert
from forwarder.detect import alerts, groups, marks, pairs, threshold
from forwarder.fields import to_json
from forwarder.rules.match import Match
from forwarder.rules.model import Rule, Terms
from forwarder.store import Db

STEP = 2000  # Matches or timers in one transaction, so that intake never waits long.


@dataclass
class Outcome:
    changed: list[Alert] = field(default_factory=list)  # Opened, followed up or closed.
    hits: Counter[str] = field(default_factory=Counter)  # By rule.


def publish(db: Db, rules: Iterable[Rule]) -> None:
    """Store the rules' terms. This comes before any of their matches is stored."""
    rows = sorted((rule.terms.version, to_json(asdict(rule.terms))) for rule in rules)
    db.run_many("INSERT INTO rules VALUES (?, ?) ON CONFLICT DO NOTHING", rows)


def published(db: Db) -> dict[str, list[str]]:
    """Each rule that the service has ever run, by id, with its `group_by` fields in any version."""
    found: dict[str, list[str]] = {}
    for terms in (orjson.loads(data) for (data,) in db.run("SELECT terms FROM rules")):
        found.setdefault(terms["id"], []).extend(terms["group_by"])
    return found


def next_due(db: Db) -> int | None:
    """When the next wait, silence or period ends."""
    tables = (
        f"SELECT MIN(due) AS due FROM {table} WHERE due IS NOT NULL" for table in ("waiting", "known_groups", "alerts")
    )
    due: int | None = db.value(f"SELECT MIN(due) FROM ({' UNION ALL '.join(tables)}) AS timers")
    return due


class Engine:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._current = {rule.id: rule.terms for rule in rules if rule.enabled}
        self._versions = {terms.version: terms for terms in self._current.values()}

    def take_over(self, db: Db) -> None:
        """Apply these rules to the state that is there."""
        alerts.apply_rules(db, self._current)
        for terms in self._current.values():
            if terms.silent_for:
                groups.retime(db, terms)

    def detect(self, db: Db, matches: list[Match], now: int) -> Outcome:
        """Take in new matches, and then whatever has fallen due by `now`."""
        hits = [
            (terms, hit) for terms, found in self._by_rule(db, matches) for hit in self._hits(db, terms, found, now)
        ]
        outcome = Outcome()
        if (due := next_due(db)) is not None and due <= now:
            for terms, waited in self._by_rule(db, marks.release_due(db, now, STEP)):
                hits += [(terms, hit) for hit in _past_threshold(db, terms, waited, now)]
            hits += [(self._terms(db, hit), hit) for hit in groups.fallen_silent(db, self._current, now, STEP)]
        if hits:
            outcome.changed += alerts.count(db, hits, now)
            outcome.hits.update(terms.id for terms, _ in hits)
        if due is not None and due <= now:
            outcome.changed += alerts.end_periods(db, self._current, now, STEP)
        return outcome

    def _hits(self, db: Db, terms: Terms, found: list[Match], now: int) -> list[Match]:
        """The stages of a rule, in order."""
        matches = [match for match in found if match.role == "match"]
        if terms.silent_for:
            alerts.end_now(db, groups.heard_from(db, terms, matches, now), now)
            return []
        if terms.learn is not None:
            return groups.first_seen(db, terms, matches, now)
        if terms.after:
            matches = pairs.after(db, terms, matches, [match for match in found if match.role == "after"], now)
        if terms.unless:
            matches = pairs.unless(db, terms, matches, [match for match in found if match.role == "unless"], now)
        return _past_threshold(db, terms, matches, now)

    def _by_rule(self, db: Db, matches: list[Match]) -> list[tuple[Terms, list[Match]]]:
        found = defaultdict(list)
        for match in matches:
            found[match.rule].append(match)
        return [(self._terms(db, group[0]), group) for group in found.values()]

    def _terms(self, db: Db, match: Match) -> Terms:
        if match.rule not in self._versions:
            stored = db.value("SELECT terms FROM rules WHERE version = ?", match.rule)
            self._versions[match.rule] = Terms(**orjson.loads(stored))
        return self._versions[match.rule]


def _past_threshold(db: Db, terms: Terms, matches: list[Match], now: int) -> list[Match]:
    return threshold.reached(db, terms, matches, now) if terms.window and matches else matches
