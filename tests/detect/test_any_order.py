"""Order, batching, redelivery and restarts do not change what a rule catches.

Each seed makes random rules and events, delivers them at random, and compares the hits with a brute-force reading of
the rules. For a long run: FORWARDER_CASES=5000 pytest tests/detect/test_any_order.py
"""

import os
from collections import Counter, defaultdict
from fractions import Fraction
from random import Random
from typing import NamedTuple

import pytest

from forwarder.detect import alerts
from forwarder.units import DAY, HOUR, MINUTE, parse_duration
from tests.support.detection import event, point, rule, running

CASES = int(os.environ.get("FORWARDER_CASES", 60))
LATEST = 14 * DAY


class Fact(NamedTuple):
    serial: int
    time: int
    arrives: int
    form: str | None  # "log", a sum's temporality, or None for a gauge.
    fields: dict


def random_rule(random, name, unit):
    def kinds():
        return {"kind": random.sample("abc", random.randint(1, 3))}

    def span():
        return f"{random.choice([1, 2, 5, 12, 40]) * unit // MINUTE}m"

    def partner():
        return {"match": kinds(), "same": random.sample(["team", "item"], random.randint(0, 2)), "within": span()}

    written = {"id": name, "match": kinds(), "group_by": random.sample(["team", "kind"], random.choice([0, 0, 1, 2]))}
    if random.random() < 0.3:
        written["except"] = {"item": random.sample(range(12), 3)}
    if random.random() < 0.35:
        written["after"] = partner()
    if random.random() < 0.35:
        written["unless"] = partner() | random.choice([{}, {"wait": "0"}, *[{"wait": "16d"}] * 4 * (unit == MINUTE)])
    if random.random() < 0.8:
        measure = random.choice([{}, {"distinct": "item"}, {"sum": "amount"}])
        written["threshold"] = {"at_least": random.choice([1, 2, 3, 4.5, 9, 11, 20]), "within": span()} | measure
    return written


def random_facts(random, unit):
    spread, on_time = random.choice([3, 20, 60, 150]), random.random()
    moments = [random.randrange(spread * unit + LATEST) for _ in range(random.randint(1, 12))]
    facts = []
    for serial in range(random.choice([5, 20, 50, 90])):
        time = random.randrange(spread) * unit + random.choice([0, 0, 0, 0, 1, -1]) + 1
        late = [time + random.randrange(8) * unit, time + LATEST, *(at for at in moments if 0 <= at - time <= LATEST)]
        arrives = time if random.random() < on_time else random.choice(late)
        if random.random() < 0.06:
            time, arrives = 365 * DAY + random.randrange(3) * unit, arrives % LATEST
        fields = {
            "kind": random.choice("aaabc"),
            "team": random.choice(["x", "x", "x", "y", 7, "7", None]),
            "item": random.choice([None, 0, 0, 1, "1", *range(12)]),
            "amount": random.choice([None, 0, 0.1, 0.2, 0.7, 1, 1, "2", 5, -3]),
        }
        form = random.choice([*["log"] * 6, "delta", "delta", "cumulative", None])
        facts.append(Fact(serial, time, arrives, form, {k: v for k, v in fields.items() if v is not None}))
    return facts


def text(fact, key):
    return str(fact.fields[key]) if key in fact.fields else None


def brute_force(written, facts, *, patient):
    """(group, serial) of each hit. Unless `patient`, an `unless` partner counts only if it came within the wait."""

    def meets(fact, condition):
        return all(text(fact, key) in map(str, values) for key, values in condition.items())

    def partners(fact, stage, ahead):
        within = parse_duration(stage["within"])
        return [
            other
            for other in facts
            if other is not fact
            and -within <= other.time - fact.time <= (within if ahead else 0)
            and meets(other, stage["match"])
            and all(key in fact.fields and text(fact, key) == text(other, key) for key in stage["same"])
        ]

    def group(fact):
        return tuple(text(fact, key) for key in written["group_by"])

    def level(window):
        if "distinct" in threshold:
            return len({text(fact, "item") for fact in window} - {None})
        if "sum" in threshold:
            return sum(max(Fraction(text(fact, "amount") or 0), 0) for fact in window if fact.form in ("log", "delta"))
        return len(window)

    left = [fact for fact in facts if meets(fact, written["match"])]
    if "except" in written:
        left = [fact for fact in left if not meets(fact, written["except"])]
    if after := written.get("after"):
        left = [fact for fact in left if partners(fact, after, False)]
    if unless := written.get("unless"):
        wait = 999 * DAY if patient else parse_duration(unless.get("wait", unless["within"]))
        left = [f for f in left if not any(other.arrives < f.arrives + wait for other in partners(f, unless, True))]
    if threshold := written.get("threshold"):
        within = parse_duration(threshold["within"])
        windows = [[f for f in left if 0 <= f.time - one.time <= within and group(f) == group(one)] for one in left]
        left = [fact for window in windows if level(window) >= threshold["at_least"] for fact in window]
    return {(group(fact), fact.serial) for fact in left}


def on_the_wire(fact):
    fields = fact.fields | {"serial": fact.serial}
    return event(fact.time, **fields) if fact.form == "log" else point(fact.time, 1, temporality=fact.form, **fields)


def deliver(random, bench, facts):
    arrivals = defaultdict(list)
    for fact in random.sample(facts, len(facts)):
        arrivals[fact.arrives].append(fact)
    sent = []
    for moment, arriving in sorted(arrivals.items()):
        bench.run_to(moment)
        bench.expire()
        sent = [(at, request) for at, request in sent if at >= moment - LATEST]
        while arriving:
            size = random.choice([1, 3, 100])
            part, arriving = list(map(on_the_wire, arriving[:size])), arriving[size:]
            logs, points = ([one for one in part if ("metric" in one) is wanted] for wanted in (False, True))
            again = random.choice(sent)[1] if sent and random.random() < 0.3 else []
            # A log is known again in any company; points only as the very same request.
            requests = [logs, points, again] if again and "metric" in again[0] else [again[::2] + logs, points]
            for request in filter(None, requests):
                bench.receive(request)
            sent += [(moment, request) for request in (logs, points) if request]
            if random.random() < 0.04:
                bench.restart()
            if random.random() < 0.6:
                bench.detect(step=random.choice([1, 2000]))
        bench.detect()
    bench.run_to(bench.now + 20 * DAY)


@pytest.mark.parametrize("seeds", [range(first, CASES, 4) for first in range(4)], ids=str)
def test_hits_are_those_of_a_brute_force_reading(seeds, monkeypatch):
    hits, count = [], alerts.count
    monkeypatch.setattr(alerts, "count", lambda db, new, now: hits.extend(new) or count(db, new, now))
    for seed in seeds:
        random = Random(seed)
        unit = random.choice([MINUTE, MINUTE, 6 * HOUR])
        rules = [random_rule(random, f"r{number}", unit) for number in range(5)]
        facts = random_facts(random, unit)
        hits.clear()
        with running(*(rule(**written, message="${serial}") for written in rules)) as bench:
            deliver(random, bench, facts)
            assert bench.errors == []
            assert sum(alert.count for alert in bench.alerts()) == len(hits)

        for written in rules:
            caught = Counter(
                (
                    tuple(None if value is None else str(value) for value in hit.group.values()),
                    int(hit.values["serial"]),
                )
                for terms, hit in hits
                if terms.id == written["id"]
            )
            # The two differ only by partners that came after the wait.
            least, most = brute_force(written, facts, patient=True), brute_force(written, facts, patient=False)
            assert least <= caught.keys() <= most, f"seed {seed}: {written}"
            assert set(caught.values()) <= {1}, f"seed {seed}: {written}"
