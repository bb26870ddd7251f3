"""What is sent."""

import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

from isal import igzip
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from contrib.benchmark.rig import MARK, Load
from forwarder.demo.traffic import SCOPE, Traffic, resource_of
from forwarder.fields import Event
from forwarder.otlp.encode import encode
from forwarder.otlp.record import Signal
from forwarder.units import SECOND, system_clock
from tests.support.wire import as_json

SEED = Random().randrange(10**6)  # New for each run, so that nothing can be tuned to it.
EVENTS_A_SECOND = 100  # In the events' own times: about what 500 busy developers make.


def traffic(count: int, seed: int = SEED) -> Traffic:
    """That many of its events end about now."""
    step = SECOND // EVENTS_A_SECOND
    times = iter(range(system_clock() - count * step, 2**62, step))
    return Traffic(seed, clock=lambda: next(times))


def packed(events: Iterable[Event], count: int, size: int = 512, signal: Signal = "logs") -> Load:
    stream = islice(events, count)
    bodies = [encode(islice(stream, size), signal) for _ in range(0, count, size)]
    return Load(bodies, count, head=Load._field_defaults["head"].replace("logs", signal))


@cache
def everyday(count: int, size: int = 512) -> Load:
    return packed(traffic(count), count, size)


def anew(load: Load, rounds: range) -> Load:
    """The same requests over and over with new ids, which is much quicker than making new ones."""
    bodies = (body.replace(b"-telemetry:v1:", b"-%09d:v1:" % round_) for round_ in rounds for body in load.bodies)
    return load._replace(bodies=bodies, events=load.events * len(rounds))


def in_json(load: Load) -> Load:
    bodies = [as_json(ExportLogsServiceRequest.FromString(body)) for body in load.bodies]
    return load._replace(bodies=bodies, head=load.head.replace("x-protobuf", "json"))


def gzipped(load: Load) -> Load:
    return load._replace(bodies=list(map(igzip.compress, load.bodies)), head=f"{load.head}\r\nContent-Encoding: gzip")


def with_content(count: int) -> Iterator[Event]:
    """Each has 32 KiB of real source code, from Python's own library, which has much that looks like secrets."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    code, chance = "".join(file.read_text(errors="replace") for file in files), Random(SEED)
    for event in traffic(count):
        start = chance.randrange(len(code) - 2**15)
        yield event | {"event": "cursor.agent.tool_output", "body": code[start : start + 2**15]}


def points() -> Iterator[Event]:
    chance = Random(SEED)
    for event in traffic(0):
        kind = chance.choice(["input", "output", "cache_read", "cache_creation"])
        yield {
            "event": "cursor.token.usage",
            "time": event["time"],
            "value": chance.randrange(100_000),
            "metric": {"type": "sum", "unit": "{token}", "temporality": "delta", "is_monotonic": True},
            "attributes": {"cursor.token.type": kind, "cursor.model.name": "Auto", MARK.decode(): "none"},
            "resource": event["resource"],
            "scope": SCOPE,
        }


def failing_hooks(groups: int) -> Iterator[Event]:
    """Each is a hit of `hook-failure`."""
    source = traffic(0)
    for number in range(2**62):
        attributes = {
            "hook.name": f"hook-{number % groups}",
            "hook.outcome": "failed",
            "conversation.id": f"c{number // 9}",
        }
        yield source.event("hook.execution_complete", resource_of(number % 500, "desktop"), attributes)
