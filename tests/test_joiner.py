"""Requests that arrive in the same instant are each answered, and kept, as if they had come alone."""

import asyncio

import pytest
from pydantic import SecretStr

from forwarder.config import Token
from forwarder.receiver import PROTOBUF, Receiver
from forwarder.store import counters, log
from forwarder.units import MIB
from tests.support import wire


def request(*names):
    return wire.logs(*map(wire.log, names)).SerializeToString()


def post_together(stored, *bodies, senders=None):
    """The status of each."""
    receiver = Receiver(stored.intake, stored.troubles, stored.clock)
    receiver.use(wire.PIPELINE, [Token(name, SecretStr(name)) for name in "ab"])

    async def post(body, sender):
        incoming, answer = asyncio.Queue(), asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body, "more_body": False})
        headers = [(b"content-type", PROTOBUF), (b"authorization", f"Bearer {sender}".encode())]
        await receiver({"path": "/v1/logs", "method": "POST", "headers": headers}, incoming.get, answer.put)
        return answer.get_nowait()["status"]

    async def main():
        committing = asyncio.create_task(stored.intake.run())
        statuses = await asyncio.gather(*map(post, bodies, senders or "a" * len(bodies)))
        committing.cancel()
        await stored.intake.close()
        return statuses

    return asyncio.run(main())


def names(stored):
    return [event["event"] for event in stored.events()]


def test_they_share_a_block_and_each_counts(stored):
    assert post_together(stored, request("one"), b"", request("two", "three")) == [200] * 3
    assert names(stored) == ["one", "two", "three"]
    assert len(stored.read(log.read, 0, 10)) == 1
    assert stored.read(counters.totals)[counters.REQUESTS] == 3


def test_each_keeps_its_sender(stored):
    post_together(stored, request("one"), request("two"), request("three"), senders="aba")
    assert {event["event"]: event["sender"] for event in stored.events()} == {"one": "a", "two": "b", "three": "a"}


@pytest.mark.parametrize(
    ("bad", "status"),
    [
        (b"junk", 400),
        (wire.field(1, wire.field(2, wire.field(2, wire.field(5, b"\x0a\x7f")))), 400),
        (wire.field(15, request("two"))[:2], 400),  # Joined as it is, it would swallow the next request whole.
        (wire.metrics({"name": "m", "gauge": {"data_points": [{"as_int": 1}]}}).SerializeToString(), 400),
        (wire.raw_request(*[b""] * 2500, resource=wire.field(1, wire.field(1, b"," * 2000))), 413),
    ],
    ids=["junk", "damaged inside", "cut short", "metrics", "too many values"],
)
def test_a_bad_one_is_refused_alone(stored, bad, status):
    assert post_together(stored, request("one"), bad, request("two")) == [200, status, 200]
    assert names(stored) == ["one", "two"]


def test_a_resent_request_without_ids_adds_nothing(stored):
    assert post_together(stored, request("one"), request("one"), request("two", "two")) == [200] * 3
    assert names(stored) == ["one", "two", "two"]


def test_when_the_store_is_full_none_is_acknowledged(stored):
    stored.intake.max_size = 2 * MIB + 1  # SQLite's journal takes all but a byte.
    assert post_together(stored, request("one"), request("two")) == [503, 503]
    assert names(stored) == []
