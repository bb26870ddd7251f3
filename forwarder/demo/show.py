"""What `forwarder demo` does beside the service: yesterday in fast motion, an incident, and then a trickle."""

import asyncio
import math
import signal
import socket
from collections.abc import Callable, Iterable
from itertools import islice
from secrets import token_urlsafe
from typing import Any

import aiohttp
from starlette.responses import JSONResponse

from forwarder.admin.credential import Credential, reachable
from forwarder.config import Address, Config
from forwarder.demo import incident
from forwarder.demo.traffic import Traffic
from forwarder.fields import Event
from forwarder.notify import outbox
from forwarder.otlp.encode import encode
from forwarder.service import Service
from forwarder.service.server import Server
from forwarder.store import Db, Store, counters, log, open_store
from forwarder.units import DAY, HOUR, MINUTE, SECOND, system_clock

STEP, STEPS = 30 * MINUTE, 47  # A request for each column of the console's chart.
TRICKLE_SECONDS = 6


class Show:
    def __init__(self, lasting: int | None, say: Callable[[str], None]) -> None:
        self._lasting, self._say = lasting, say
        self._behind = STEPS * STEP
        self._token = token_urlsafe()
        self._siem = Server(JSONResponse({"text": "Success", "code": 0}), "forward", Address("127.0.0.1", 0), None)
        self._traffic = Traffic(seed=3, developers=40, clock=self.clock)
        self._everyday = iter(self._traffic)

    def clock(self) -> int:
        """The service's clock. It starts yesterday, and catches up."""
        return system_clock() - self._behind

    def settings(self, asked: Config) -> dict[str, Any]:
        """The console's port is settled here, so that alerts can link to it."""
        admin = asked.admin._replace(port=asked.admin.port or _free_port())
        return {
            "admin": str(admin),
            "admin_url": f"http://{reachable(admin)}",
            "tokens": [] if asked.listen.is_loopback else [self._token],
            "forward": {"sample-siem": {"type": "splunk", "url": self._siem.url, "token": "demo"}},
        }

    async def run(self, service: Service) -> None:
        self._serving = self._siem.start()  # Until the loop closes, since the service still delivers as it stops.
        config, otlp = service.settings.config, reachable(Address.parse(service.otlp.url.removeprefix("http://")))
        async with aiohttp.ClientSession(f"http://{otlp}", headers={"Authorization": f"Bearer {self._token}"}) as http:
            with open_store(config.store, create=False) as store:
                self._say("\nPlaying a day of made-up traffic, with its alerts silenced...\n")
                await self._yesterday(http, store)
                await self._incident(http, store)
                link = Credential.of(config, store).link(str(config.admin_url), self.clock() + 7 * DAY)
            self._say(f"\nSign in to the console to look into these alerts:\n\n    {link}\n")
            if self._lasting is None:
                self._say("Stop with Ctrl-C. Nothing is kept.")
            else:
                asyncio.get_running_loop().call_later(self._lasting / SECOND, signal.raise_signal, signal.SIGTERM)
            while True:
                await asyncio.sleep(TRICKLE_SECONDS)
                await _send(http, islice(self._everyday, 1))

    async def _incident(self, http: aiohttp.ClientSession, store: Store) -> None:
        now = self.clock()
        await store.write(outbox.silence, "hook-failure", {"hook": "lint"}, now, 4 * HOUR, "The linter is being mended")
        await _send(http, incident.events(self._traffic, now))
        await _until(store, lambda db: not log.has_matches(db) and not outbox.backlogs(db))

    async def _yesterday(self, http: aiohttp.ClientSession, store: Store) -> None:
        """Nobody is told of these alerts: on this clock, storm control would let them all through at once."""
        await store.write(outbox.silence, None, {}, self.clock(), self._behind - STEP // 2, "The demo's past")
        for step in range(STEPS):
            busy = math.sin(math.pi * step / 58) ** 4  # A night, and a working day that is not over yet.
            await _send(http, islice(self._everyday, int(20 + (240 + step * 37 % 70) * busy)))
            await _until(store, self._has_counted)
            if step % 3 == 1:
                await _until(store, lambda db: not log.has_matches(db))
            await asyncio.sleep(0.005)  # If intake notes its count after the jump, it waits a second to count again.
            self._behind -= STEP

    def _has_counted(self, db: Db) -> bool:
        """Events are counted under the time at which that happens, so the clock must wait for it."""
        return (counters.last_grew(db, counters.EVENTS) or 0) > self.clock() - STEP // 2


async def _send(http: aiohttp.ClientSession, events: Iterable[Event]) -> None:
    async with http.post("/v1/logs", data=encode(events), headers={"Content-Type": "application/x-protobuf"}) as reply:
        reply.raise_for_status()


async def _until(store: Store, holds: Callable[[Db], bool]) -> None:
    """It gives up after a few seconds: a channel that is down must not hold up the show."""
    for _ in range(300):
        if await store.read(holds):
            return
        await asyncio.sleep(0.01)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
