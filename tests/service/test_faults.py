"""The real process, when its store, its disk or its destinations let it down."""

import random
import resource
import signal
import socket
from urllib.parse import urlsplit

from forwarder.otlp.encode import encode
from tests.support.process import PROTOBUF, cursor_event, eventually, fetch, hook_failure, ids_of


def is_ready(service):
    return fetch(f"{service.url}/readyz").status == 200


def test_a_store_that_fills_while_the_siem_is_down_refuses_warns_and_recovers(serve, hec, bulk, hook):
    hec.fault = (503, b"")
    forward = {"splunk": hec.target(stalled_after="1s"), "elastic": bulk.target()}
    service, kept = serve(max_size="8MiB", forward=forward, notify={"team": hook.route()}), []
    while (
        answer := service.post(encode(events := [cursor_event(body=random.randbytes(200_000).hex())]))
    ).status == 200:
        kept += ids_of(events)
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    assert sum(file.stat().st_size for file in (service.folder / "forwarder-data").iterdir()) < 8 * 2**20
    for trouble in ("destination-stalled", "store-filling", "store-unavailable"):
        eventually(lambda trouble=trouble: hook.about(f"forwarder-{trouble}"))
    eventually(lambda: sorted(bulk.ids()) == sorted(kept))

    hec.fault = None
    eventually(lambda: service.post(encode(events)).status == 200)
    eventually(lambda: is_ready(service) and set(hec.ids()) == {*kept, *ids_of(events)})


def test_a_disk_that_takes_no_writes_gives_503_and_an_alert_and_recovers(serve, hec, hook):
    service = serve(forward={"splunk": hec.target()}, notify={"team": hook.route()})
    before, events = service.send(cursor_event()), [cursor_event()]
    unlimited = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert service.post(encode(events)).status == 503
    assert not is_ready(service)
    assert "cannot be" in eventually(lambda: hook.about("forwarder-store-unavailable"))[0]

    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, unlimited)
    eventually(lambda: is_ready(service))
    service.send(*events)
    eventually(lambda: set(hec.ids()) == {*before, *ids_of(events)})


def test_sigterm_finishes_requests_in_flight_and_tells_a_slow_one_to_try_again(serve, hec):
    service, body = serve(forward={"splunk": hec.target()}), encode(events := [cursor_event()])
    head = f"POST /v1/logs HTTP/1.1\r\nHost: x\r\nContent-Type: {PROTOBUF}\r\nContent-Length: {len(body)}"
    address = ("127.0.0.1", urlsplit(service.url).port)

    def has_stopped_listening():
        with socket.socket() as probe:
            return probe.connect_ex(address)

    with socket.create_connection(address, 20) as prompt, socket.create_connection(address, 20) as slow:
        for connection in (prompt, slow):
            connection.sendall(f"{head}\r\nExpect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in connection.recv(100)
        service.process.send_signal(signal.SIGTERM)
        eventually(has_stopped_listening)
        prompt.sendall(body)
        assert (prompt.recv(12), slow.recv(12)) == (b"HTTP/1.1 200", b"HTTP/1.1 503")
    assert service.process.wait(20) == 0
    service.start()
    eventually(lambda: hec.ids() == ids_of(events))


def test_a_rule_that_fails_on_an_event_is_counted_and_stops_nothing(serve, hec, hook, tmp_path):
    (tmp_path / "odd.yaml").write_text('id: odd\ntitle: Odd\nmatch: {"$.attributes.items[/size]": 2}\n')
    service = serve(rules=["builtin", "../odd.yaml"], forward={"splunk": hec.target()}, notify={"team": hook.route()})
    sent = service.send(cursor_event(attributes={"items": [{"size": 1}, {"size": "private words"}]}), hook_failure())
    eventually(lambda: hec.ids() == sent and hook.about("hook-failure") and hook.about("forwarder-rule-failed"))
    eventually(lambda: service.json("status")[0]["rule_errors"] == {"odd": 1})
    assert "The rule odd could not be tested" in service.log
    assert "private words" not in service.log
