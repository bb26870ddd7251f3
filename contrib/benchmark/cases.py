"""What is timed. Forwarder always runs with the whole pack, masking and synced commits."""

import asyncio
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median, median_low
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from contrib.benchmark import loads, rig
from contrib.benchmark.peer import fluent_bit
from contrib.benchmark.rig import Figures, Load, Sink
from forwarder.events.catalog import load_catalog
from forwarder.otlp.encode import encode
from forwarder.store import log, open_store
from tests.support.process import Forwarder, eventually, fetch
from tests.support.servers import Postgres

ADMIN = {"Authorization": "Bearer benchmark"}


def show(name: str, result: object) -> None:
    print(f"  {name:44} {result}", flush=True)


class Subject(Forwarder):
    sink: Sink

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])

    async def measure(self, load: Load) -> Figures:
        return await rig.measure(self.process.pid, self.port, self.sink, load)

    def restart(self) -> float:
        self.stop()
        start = time.perf_counter()
        with rig.on_its_own_core():
            self.start()
        return time.perf_counter() - start

    def stored(self, query: Callable[..., Any]) -> Any:
        with open_store(self.config.get("store", self.folder / "forwarder-data")) as store, store.reading() as db:
            return query(db)


@asynccontextmanager
async def running(kind: str = "splunk", *, gzip: bool = False, **config: Any) -> AsyncIterator[Subject]:
    async with Sink() as sink:
        with TemporaryDirectory() as folder:
            channel = {"url": f"json://127.0.0.1:{sink.port}/hook"}
            usual = {"forward": {"siem": sink.target(kind, gzip=gzip)}, "notify": {"team": channel}}
            subject = Subject(folder, admin_token="benchmark", **usual | config)
            subject.sink = sink
            try:
                subject.restart()
                yield subject
            finally:
                subject.kill()


async def ours(load: Load, kind: str = "splunk", **config: Any) -> Figures:
    """Detection has to keep up too: the time runs until it is done."""
    async with running(kind, **config) as subject:
        figures, start = await subject.measure(load), time.perf_counter()
        while subject.stored(log.has_matches):
            await asyncio.sleep(0.02)
        figures.rate = load.events / (load.events / figures.rate + time.perf_counter() - start)
        return figures


async def theirs(binary: Path, load: Load, *, dedupe: bool) -> Figures:
    async with Sink() as sink:
        with fluent_bit(binary, sink, dedupe=dedupe) as (pid, port):
            return await rig.measure(pid, port, sink, load)


async def main(peer: Path | None = None) -> None:
    """OTLP to HEC, taking turns with the peer: the median of five runs."""
    for size, count in [(512, 600_000), (10, 250_000)]:
        load = loads.everyday(count, size)
        runners: dict[str, Callable[[], Awaitable[Figures]]] = {"Forwarder": partial(ours, load)}
        if peer:
            runners["Fluent Bit with dedupe"] = partial(theirs, peer, load, dedupe=True)
            runners["Fluent Bit, forwarding only"] = partial(theirs, peer, load, dedupe=False)
        rounds = [[await run() for run in runners.values()] for _ in range(5)]
        medians = list(map(median_low, zip(*rounds)))
        for name, figures in zip(runners, medians):
            show(f"{name}, {size} a request", figures)
        if peer:
            show("Forwarder against Fluent Bit with dedupe", f"{medians[0].rate / medians[1].rate:9.2f} times")


async def width() -> None:
    """Every other way in and out."""
    load = loads.everyday(200_000)
    show("Protobuf in, HEC out", await ours(load))
    show("gzip in and out", await ours(loads.gzipped(load), gzip=True))
    show("OTLP/JSON in", await ours(loads.in_json(loads.everyday(100_000))))
    show("Elastic out", await ours(load, "elastic"))
    show("OTLP out", await ours(load, "otlp"))
    show("Metric points", await ours(loads.packed(loads.points(), 100_000, signal="metrics")))
    show("32 KiB bodies", await ours(loads.packed(loads.with_content(10_000), 10_000, 16)))
    show("One event a request, 1,000 connections", await ours(loads.everyday(50_000, 1)._replace(connections=1000)))
    show("Every event is a hit", await ours(loads.packed(loads.failing_hooks(10), 100_000)))
    show("Every event opens an alert: 100,000 groups", await ours(loads.packed(loads.failing_hooks(10**5), 100_000)))


async def backlog() -> None:
    """Draining a million events."""
    async with running() as subject:
        subject.sink.is_down = True
        await rig.send(subject.port, load := loads.anew(loads.everyday(200_000), range(5)))
        subject.restart()
        subject.sink.is_down = False
        await subject.sink.until(1)
        show("Draining a backlog", await subject.measure(Load([], load.events - subject.sink.events)))


async def delay() -> None:
    """How long an alert takes, and /healthz while a request of 64 MiB is handled."""
    async with running() as subject:
        delays = []
        for event in islice(loads.failing_hooks(9), 9):
            await asyncio.sleep(0.37)
            start = time.perf_counter()
            await rig.send(subject.port, Load([encode([event])], 1, 1))
            await subject.sink.messages.get()
            delays.append(time.perf_counter() - start)
        show("From request to message", f"{median(delays):9.2f} s (median), {max(delays):.2f} s (slowest)")

        body = b""
        for part in loads.everyday(200_000).bodies:
            body += part if len(body) + len(part) <= 2**26 else b""
        sending, waits = asyncio.create_task(rig.send(subject.port, Load([body], 0, 1))), []
        while not sending.done():
            waits += await rig.send(subject.port, Load([b""], 0, 1, "GET /healthz HTTP/1.1"))
            await asyncio.sleep(0.02)
        show("A request of 64 MiB", f"{sending.result()[0]:9.2f} s, {rig.peak_mib(subject.process.pid):.0f} MiB")
        show("/healthz meanwhile", f"{median(waits):9.3f} s (median), {max(waits):.3f} s (slowest)")


def _many_rules(count: int) -> Iterator[dict[str, Any]]:
    """Spread over Cursor's event names, and testing fields that its everyday events have."""
    names = load_catalog().agents["cursor"].events
    tests = [("user", "someone{}@example.com"), ("tool", "tool-{}"), ("model", "model-{}"), ("hook", "hook-{}")]
    for number, name in zip(range(count), cycle(names)):
        key, value = tests[number // len(names) % len(tests)]
        wanted = {"regex": f"^{value.format(number)}"} if number % 5 == 0 else value.format(number)
        yield {"id": f"rule-{number}", "title": "One of many", "match": {"event": name, key: wanted}}


async def rules() -> None:
    """1,000 rules against the pack, and `replay`."""
    load = loads.everyday(200_000)
    with TemporaryDirectory() as folder:
        (many := Path(folder, "many.yaml")).write_text(yaml.safe_dump(list(_many_rules(1000))))
        show("The pack", await ours(load))
        show("The pack and 1,000 more rules", await ours(load, rules=["builtin", str(many)]))
    async with running() as subject:
        await subject.measure(load := loads.anew(load, range(5)))
        subject.stop()
        for number, body in enumerate(loads.anew(loads.everyday(200_000), range(5)).bodies):
            (subject.folder / f"{number}.pb").write_bytes(body)
        for name, source in [("the store", ["--since", "1h"]), ("files", sorted(subject.folder.glob("*.pb")))]:
            seconds, memory = _command(subject, "replay", *source)
            show(f"`replay` of {name}", f"{load.events / seconds:9,.0f} events/s {memory:20.0f} MiB")


def _command(subject: Subject, *arguments: object) -> tuple[float, float]:
    """The seconds and the peak MiB of a whole process."""
    start, memory = time.perf_counter(), 0.0
    command = [sys.executable, "-m", "forwarder", *map(str, arguments)]
    with rig.on_its_own_core():
        process = subprocess.Popen(command, cwd=subject.folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(IndexError):  # It is exiting.
            memory = rig.peak_mib(process.pid)
        time.sleep(0.01)
    assert process.returncode == 0, command
    return time.perf_counter() - start, memory


async def browsing() -> None:
    """Pages and commands, with a million events and 10,000 alerts in the store."""
    async with running() as subject:
        await subject.measure(loads.anew(loads.everyday(200_000), range(5)))
        await subject.measure(loads.packed(loads.failing_hooks(10_000), 10_000))
        eventually(lambda: not subject.stored(log.has_matches))
        alert = subject.json("alerts", "--rule", "guardrail-stop")[0]["alert_id"]
        for page in ["/", f"/alerts/{alert}", "/rules", "/silences", "/metrics"]:
            start = time.perf_counter()
            assert (await asyncio.to_thread(fetch, subject.admin_url + page, headers=ADMIN)).status == 200
            show(page.replace(alert, "ID"), f"{time.perf_counter() - start:9.2f} s")
        commands = ["--help", "status", "alerts", "alerts --all --format json", f"alerts {alert}", "rejects", "console"]
        for command in [
            *commands,
            "silence add --rule hook-failure --for 1h --reason x",
            "silence list",
            "check",
            "schema",
            "test",
        ]:
            show(f"forwarder {command.replace(alert, 'ID')}"[:44], f"{_command(subject, *command.split())[0]:9.2f} s")
        show("forwarder serve", f"{subject.restart():9.2f} s")


async def growth() -> None:
    """The first million events, and the eleventh."""
    load = loads.everyday(200_000)
    async with running() as subject:
        show("From an empty store", first := await subject.measure(loads.anew(load, range(5))))
        show("The next nine million", await subject.measure(loads.anew(load, range(5, 50))))
        show("Start-up with ten million", f"{subject.restart():9.2f} s")
        show("With ten million", last := await subject.measure(loads.anew(load, range(50, 55))))
        show("Against the empty store", f"{last.rate / first.rate:9.0%}")
        start, before = time.perf_counter(), subject.sink.events
        await rig.send(subject.port, loads.anew(load, range(1)))
        show("Resending the oldest", f"{load.events / (time.perf_counter() - start):9,.0f} events/s")
        await asyncio.sleep(1)
        assert subject.sink.events == before
        show("Disk for a million", f"{subject.json('status')[0]['size'] / 11 / 2**20:9.0f} MiB")


async def postgres() -> None:
    """One replica on its own core. PostgreSQL shares the other with the senders and the sink."""
    rig.to_our_core()
    with closing(Postgres()) as server:
        million = loads.anew(loads.everyday(200_000), range(5))
        show("512 a request", await ours(million, store=(url := server.new_database())))
        size = server.sql("SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables", url.rpartition("/")[2])
        show("Disk for a million", f"{size[0][0] / 2**20:9.0f} MiB")
        show("10 a request", await ours(loads.everyday(250_000, 10), store=server.new_database()))
        show(
            "Every event is a hit",
            await ours(loads.packed(loads.failing_hooks(10), 100_000), store=server.new_database()),
        )


CASES = {case.__name__: case for case in (main, width, backlog, delay, rules, browsing, growth, postgres)}
