"""One suite for both stores. `make test` runs it on SQLite, and `make test-real` on PostgreSQL."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from forwarder.detect import alerts
from forwarder.detect.detector import Detector
from forwarder.detect.engine import publish
from forwarder.otlp.encode import encode
from forwarder.pipeline import Pipeline
from forwarder.service import housekeeping
from forwarder.store import StoreError, counters, ids, log, open_store, readers, rejects, schema
from forwarder.store.readers import Deposed
from forwarder.units import DAY, HOUR, MIB, MINUTE
from forwarder.yamlfile import UsageError
from tests.support import detection
from tests.support.process import cursor_event, ids_of
from tests.support.stored import CATALOG, READER, Stored


@pytest.fixture
def stored(place):
    with open_store(place) as store:
        yield Stored(store)


@pytest.fixture
def other(place, stored):
    """Another replica; on SQLite, a command or the next process."""
    with open_store(place) as store:
        yield Stored(store)


def with_id(number, **fields):
    return cursor_event(attributes={"cursor.event.id": f"id-{number}"}, **fields)


def bulky():
    """About 100 KiB that does not compress."""
    return cursor_event(body=random.randbytes(100_000).hex())


def test_the_same_id_is_the_same_event_whatever_else_differs(stored, other):
    assert stored.keep(with_id(1), with_id(2), with_id(1)) == 2
    assert other.keep(with_id(2, time="2020-01-01T00:00:00Z", body="changed"), with_id(3)) == 1
    assert stored.keep(with_id(3)) == 0
    assert [event["id"] for event in stored.events()] == ["id-1", "id-2", "id-3"]


@pytest.mark.parametrize("seed", range(3))
def test_known_ids_stay_exact_through_upkeep_restarts_and_expiry(stored, other, monkeypatch, seed):
    monkeypatch.setattr(ids, "SEAL_AT", 40)
    monkeypatch.setattr(ids, "STEP", 150)
    monkeypatch.setattr(ids, "FILTER_BITS", 8)
    chance, kept_on, now = random.Random(seed), {}, stored.now
    replicas = [ids.KnownIds(), ids.KnownIds()]
    for _ in range(250):
        side = chance.randrange(2)
        if chance.random() < 0.01:
            replicas[side] = ids.KnownIds()
        known, now = replicas[side], now + chance.choices([0, HOUR, 3 * DAY], [80, 17, 3])[0]
        fresh = [chance.randbytes(16) for _ in range(chance.randrange(30))]
        old = chance.sample(sorted(kept_on), min(len(kept_on), 10))
        with (stored, other)[side].store.transaction(sync=False) as db, log.locked(db) as head:
            for _ in range(chance.choice([0, 1, 5])):
                known.tidy(db, head, now)
            new = [(fresh + old)[place] for place in known.new_places(db, head, fresh + old)]
            known.add(db, head, new, now)
        assert new[: len(fresh)] == fresh
        assert all(now - kept_on[id_] > 14 * DAY for id_ in new[len(fresh) :])
        kept_on |= dict.fromkeys(new, now)

    with stored.store.transaction() as db, log.locked(db) as head:
        while known.tidy(db, head, now + 16 * DAY):
            pass
        assert db.value("SELECT COUNT(*) FROM id_pages") == 0


def test_a_failed_commit_leaves_no_trace(stored):
    stored.write(lambda db: db.run("ALTER TABLE id_batches RENAME TO away"))
    with pytest.raises(StoreError):
        stored.keep(with_id(1))
    stored.write(lambda db: db.run("ALTER TABLE away RENAME TO id_batches"))
    assert stored.keep(with_id(1)) == len(stored.events()) == 1


def test_overlapping_requests_at_once_neither_deadlock_nor_repeat_nor_get_past_a_reader(stored, other):
    events, seen, done = [with_id(number) for number in range(400)], [], threading.Event()

    def send(replica, seed):
        parts = [events[start : start + 20] for start in range(0, 400, 10)]
        return sum(replica.keep(*random.Random(seed).sample(part, len(part))) for part in parts)

    def follow():
        while (blocks := stored.read(log.read, len(seen), 100)) or not done.is_set():
            seen.extend(event["id"] for block in blocks for event in block.events())

    with ThreadPoolExecutor() as pool:
        reader = pool.submit(follow)
        try:
            assert sum(pool.map(send, [stored, other], [1, 2])) == 400
        finally:
            done.set()
        reader.result()
    follow()
    assert sorted(seen) == sorted(ids_of(events))


def test_retention_deletes_only_what_was_delivered_and_keeps_its_ids(stored):
    lease = stored.write(readers.take, READER)
    for number in range(3):
        stored.keep(with_id(number))
    stored.write(lease.advance, 2)
    stored.write(housekeeping.expire, 7 * DAY, [], stored.now + 6 * DAY)
    assert len(stored.events()) == 3
    stored.write(housekeeping.expire, 7 * DAY, [], stored.now + 8 * DAY)
    assert [event["id"] for event in stored.events()] == ["id-2"]
    assert stored.keep(with_id(0)) == 0

    stored.write(readers.register, readers.DESTINATION + "new")
    assert stored.read(readers.listed, readers.DESTINATION)["new"].position == 2


def test_a_full_store_refuses_until_its_backlog_is_delivered(stored):
    stored.intake.max_size, lease, first = 8 * MIB, stored.write(readers.take, READER), bulky()
    kept = stored.keep(first)
    while stored.keep(bulky()):
        kept += 1
    assert len(stored.events()) == kept > 40
    assert stored.keep(first) == 0, "a resent request needs no room"

    for _ in range(100):
        stored.write(lease.advance, stored.read(log.newest))
        assert stored.keep(bulky()) == 1
    assert stored.read(stored.store.size) < 8 * MIB
    assert stored.keep(first) == 0


def test_a_request_that_could_never_fit_costs_no_history(stored):
    stored.intake.max_size = 8 * MIB
    stored.keep(with_id(1))
    assert stored.keep(*(bulky() for _ in range(90))) is None
    assert len(stored.events()) == 1


def test_whoever_lost_a_reader_can_no_longer_write_for_it(stored, other):
    old, new = stored.write(readers.take, READER), other.write(readers.take, READER)
    other.write(new.advance, 7)
    with pytest.raises(Deposed):
        stored.write(old.advance, 3)
    assert stored.reader().position == 7


def test_counters_rejects_and_secrets_are_shared(stored, other):
    for replica in (stored, other):
        replica.write(counters.add, {"events": 2}, replica.now)
        replica.write(rejects.add, "siem", {b"{}\n": "No."}, replica.now)
    assert stored.read(counters.totals) == {"events": 4}
    assert stored.read(counters.by_minute, "events", stored.now - MINUTE) == {stored.now: 4}
    assert other.write(rejects.mark_for_retry, "siem", None) == 2
    assert other.write(rejects.drop, None, stored.rejects()[0].id) == 1
    assert list(stored.read(rejects.to_retry, "siem").values()) == [b"{}\n"]
    assert stored.store.secret("admin-token") == other.store.secret("admin-token")


def test_every_kind_of_rule_works_on_events_spread_over_replicas_whose_rules_differ(stored, other):
    def partner(name):
        return {"match": {"event": name}, "same": ["who"], "within": "1m"}

    kinds = {
        "count": {"threshold": {"at_least": 3, "within": "1m"}},
        "distinct": {"threshold": {"at_least": 2, "within": "1m", "distinct": "tag"}},
        "sum": {"threshold": {"at_least": 9, "within": "1m", "sum": "size"}},
        "after": {"after": partner("app.start")},
        "unless": {"unless": partner("app.answer")},
        "first": {"first_seen": {"learn": "0"}},
        "silent": {"silent_for": "1m"},
    }
    rules = [detection.rule(id=name, group_by=["who"], **keys) for name, keys in kinds.items()]
    newer = [*rules, detection.rule(id="only-on-the-other", message="A \0 from ${who}")]
    steps = [detection.event(at, who="a\0b", tag=at, size=3) for at in (3, 1, 2)]
    requests = [(stored, rules, steps[:2]), (other, newer, [steps[2], detection.event(0, "app.start", who="a\0b")])]
    for replica, its_rules, events in requests:
        replica.write(publish, its_rules)
        pipeline = Pipeline(CATALOG, its_rules, None)
        replica.intake.append(pipeline.batches(encode(events), "logs", False, replica.now, None))

    lease = stored.write(readers.take, readers.DETECTOR)
    detector = Detector(rules, lambda *_: None, lambda: True, stored.store, lease, stored.clock)
    stored.write(detector.take_over)
    for _ in range(4):
        stored.write(detector.step)
        stored.now += MINUTE // 2
    counts = {alert.rule: alert.count for alert in stored.read(alerts.listed)}
    assert counts == dict.fromkeys(kinds, 3) | {"first": 1, "silent": 1, "only-on-the-other": 1}

    while stored.write(housekeeping.expire, DAY, [], stored.now + 99 * DAY):
        pass
    assert stored.read(lambda db: db.value("SELECT COUNT(*) FROM marks")) == 0


def test_an_older_store_is_migrated_and_a_newer_one_is_refused(place, stored, monkeypatch):
    stored.keep(with_id(1))
    with monkeypatch.context() as later:
        later.setattr(schema, "STEPS", [*schema.STEPS, "CREATE TABLE novel (id {key})"])
        with open_store(place) as store:
            assert Stored(store).keep(with_id(1)) == 0
            assert Stored(store).read(lambda db: db.run("SELECT * FROM novel")) == []
    with pytest.raises(UsageError, match=r"has format 2.*Upgrade Forwarder"):
        open_store(place)


def test_several_may_open_a_new_store_at_the_same_moment(place):
    with ThreadPoolExecutor() as pool:
        stores = list(pool.map(open_store, [place] * 4))
    assert [Stored(store).keep(with_id(1)) for store in stores] == [1, 0, 0, 0]
    for store in stores:
        store.close()
