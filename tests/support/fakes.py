"""Stand-ins on loopback for the services that cannot be had: Splunk, Elasticsearch's bulk API, Slack and webhooks."""

import gzip
import json
import socket
import sys
import threading
from collections import defaultdict
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

from aiosmtpd.controller import Controller

HANG_UP = "hang up"  # As an answer: close the connection without one.


class Request(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients are killed in the middle of requests.
            super().handle_error(request, client_address)


class Fake:
    """Set `fault` to an answer, `(status, body[, headers])` or HANG_UP, and it is given to every request."""

    def __init__(self, tls=None):
        self.fault = None
        self.lose_replies = False  # Do the work, and then hang up.
        self.requests = []  # Without their bodies.
        self.lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), self._handler())
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, request):
        raise NotImplementedError

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _respond(self, request):
        with self.lock:
            self.requests.append(request._replace(body=b""))
            answer = self.fault or self.answer(request)
            return HANG_UP if self.lose_replies else answer

    def _handler(fake):
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                length = int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(length)
                if len(body) < length:
                    return
                if self.headers.get("Content-Encoding") == "gzip":
                    body = gzip.decompress(body)
                answer = fake._respond(Request(self.command, self.path, self.headers, body))
                if answer == HANG_UP:
                    self.close_connection = True
                    return
                status, reply, *headers = answer
                reply = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(reply), **(headers[0] if headers else {})}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply)

            do_PUT = do_GET = do_POST

            def log_message(self, *_):
                pass

        return Handler


class Siem(Fake):
    def __init__(self, tls=None):
        self.events = []  # As Forwarder's event objects, copies included.
        self.keep = lambda event: event
        self.refuses = lambda event: False
        self.max_bytes = 1_000_000
        super().__init__(tls)

    def named(self, name):
        return [event for event in self.events if event["event"] == name]

    def ids(self):
        """Of senders' events."""
        return [event["id"] for event in self.events if not event["event"].startswith("forwarder.")]


class Hec(Siem):
    """With `acks`, it acts as two indexers behind a load balancer that has sticky cookies."""

    def __init__(self, tls=None):
        self.token, self.indexes, self.acks = "hec-secret-token", {"main", "agents"}, False
        self.keeps_events_before_a_bad_one = True
        self.envelopes = []  # Of the latest request.
        self._unread = defaultdict(set)
        self._serials = defaultdict(count)
        self._turn = count()
        super().__init__(tls)

    def target(self, **more):
        return {"type": "splunk", "url": self.url, "token": "hec-secret-token"} | more

    def answer(self, request):
        if request.path not in ("/services/collector/event", "/services/collector/ack"):
            return 404, {"text": "The requested URL was not found on this server.", "code": 404}
        if request.headers["Authorization"] != f"Splunk {self.token}":
            return 403, {"text": "Invalid token", "code": 4}
        if len(request.body) > self.max_bytes:
            return 413, b"<html>Too large</html>"
        if self.acks and not request.headers["X-Splunk-Request-Channel"]:
            return 400, {"text": "Data channel is missing", "code": 10}
        indexer = request.headers["Cookie"] or f"lb={next(self._turn) % 2}"
        channel = (indexer, request.headers["X-Splunk-Request-Channel"])
        return self._acks(request, channel) if request.path.endswith("/ack") else self._events(request, channel)

    def _events(self, request, channel):
        self.envelopes = [json.loads(line) for line in request.body.splitlines()]
        if any(envelope.get("index", "main") not in self.indexes for envelope in self.envelopes):
            return 400, {"text": "Incorrect index", "code": 7, "invalid-event-number": 1}
        events = [envelope["event"] for envelope in self.envelopes]
        bad = next((place for place, event in enumerate(events) if self.refuses(event)), None)
        if bad is None or self.keeps_events_before_a_bad_one:
            self.events += map(self.keep, events[:bad])
        if bad is not None:
            return 400, {"text": "Invalid data format", "code": 6, "invalid-event-number": bad}
        if not self.acks:
            return 200, {"text": "Success", "code": 0}
        self._unread[channel].add(ack_id := next(self._serials[channel]))
        return 200, {"text": "Success", "code": 0, "ackId": ack_id}, {"Set-Cookie": f"{channel[0]}; Path=/"}

    def _acks(self, request, channel):
        if not self.acks:
            return 400, {"text": "ACK is disabled", "code": 14}
        asked = json.loads(request.body)["acks"]
        states = {str(ack_id): ack_id in self._unread[channel] for ack_id in asked}
        self._unread[channel] -= set(asked)
        return 200, {"acks": states}


class Bulk(Siem):
    def __init__(self, tls=None):
        self.documents = {}
        self.item_fault = lambda event: None  # May return (status, error type).
        super().__init__(tls)
        self.max_bytes = 10_000_000

    def target(self, **more):
        return {"type": "elastic", "url": self.url, "api_key": "elastic-secret-key"} | more

    def answer(self, request):
        if request.headers["Authorization"] != "ApiKey elastic-secret-key":
            return 401, {"error": {"type": "security_exception"}, "status": 401}
        if not request.path.startswith("/_bulk"):
            return 403, {"error": {"type": "security_exception"}, "status": 403}
        if len(request.body) > self.max_bytes:
            return 413, b""
        if not request.body.endswith(b"\n") or request.headers["Content-Type"] != "application/x-ndjson":
            return 400, {"error": {"type": "illegal_argument_exception"}, "status": 400}
        lines = map(json.loads, request.body.splitlines())
        items = [{"create": self._create(action["create"]["_id"], document)} for action, document in zip(lines, lines)]
        return 200, {"errors": any(item["create"]["status"] != 201 for item in items), "items": items}

    def _create(self, document_id, document):
        event = json.loads(document["event"]["original"])
        fault = self.item_fault(event) or (self.refuses(event) and (400, "document_parsing_exception"))
        if fault := fault or (document_id in self.documents and (409, "version_conflict_engine_exception")):
            reason = f"failed to parse field [labels.x]. Preview of its value: {document['event']['original']}"
            return {"status": fault[0], "error": {"type": fault[1], "reason": reason}}
        self.documents[document_id] = self.keep(event) is event and document
        self.events.append(self.keep(event))
        return {"status": 201}


class Hook(Fake):
    """A webhook. It also stands in for Slack, Discord and PagerDuty, whose plugins `launch` points at it."""

    def __init__(self, tls=None):
        self.payloads = []
        self.refuses = lambda text: False
        super().__init__(tls)

    def route(self, **more):
        return {"url": f"json://127.0.0.1:{self.port}/hook-secret-path"} | more

    def answer(self, request):
        if self.refuses(request.body.decode()):
            return 400, b"invalid_payload"
        self.payloads.append(json.loads(request.body))
        return 202 if request.path == "/pagerduty" else 200, b"ok"

    @property
    def messages(self):
        """The title and the body of each `json://` message, as one text."""
        return [f"{payload['title']}\n{payload['message']}" for payload in self.payloads]

    def about(self, rule):
        return [message for message in self.messages if f"Rule: {rule}\n" in message]


class Mail:
    """A real SMTP server."""

    def __init__(self):
        self.inboxes = defaultdict(list)
        self.unknown = set()
        self._controller = Controller(self, hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
        self._controller.start()

    def route(self, *recipients):
        return {"url": f"mailto://127.0.0.1:{self._controller.port}?from=fw@example.com&to={','.join(recipients)}"}

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        for address in envelope.rcpt_tos:
            self.inboxes[address].append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def close(self):
        self._controller.stop()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
