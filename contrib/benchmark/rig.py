"""Senders and a sink on one core, and what is being measured on another. All of it is on loopback."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles
from typing import Any, NamedTuple

from aiohttp import web
from isal import igzip

MARK = b"cursor.source_event.id"  # Each event has it once, in every format, so the sink need not parse.
PATIENCE_SECONDS = 900
_SUBJECTS_CORE, _OUR_CORE = sorted(os.sched_getaffinity(0))[:2]


def to_our_core() -> None:
    os.sched_setaffinity(0, {_OUR_CORE})


@contextmanager
def on_its_own_core() -> Iterator[None]:
    """For the processes that are started inside."""
    os.sched_setaffinity(0, {_SUBJECTS_CORE})
    try:
        yield
    finally:
        to_our_core()


class Load(NamedTuple):
    bodies: Iterable[bytes]
    events: int
    connections: int = 16
    head: str = "POST /v1/logs HTTP/1.1\r\nContent-Type: application/x-protobuf"


class Sink:
    """It stands in for HEC, the bulk API, a Collector and a webhook, and only counts."""

    def __init__(self) -> None:
        self.events, self.is_down = 0, False
        self.messages = asyncio.Queue[bytes]()

    async def __aenter__(self) -> "Sink":
        self._runner = web.ServerRunner(web.Server(self._answer, access_log=None, auto_decompress=False))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    def target(self, kind: str = "splunk", *, gzip: bool = False) -> dict[str, Any]:
        target = {"type": kind, "url": f"http://127.0.0.1:{self.port}", "gzip": gzip}
        return target | ({"token": "benchmark"} if kind == "splunk" else {})

    async def _answer(self, request: web.BaseRequest) -> web.Response:
        body = await request.content.read()
        if request.path == "/hook":
            self.messages.put_nowait(body)
        elif self.is_down:
            return web.Response(status=503)
        body = igzip.decompress(body) if "Content-Encoding" in request.headers else body
        self.events += body.count(MARK)
        if request.path == "/_bulk":
            return web.Response(
                body=b'{"items":[%b]}' % b",".join([b'{"create":{"status":201}}'] * (body.count(b"\n") // 2))
            )
        return web.Response(body=b"" if request.path.startswith("/v1/") else b'{"text":"Success","code":0}')

    async def until(self, events: int) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while self.events < events:
                await asyncio.sleep(0.005)


async def send(port: int, load: Load) -> list[float]:
    """Each connection sends its next request when the last is acknowledged. Returns how long each took."""
    bodies, latencies = iter(load.bodies), []
    head = f"{load.head}\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n".encode()

    async def connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for body in bodies:
            start = time.perf_counter()
            writer.writelines([head % len(body), body])
            answer = (await reader.readuntil(b"\r\n\r\n")).lower()
            rest = await reader.readexactly(int((answer.partition(b"content-length:")[2].split() or [0])[0]))
            if not answer.startswith(b"http/1.1 20"):
                raise RuntimeError(f"A request was refused: {answer + rest!r}")
            latencies.append(time.perf_counter() - start)
        writer.close()

    async with asyncio.timeout(PATIENCE_SECONDS):
        await asyncio.gather(*(connection() for _ in range(load.connections)))
    return latencies


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


@dataclass(order=True)
class Figures:
    rate: float
    cpu: float  # Seconds an event.
    memory: float
    latencies: list[float]

    def __str__(self) -> str:
        text = f"{self.rate:9,.0f} events/s {self.cpu * 1e6:7.1f} µs CPU {self.memory:5.0f} MiB"
        if len(self.latencies) < 2:
            return text
        cuts = quantiles(self.latencies, n=100, method="inclusive")
        return f"{text}   acknowledged in {cuts[49] * 1e3:.1f} ms (median), {cuts[98] * 1e3:.1f} ms (99%)"


async def measure(pid: int, port: int, sink: Sink, load: Load) -> Figures:
    """From the first request until the sink has the last event."""
    goal, cpu, start = sink.events + load.events, cpu_seconds(pid), time.perf_counter()
    latencies = await send(port, load)
    await sink.until(goal)
    rate = load.events / (time.perf_counter() - start)
    return Figures(rate, (cpu_seconds(pid) - cpu) / load.events, peak_mib(pid), latencies)
