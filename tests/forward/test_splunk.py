import pytest

from forwarder.forward import splunk
from forwarder.units import MINUTE
from tests.support.process import cursor_event


def events_posted(hec):
    return sum(request.path.endswith("/event") for request in hec.requests)


@pytest.mark.parametrize("path", ["", "/", "/services/collector", "/services/collector/event"])
def test_an_envelope_has_epoch_seconds_and_the_whole_event(stored, hec, path):
    stored.keep(cursor_event(time="2027-01-02T03:04:05.678901234Z"))
    stored.carry(hec.target(url=hec.url + path, index="agents"))
    metadata = {"time": 1798859045.678, "source": "forwarder", "sourcetype": "forwarder", "index": "agents"}
    assert hec.envelopes == [metadata | {"event": stored.events()[0]}]
    assert hec.requests[0].headers["Content-Encoding"] == "gzip"


@pytest.mark.parametrize(
    ("status", "code", "remedy"),
    [(403, 1, "disabled"), (401, 2, "`token`"), (400, 7, "`index`"), (400, 10, "channel"), (400, 21, "`token`")],
)
def test_a_wrong_setting_is_not_a_bad_event(stored, hec, status, code, remedy):
    stored.keep(cursor_event(), cursor_event())
    hec.fault = (status, {"code": code, "invalid-event-number": 1})
    stored.carry_for(hec.target(), MINUTE)
    assert (stored.reader().position, stored.rejects()) == (0, [])
    assert remedy in stored.reader().error


@pytest.mark.parametrize("code", [24, 25])
def test_a_warning_that_queues_are_nearly_full_is_an_acceptance(stored, hec, code):
    stored.keep(cursor_event())
    hec.fault = (200, {"code": code})
    stored.carry(hec.target())
    assert len(hec.requests) == 1


def test_acknowledgements_are_used_unasked_and_follow_sticky_cookies(stored, hec):
    hec.acks = True
    stored.keep(*(cursor_event(body="x " * 200_000) for _ in range(6)))
    stored.carry(hec.target())
    assert len(hec.ids()) == 6
    assert len(hec.requests) == 2 * events_posted(hec) == 6


def test_what_is_never_acknowledged_is_sent_again(stored, hec, monkeypatch):
    monkeypatch.setattr(splunk, "ACK_PATIENCE_SECONDS", 0)
    hec.acks = True
    stored.keep(cursor_event())
    stored.carry(hec.target(), until=lambda: events_posted(hec) == 2)
    assert stored.reader().position == 0
    assert "did not confirm" in stored.reader().error


def test_insisting_on_acknowledgement_that_is_off_does_not_index_copies(stored, hec):
    stored.keep(cursor_event())
    stored.carry_for(hec.target(acknowledge=True), 2 * MINUTE)
    assert "Switch it on" in stored.reader().error
    assert (len(hec.ids()), stored.reader().position) == (1, 0)
