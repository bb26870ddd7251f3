"""The limits on slow senders, with the time allowed cut to nothing."""

import asyncio

import pytest
from starlette.requests import Request

from forwarder.config import Address
from forwarder.service import server
from forwarder.yamlfile import UsageError


async def read_the_body(scope, receive, send):
    await Request(scope, receive).body()


def answer_to(start):
    async def exchange():
        running = server.Server(read_the_body, "listen", Address("127.0.0.1", 0), None)
        serving = running.start()
        reader, writer = await asyncio.open_connection("127.0.0.1", int(running.url.rpartition(":")[2]))
        writer.write(start)
        answer = await asyncio.wait_for(reader.read(), 20)
        writer.close()
        running.should_exit = True
        await serving
        return answer

    return asyncio.run(exchange())


@pytest.mark.parametrize(
    ("limit", "start"),
    [
        ("HEADER_SECONDS", b"POST / HTTP/1.1\r\nHost"),
        ("REQUEST_SECONDS", b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\nabc"),
    ],
)
def test_a_slow_sender_is_told_to_try_again(monkeypatch, limit, start):
    monkeypatch.setattr(server, limit, 0.05)
    assert answer_to(start).startswith(b"HTTP/1.1 503")


def test_endless_headers_are_refused():
    assert answer_to(b"POST / HTTP/1.1\r\nX: " + b"x" * server.MAX_HEADER_BYTES).startswith(b"HTTP/1.1 431")


def test_a_port_in_use_is_named_with_the_remedy(hec):
    with pytest.raises(UsageError, match=f"127.0.0.1:{hec.port}: Address already in use. Free it, or change `admin`"):
        server.Server(read_the_body, "admin", Address("127.0.0.1", hec.port), None)
