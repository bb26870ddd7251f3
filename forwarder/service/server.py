"""Serving HTTP with uvicorn, plus the limits on slow senders that it lacks."""

import asyncio
import contextlib
import socket
import ssl
import time
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from forwarder.config import Address
from forwarder.fields import to_json
from forwarder.units import KIB
from forwarder.yamlfile import UsageError

HEADER_SECONDS, REQUEST_SECONDS = 10, 60
MAX_HEADER_BYTES = 64 * KIB
IDLE_SECONDS = 75  # Longer than load balancers keep a connection, so that it is they who close it.
DRAIN_SECONDS = 4
_REFUSAL_HEADERS = (
    b"content-type: application/json\r\ncontent-length: %d\r\nretry-after: 1\r\nconnection: close\r\n\r\n"
)


class _Protocol(HttpToolsProtocol):
    arrives_by: float | None = None  # While a request is awaited or on its way.
    _header_bytes: int | None = 0  # None once they are complete.

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self.arrives_by = time.monotonic() + HEADER_SECONDS

    def data_received(self, data: bytes | memoryview) -> None:
        super().data_received(data)
        if self._header_bytes is not None:
            self._header_bytes += len(data)
            self.arrives_by = self.arrives_by or time.monotonic() + HEADER_SECONDS
            if self._header_bytes > MAX_HEADER_BYTES:
                self.refuse(431, "the headers are too large")

    def on_headers_complete(self) -> None:
        self._header_bytes, self.arrives_by = None, time.monotonic() + REQUEST_SECONDS
        super().on_headers_complete()

    def on_message_begin(self) -> None:
        self._header_bytes = 0
        super().on_message_begin()

    def on_message_complete(self) -> None:
        self.arrives_by = None
        super().on_message_complete()

    def refuse(self, status: int, message: str) -> None:
        if self.scope and not (self.cycle and self.cycle.response_started and self._header_bytes is None):
            body = to_json({"message": message})
            self.transport.write(STATUS_LINE[status] + _REFUSAL_HEADERS % len(body) + body)
            self.scope["refused"] = (status, message)  # type: ignore[typeddict-unknown-key]
        self.arrives_by = None
        self.transport.close()


class Server(uvicorn.Server):
    """It binds at once, so that a port in use is found before anything starts. Set `should_exit` to stop it."""

    def __init__(self, app: ASGIApp, key: str, address: Address, tls: ssl.SSLContext | None) -> None:
        try:
            family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
            self._socket = socket.create_server(address, family=family, backlog=4096)
        except OSError as error:
            reason = str(error.strerror).partition(" (while")[0]
            raise UsageError(f"Cannot listen on {address}: {reason}. Free it, or change `{key}` or --{key}.") from None
        self.url = f"{'https' if tls else 'http'}://{Address(address.host, self._socket.getsockname()[1])}"
        config = uvicorn.Config(
            app,
            http=_Protocol,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            backlog=4096,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            ssl_context_factory=(lambda *_: tls) if tls else None,
        )
        super().__init__(config)

    def start(self) -> asyncio.Task[None]:
        return asyncio.create_task(self.serve([self._socket]))

    def capture_signals(self) -> Any:
        return contextlib.nullcontext()  # The service has two servers, and stops both itself.

    async def on_tick(self, counter: int) -> bool:
        """One sweep a second is cheaper than a timer for each request."""
        now = time.monotonic()
        for connection in list(self.server_state.connections) if counter % 10 == 0 else ():
            if isinstance(connection, _Protocol) and now > (connection.arrives_by or now):
                connection.refuse(503, "the request arrived too slowly")  # Senders would not retry a 408.
        return await super().on_tick(counter)
