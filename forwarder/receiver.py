"""The OTLP/HTTP endpoints. Senders drop a request for good on a 4xx or a 500, so trouble on our side is always 503."""

import asyncio
import hmac
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import BytesIO
from typing import get_args

from google.protobuf.wrappers_pb2 import Int32Value
from isal import igzip, isal_zlib
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from forwarder.config import Token
from forwarder.fields import to_json
from forwarder.intake import Intake, Unavailable
from forwarder.joiner import SMALL, Joiner
from forwarder.otlp.record import MAX_BYTES, Signal, TooLarge, Undecodable
from forwarder.pipeline import Pipeline
from forwarder.store import counters
from forwarder.troubles import Troubles
from forwarder.units import MIB, Clock, format_size

log = logging.getLogger(__name__)

MAX_IN_FLIGHT = 2 * MAX_BYTES
LARGE = MIB  # Larger bodies are decoded one at a time, and off the event loop.
JSON, PROTOBUF = b"application/json", b"application/x-protobuf"
_PATHS = {f"/v1/{signal}": signal for signal in get_args(Signal)}
RELAYED = {
    b"forwarded",
    b"x-forwarded-for",
    b"x-forwarded-host",
    b"x-forwarded-proto",
    b"x-real-ip",
    b"via",
    b"origin",
}
_TOO_LARGE = f"the request is over {format_size(MAX_BYTES)}: send smaller batches"
Headers = dict[bytes, bytes]


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


_STATUS_OF: dict[type, int] = {Undecodable: 400, TooLarge: 413, Unavailable: 503}
_HEADERS_FOR = {
    401: [(b"www-authenticate", b"Bearer")],
    405: [(b"allow", b"POST")],
    503: [(b"retry-after", b"1")],  # SDKs give up at once if this is longer than the time that they have left.
}


class Receiver:
    """An ASGI application. It needs a call of `use` before its first request."""

    def __init__(self, intake: Intake, troubles: Troubles, clock: Clock) -> None:
        self._intake, self._troubles, self._clock = intake, troubles, clock
        self._in_flight = 0
        self._large_turn, self._large_thread = asyncio.Lock(), ThreadPoolExecutor(1, "decode")
        probes = [Route("/healthz", PlainTextResponse("ok\n"), methods=["GET"]), Route("/readyz", self._ready)]
        self._probes = Router(probes, redirect_slashes=False, default=self._export)

    def use(self, pipeline: Pipeline, tokens: Sequence[Token]) -> None:
        self._pipeline, self._joiner = pipeline, Joiner(pipeline, self._intake, self._clock)
        self._tokens = [(token.secret.get_secret_value().encode(), token.sender) for token in tokens]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._export if scope["path"] in _PATHS else self._probes)(scope, receive, send)

    async def _ready(self, _: Request) -> Response:
        return (
            PlainTextResponse("the store is not available\n", 503) if self._intake.fault else PlainTextResponse("ok\n")
        )

    async def _export(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers: Headers = dict(scope["headers"])
        media = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        try:
            await self._take(scope, headers, media, receive)
            status, body = 200, b"{}" if media == JSON else b""
        except ClientDisconnect:
            if refusal := scope.get("refused"):  # By the server, which has answered and hung up.
                self._refuse(scope, Refusal(*refusal))
            return
        except (Exception, asyncio.CancelledError) as error:  # The server cancels as it stops, and would answer 500.
            status, message = self._refuse(scope, error)
            body = _status_message(message) if media == PROTOBUF else to_json({"message": message})
        reply = [(b"content-type", PROTOBUF if media == PROTOBUF else JSON), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": reply + _HEADERS_FOR.get(status, [])})
        await send({"type": "http.response.body", "body": body})

    async def _take(self, scope: Scope, headers: Headers, media: bytes, receive: Receive) -> None:
        """Returns once the request's events are kept."""
        signal = _signal(scope)
        sender = self._authenticate(headers)
        is_gzip = _check_form(headers, media)
        chunks: list[bytes] = []
        held = 0
        try:
            while (message := await receive())["type"] == "http.request":
                chunks.append(message["body"])
                held += len(chunks[-1])
                self._in_flight += len(chunks[-1])
                if held > MAX_BYTES:
                    raise TooLarge(_TOO_LARGE)
                if self._in_flight > MAX_IN_FLIGHT:
                    raise Refusal(503, f"over {format_size(MAX_IN_FLIGHT)} of requests are in flight")
                if not message["more_body"]:
                    break
            else:
                raise ClientDisconnect
            body = b"".join(chunks)
            chunks.clear()
            await self._intake.room()
            decode = partial(self._pipeline.batches, signal=signal, is_json=media == JSON, sender=sender)
            start = _inflate(body, LARGE) if is_gzip and held <= LARGE else body
            if len(start) <= LARGE:
                self._in_flight += len(start) - held
                held = len(start)
                if held <= SMALL and (signal, media) == ("logs", PROTOBUF) and await self._joiner.keep(start, sender):
                    return None
                kept = self._intake.keep(decode(start, received=self._clock()))
                del message, body, start
                return await kept
            async with self._large_turn:
                run = partial(asyncio.get_running_loop().run_in_executor, self._large_thread)
                if is_gzip and len(body := await run(_inflate, body, MAX_BYTES)) > MAX_BYTES:
                    raise TooLarge(_TOO_LARGE)
                return await self._intake.keep(await run(partial(decode, body, received=self._clock())))
        finally:
            self._in_flight -= held

    def _authenticate(self, headers: Headers) -> str | None:
        """The sender's name, if its token has one."""
        if not self._tokens:
            if not RELAYED.isdisjoint(headers):
                raise Refusal(401, "a request through a proxy or a browser needs a token, and none is configured")
            return None
        scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
        senders = [sender for secret, sender in self._tokens if hmac.compare_digest(given.strip(), secret)]
        if not senders or scheme.lower() != b"bearer":
            raise Refusal(401, "the token is wrong or missing: send `Authorization: Bearer TOKEN`")
        return senders[0]

    def _refuse(self, scope: Scope, error: BaseException) -> tuple[int, str]:
        """Count and report a refusal. Returns the status and the message for the sender."""
        if isinstance(error, asyncio.CancelledError):
            error = Unavailable("Forwarder is stopping")
        status, message = error.status if isinstance(error, Refusal) else _STATUS_OF.get(type(error)), str(error)
        if status is None:
            log.exception("A request could not be handled")
            status, message = 503, f"an internal error ({type(error).__name__})"
        self._intake.counts[f"{counters.REFUSED}{status}"] += 1
        client = scope["client"][0] if scope.get("client") else None
        is_export = scope["method"] == "POST" and scope["path"].rstrip("/").endswith(get_args(Signal))
        if status == 401:
            self._troubles.report("auth_failed", f"A sender was refused: {message}.", client=client)
        elif is_export and not isinstance(error, Unavailable):  # The intake reports those itself.
            self._troubles.report(
                "request_refused", f"A request got {status}: {message}.", status=status, client=client
            )
        return status, message


def _signal(scope: Scope) -> Signal:
    if scope["path"] == "/v1/traces":
        raise Refusal(404, "Forwarder takes no traces: export logs and metrics only")
    if scope["path"] not in _PATHS:
        raise Refusal(404, "no such path: send OTLP to /v1/logs or /v1/metrics")
    if scope["method"] != "POST":
        raise Refusal(405, "use POST")
    signal: Signal = _PATHS[scope["path"]]
    return signal


def _check_form(headers: Headers, media: bytes) -> bool:
    """Refuse what the headers alone rule out. True if the body is gzipped."""
    if media not in (PROTOBUF, JSON):
        raise Refusal(415, "Content-Type must be application/x-protobuf or application/json; gRPC is not served")
    encoding = headers.get(b"content-encoding", b"").lower()
    if encoding not in (b"", b"gzip", b"identity"):
        raise Refusal(400, "Content-Encoding must be gzip, or absent")
    if int(headers.get(b"content-length", 0)) > MAX_BYTES:
        raise TooLarge(_TOO_LARGE)
    return encoding == b"gzip"


def _inflate(body: bytes, limit: int) -> bytes:
    """At most one byte more than `limit`."""
    try:
        return igzip.IGzipFile(fileobj=BytesIO(body)).read(limit + 1)  # type: ignore[no-untyped-call]
    except (OSError, EOFError, isal_zlib.error):  # type: ignore[misc]
        raise Undecodable("the body is not gzip, or is cut short") from None


def _status_message(message: str) -> bytes:
    """A google.rpc.Status, whose field 2 is the message. Its length is written as an Int32Value writes a number."""
    text = message.encode(errors="replace")
    return b"\x12" + Int32Value(value=len(text)).SerializeToString()[1:] + text
