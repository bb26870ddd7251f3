"""Whatever a destination does, each event is delivered, or waits, or is set aside with a reason."""

import json
import logging
import ssl
import tracemalloc

import pytest
import trustme

from forwarder.batch import Batch
from forwarder.events.own import own_event
from forwarder.store import log, readers, rejects
from forwarder.store.readers import Deposed
from forwarder.units import DAY, MIB, MINUTE
from tests.support.fakes import HANG_UP, Hec, free_port
from tests.support.process import cursor_event, hook_failure, ids_of
from tests.support.stored import READER


@pytest.fixture(params=["hec", "bulk"])
def siem(request):
    return request.getfixturevalue(request.param)


def keep(stored, count, **fields):
    events = [cursor_event(**fields) for _ in range(count)]
    stored.keep(*events)
    return ids_of(events)


def rejected_ids(stored):
    return [json.loads(reject.event)["id"] for reject in stored.rejects()]


@pytest.mark.parametrize(
    "fault",
    [
        *[(status, b"echo: hec-secret-token") for status in (200, 400, 401, 403, 404, 418, 429, 500, 503)],
        (302, b"", {"Location": "/elsewhere"}),
        (200, {"text": "A proxy's own answer"}),
        (200, {"items": [], "code": 99}),
        HANG_UP,
    ],
    ids=str,
)
def test_an_answer_that_is_not_a_clear_yes_means_try_later(stored, siem, fault, caplog):
    caplog.set_level(logging.DEBUG)
    sent = keep(stored, 3)
    siem.fault = fault
    stored.carry_for(siem.target(), 2 * MINUTE)
    assert (stored.reader().position, stored.rejects()) == (0, [])
    told = stored.reports()["forwarder.destination_stalled"]["reason"]
    assert stored.reader().error in told
    assert "secret" not in told + caplog.text
    assert not any(request.path == "/elsewhere" for request in siem.requests)

    siem.fault = None
    stored.carry(siem.target())
    assert (siem.ids(), stored.reader().error) == (sent, None)


def test_retries_never_run_out_and_wait_from_one_to_thirty_seconds(stored, hec):
    sent = keep(stored, 1)
    hec.fault, end = (503, b""), stored.now + 4 * DAY

    def time_passes():
        stored.now += 60 * MINUTE
        hec.fault = hec.fault if stored.now < end else None

    stored.carry(hec.target(), meanwhile=time_passes)
    assert hec.ids() == sent
    waits = stored.waits[:-1]
    assert waits[0] == 1
    assert 1 <= min(waits) <= 20 < max(waits) <= 30
    assert len(set(waits)) > 50, "they are jittered"


def test_an_unreachable_destination_is_named_as_such(stored, hec):
    keep(stored, 1)
    stored.carry_for(hec.target(url=f"http://127.0.0.1:{free_port()}"), 1)
    assert stored.reader().error == "It cannot be reached (Connection refused). Check `url`."


def test_certificates_are_verified(stored, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    hec, sent = Hec(context), keep(stored, 1)
    try:
        stored.carry_for(hec.target(), 1)
        assert "certificate is not trusted" in stored.reader().error
        assert hec.requests == []
        stored.carry(hec.target(ca_file=tmp_path / "ca.pem"))
        assert hec.ids() == sent
    finally:
        hec.close()


@pytest.mark.parametrize("keeps_earlier", [True, False])
@pytest.mark.parametrize("bad_place", [0, 37, 99])
def test_one_refused_event_of_a_hundred_is_set_aside(stored, siem, bad_place, keeps_earlier):
    sent = keep(stored, 100, body="a prompt")
    siem.keeps_events_before_a_bad_one = keeps_earlier
    siem.refuses = lambda event: event["id"] == sent[bad_place]
    stored.carry(siem.target())
    assert set(siem.ids()) == set(sent) - {sent[bad_place]}
    assert len(siem.ids()) <= 99 + bad_place
    assert rejected_ids(stored) == [sent[bad_place]]
    report = stored.reports()["forwarder.events_rejected"]
    assert stored.rejects()[0].reason in report["reason"]
    assert "a prompt" not in report["reason"]


def test_a_request_that_is_too_large_is_split(stored, siem):
    small, large = keep(stored, 40), keep(stored, 1, body="x " * 10_000)
    siem.max_bytes = 10_000
    stored.carry(siem.target())
    assert (sorted(siem.ids()), rejected_ids(stored)) == (sorted(small), large)
    assert "413" in stored.rejects()[0].reason


def test_requests_stay_under_a_million_bytes(stored, hec):
    sent = keep(stored, 300, body="x " * 5_000)
    stored.carry(hec.target())
    assert sorted(hec.ids()) == sorted(sent)
    assert len(hec.requests) == 4


def test_when_everything_is_refused_nothing_is_set_aside(stored, siem):
    sent = keep(stored, 5)
    siem.refuses = lambda event: True
    end = stored.now + 2 * MINUTE
    stored.carry(siem.target(), lambda: stored.now > end, lambda: len(sent) < 9 and sent.extend(keep(stored, 1)))
    assert (stored.reader().position, stored.rejects()) == (0, [])
    assert "refuses every event" in stored.reports()["forwarder.destination_stalled"]["reason"]

    siem.refuses = lambda event: False
    stored.carry(siem.target())
    assert (sorted(siem.ids()), stored.rejects()) == (sorted(sent), [])


def test_a_destination_that_starts_to_refuse_everything_does_not_drain_the_backlog(stored, hec):
    sent = keep(stored, 20, body="x " * 100_000)
    hec.refuses = lambda event: len(hec.events) >= 6
    stored.carry_for(hec.target(), MINUTE)
    assert stored.rejects() == []
    hec.refuses = lambda event: False
    stored.carry(hec.target())
    assert set(hec.ids()) == set(sent)


def test_a_lone_bad_event_is_held_until_others_are_accepted(stored, siem):
    bad, later = keep(stored, 1), []
    siem.refuses = lambda event: event["id"] in bad
    stored.carry_for(siem.target(), 20_000_000)
    assert stored.rejects() == []
    stored.carry(siem.target(), meanwhile=lambda: later or later.extend(keep(stored, 2)))
    assert (siem.ids(), rejected_ids(stored)) == (later, bad)


def test_rejects_can_be_retried(stored, hec):
    sent = keep(stored, 4)
    hec.keeps_events_before_a_bad_one, hec.refuses = False, lambda event: event["id"] in sent[:2]
    stored.carry(hec.target())
    hec.refuses = lambda event: event["id"] == sent[0]
    assert stored.write(rejects.mark_for_retry, None, None) == 2
    stored.carry(hec.target())
    assert sorted(hec.ids()) == sorted(sent[1:])
    assert (rejected_ids(stored), stored.rejects()[0].retry) == (sent[:1], 0)


def test_a_retried_reject_is_narrowed_by_the_settings_of_now(stored, hec):
    bad = keep(stored, 2, name="novel", body="the plans")[0]
    hec.refuses = lambda event: event["id"] == bad
    stored.carry(hec.target())
    hec.refuses = lambda event: False
    stored.write(rejects.mark_for_retry, None, None)
    stored.carry(hec.target(content=False))
    assert (hec.events[-1]["id"], hec.events[-1]["body"]) == (bad, "[content]")


def test_the_refusal_of_our_own_report_is_not_reported(stored, hec):
    keep(stored, 1)
    stored.write(log.append_own, Batch.of([own_event("events_rejected", {}, stored.now)]), stored.now)
    hec.refuses = lambda event: event["agent"] == "forwarder"
    stored.carry(hec.target())
    assert (len(stored.rejects()), stored.reports()) == (1, {})


def test_a_damaged_block_is_a_counted_skip(stored, hec):
    before, _, after = keep(stored, 2), keep(stored, 3), keep(stored, 2)
    stored.write(lambda db: db.run("UPDATE blocks SET data = substr(data, 1, 60) WHERE last = 5"))
    stored.carry(hec.target())
    assert hec.ids() == before + after
    assert [reject.reason for reject in stored.rejects()] == ["Events 3 to 5 are damaged in the store."]
    assert "forwarder.events_rejected" in stored.reports()


def test_a_damaged_reject_stays_listed_and_stops_nothing(stored, hec):
    stored.write(rejects.add, "siem", {b"{}\n": "No."}, stored.now)
    stored.write(lambda db: db.run("UPDATE rejects SET event = substr(event, 1, 5), retry = 1"))
    sent = keep(stored, 1)
    stored.carry(hec.target())
    assert (hec.ids(), [reject.reason for reject in stored.rejects()]) == (sent, ["It is damaged in the store."])


def test_match_except_and_content_narrow_a_destination(stored, siem):
    shell = cursor_event("grok_bot.shell_command", {"cursor.grok_bot.shell.command": "cat plans.txt"})
    unknown = cursor_event("something_new", body="the plans")
    stored.keep(shell, unknown, hook_failure(), cursor_event(user=2))
    narrowing = {"match": {"user": "dev1@example.com"}, "except": {"hook": "lint"}, "content": False}
    stored.carry(siem.target(**narrowing))
    assert siem.ids() == ids_of([shell, unknown])
    assert "plans" not in json.dumps([siem.events, getattr(siem, "documents", None)])


def test_a_courier_that_was_replaced_saves_nothing(stored, hec):
    keep(stored, 1)
    hec.keep = lambda event: stored.write(readers.take, READER) and event
    with pytest.raises(Deposed):
        stored.carry(hec.target())
    assert stored.reader().position == 0


def test_memory_does_not_grow_with_the_backlog(stored, hec):
    for _ in range(12):
        keep(stored, 50, body="x " * 50_000)
    hec.keep = lambda event: None
    tracemalloc.start()
    try:
        stored.carry(hec.target())
        assert tracemalloc.get_traced_memory()[1] < 30 * MIB < 600 * 100_000
    finally:
        tracemalloc.stop()
    assert len(hec.events) == 600
