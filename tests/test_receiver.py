"""What senders get from the real process."""

import gzip
import json
import select
import socket
import ssl
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import trustme
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from forwarder.otlp.encode import encode
from forwarder.units import MIB
from tests.support import wire
from tests.support.fakes import Hec
from tests.support.process import JSON, PROTOBUF, Forwarder, cursor_event, eventually, fetch, ids_of

TOKEN = {"Authorization": "Bearer new-sender-secret"}
GZIP = {"Content-Encoding": "gzip"}
LOG = wire.logs(wire.log("app.step", body="private words"))


@pytest.fixture(scope="module")
def splunk():
    with closing(Hec()) as hec:
        yield hec


@pytest.fixture(scope="module")
def service(tmp_path_factory, splunk):
    tokens = ["old-sender-secret", "new-sender-secret"]
    forward = {"splunk": splunk.target()}
    running = Forwarder(tmp_path_factory.mktemp("service"), tokens=tokens, forward=forward, log_level="debug").start()
    yield running
    running.kill()
    assert not [word for word in ("secret", "private words", "Traceback") if word in running.log]


def connect(service, head=""):
    """A connection on which a request's head, with these further lines, has been sent."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(service.url).port), timeout=30)
    connection.sendall(f"POST /v1/logs HTTP/1.1\r\nHost: x\r\nContent-Type: {PROTOBUF}\r\n{head}\r\n\r\n".encode())
    return connection


def peak_memory(service):
    return int(Path(f"/proc/{service.process.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("gzipped", [False, True])
@pytest.mark.parametrize("media", [PROTOBUF, JSON + "; charset=utf-8"])
def test_a_request_is_taken_however_it_is_packed(service, splunk, media, gzipped, chunked):
    name = f"app.{media[12]}_{gzipped}_{chunked}"
    request = wire.logs(wire.log(name, body="private words"))
    body = request.SerializeToString() if media == PROTOBUF else wire.as_json(request)
    body = gzip.compress(body) if gzipped else body
    answer = service.post(
        iter([body[:9], body[9:]]) if chunked else body, media=media, headers=TOKEN | GZIP if gzipped else TOKEN
    )
    expected = (PROTOBUF, b"") if media == PROTOBUF else (JSON, b"{}")
    assert (answer.status, answer.headers["Content-Type"], answer.body) == (200, *expected)
    assert eventually(lambda: splunk.named(name))[0]["body"] == "private words"


@pytest.mark.parametrize(("body", "media"), [(b"", PROTOBUF), (b"{}", JSON)])
@pytest.mark.parametrize("path", ["/v1/logs", "/v1/metrics"])
def test_an_empty_request_is_accepted(service, path, body, media):
    assert service.post(body, path, media, TOKEN).status == 200


@pytest.mark.parametrize(
    ("changes", "status", "says"),
    [
        ({"headers": {}}, 401, "Authorization: Bearer"),
        ({"headers": {"Authorization": "Bearer wrong-secret"}}, 401, "wrong or missing"),
        ({"headers": {"Authorization": "Basic new-sender-secret"}}, 401, "wrong or missing"),
        ({"body": b'{"resourceLogs": "private words'}, 400, "JSON"),
        ({"path": "/v1/metrics"}, 400, "send them to /v1/logs"),
        ({"headers": TOKEN | GZIP}, 400, "not gzip"),
        ({"headers": TOKEN | {"Content-Encoding": "br"}}, 400, "must be gzip"),
        ({"path": "/v1/traces"}, 404, "no traces"),
        ({"path": "/v1/logs/"}, 404, "/v1/logs"),
        ({"path": "/metrics", "method": "GET"}, 404, "no such path"),
        ({"method": "PUT"}, 405, "POST"),
        ({"media": "text/plain"}, 415, "Content-Type"),
    ],
)
def test_a_refusal_says_why(service, changes, status, says):
    answer = service.post(**{"body": wire.as_json(LOG), "media": JSON, "headers": TOKEN} | changes)
    assert answer.status == status
    assert says in json.loads(answer.body)["message"]


def test_a_refusal_of_protobuf_is_a_protobuf_status(service):
    answer = service.post(LOG.SerializeToString()[:-3], headers=TOKEN)
    assert (answer.status, answer.headers["Content-Type"]) == (400, PROTOBUF)
    (message,) = UnknownFieldSet(Empty.FromString(answer.body))
    assert (message.field_number, message.data[:25]) == (2, b"the protobuf is cut short")


def test_refusals_are_reported_without_the_token(service, splunk):
    service.post(b"x", headers={"Authorization": "Bearer wrong-secret"})
    service.post(b"x", headers=TOKEN)
    due = {"forwarder-auth-failed", "forwarder-request-refused"}
    eventually(lambda: due <= {alert["rule"] for alert in splunk.named("forwarder.alert")})
    assert "-secret" not in json.dumps(splunk.events)


@pytest.mark.parametrize(
    ("head", "status"),
    [
        ("Content-Length: 1000", 401),
        (f"Authorization: Bearer old-sender-secret\r\nContent-Length: {64 * MIB + 1}", 413),
    ],
)
def test_the_token_and_the_length_are_checked_before_the_body_is_read(service, head, status):
    with connect(service, head) as connection:
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


def test_a_gzip_bomb_and_an_endless_body_are_refused_in_bounded_memory(service):
    bomb = gzip.compress(bytes(16 * MIB), 9) * 64
    assert service.post(bomb, headers=TOKEN | GZIP).status == 413
    assert service.post((bytes(MIB) for _ in range(65)), headers=TOKEN).status == 413
    assert peak_memory(service) < 400 * MIB


def test_too_many_bytes_in_flight_mean_try_later(service):
    head = f"Authorization: Bearer old-sender-secret\r\nContent-Length: {64 * MIB}"
    with ExitStack() as opened:
        stalled = [opened.enter_context(connect(service, head)) for _ in range(3)]
        for connection in stalled:
            connection.sendall(bytes(45 * MIB))
        answer = select.select(stalled, [], [], 30)[0][0].recv(1000)
        assert answer.startswith(b"HTTP/1.1 503")
        assert b"retry-after: 1\r\n" in answer
    eventually(lambda: service.post(b"{}".ljust(60 * MIB), media=JSON, headers=TOKEN).status == 200)


def test_without_a_token_only_direct_requests_on_loopback_are_taken(serve):
    service = serve()
    assert service.post(b"").status == 200
    for header in ("X-Forwarded-For", "Forwarded", "Via", "Origin"):
        assert service.post(b"", headers={header: "203.0.113.9"}).status == 401
    service.configure(listen="0.0.0.0:0")
    for command in ("serve", "check"):
        refused = service.run(command)
        assert refused.returncode == 2
        assert "`tokens`" in refused.stderr


def test_tls(serve, hec, tmp_path):
    authority, client = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(client)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem := str(tmp_path / "both.pem"))
    service = serve(tls={"cert": pem, "key": pem}, forward={"splunk": hec.target()})
    assert service.url.startswith("https://")
    events = [cursor_event()]
    assert service.post(encode(events), tls=client).status == 200
    assert fetch(f"{service.url}/readyz", tls=client).status == 200
    eventually(lambda: hec.ids() == ids_of(events))
