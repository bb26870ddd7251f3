"""A request is split into chunks of items (log records or metrics) that are still unread, each with its origin."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import orjson
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import InstrumentationScope
from opentelemetry.proto.logs.v1.logs_pb2 import ResourceLogs, ScopeLogs
from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from forwarder.fields import to_json
from forwarder.memo import Memo
from forwarder.otlp import from_json, from_protobuf
from forwarder.otlp.from_protobuf import FIRST, SECOND, derive_class
from forwarder.otlp.record import Budget, Origin, Signal, Undecodable, check_count, check_shared
from forwarder.units import MIB

CHUNK_RECORDS = 128  # So few that their objects stay in the processor's cache from decoding to storing.
CHUNK_BYTES = MIB // 2

Chunk = tuple[list[Origin], list[Any]]
_Run = tuple[bytes, bytes, list[bytes]]  # A resource, a scope, and some of their items.
# Both signals nest alike, so this reads either.
_Request = derive_class(ExportLogsServiceRequest.DESCRIPTOR, ResourceLogs.DESCRIPTOR, ScopeLogs.DESCRIPTOR)


def split_protobuf(body: bytes, budget: Budget) -> Iterator[Chunk]:
    origins: list[Origin] = []
    items: list[bytes] = []
    size = total = 0
    for resource, scope, found in _parsed(body) if len(body) <= MIB else _found_in_place(body, budget):
        check_count(total := total + (len(found) or 1))
        if not found:
            continue
        origin, length = _origins[resource, scope], sum(map(len, found))
        budget.spend(origin.cost * len(found))
        if items and (len(items) + len(found) > CHUNK_RECORDS or size + length > CHUNK_BYTES):
            yield origins, items
            origins, items, size = [], [], 0
        origins += [origin] * len(found)
        items += found
        size += length
    if items:
        yield origins, items


def _parsed(body: bytes) -> Iterator[_Run]:
    for group in _Request.FromString(body).resource_logs[:]:
        for scope in group.scope_logs[:]:
            items = scope.log_records
            for start in range(0, len(items), CHUNK_RECORDS):
                yield group.resource, scope.scope, items[start : start + CHUNK_RECORDS]


def _found_in_place(body: bytes, budget: Budget) -> Iterator[_Run]:
    """Slower, but the parser would copy a large body, and set memory aside for millions of empty messages."""
    for group in _children(body, 0, len(body), FIRST, budget)[1]:
        resource, scopes = _children(body, *group, SECOND, budget)
        for span in scopes:
            scope, found = _children(body, *span, SECOND, budget)
            for start, end in found:
                yield resource, scope, [body[start:end]]
            if not found:
                yield resource, scope, []


def _children(body: bytes, start: int, end: int, child: int, budget: Budget) -> tuple[bytes, list[tuple[int, int]]]:
    """The bytes of a message's field 1, which says whose children these are, and where each child lies."""
    owner, found = b"", []
    for tag, begin, finish in from_protobuf.spans(body, start, end):
        if tag == child:
            found.append((begin, finish))
        elif tag == FIRST and not owner:
            owner = body[begin:finish]
        else:
            budget.spend(1)
    return owner, found


def _origin(raws: tuple[bytes, bytes]) -> Origin:
    check_shared(len(raws[0]) + len(raws[1]))
    budget = Budget()
    resource = from_protobuf.plain(Resource.DESCRIPTOR, raws[0], budget)
    scope = from_protobuf.plain(InstrumentationScope.DESCRIPTOR, raws[1], budget)
    return Origin(resource, scope, budget.spent)


def _written(value: Any) -> bytes:
    try:
        return to_json(value)
    except orjson.JSONEncodeError:
        raise Undecodable("a resource or scope is nested too deeply") from None


def _json_origin(text: bytes) -> Origin:
    resource, scope = orjson.loads(text)
    return Origin(
        from_json.plain(Resource.DESCRIPTOR, resource), from_json.plain(InstrumentationScope.DESCRIPTOR, scope)
    )


_origins = Memo(_origin, weigh=lambda raws: len(raws[0]) + len(raws[1]), budget=4 * MIB)
_json_origins = Memo(_json_origin, budget=8 * MIB)


def split_json(body: bytes, signal: Signal, budget: Budget) -> Iterator[Chunk]:
    request = from_json.parse(body) if body.strip() else {}
    other = "metrics" if signal == "logs" else "logs"
    if from_json.member(request, f"resource{other.title()}"):
        raise Undecodable(f"these are {other}: send them to /v1/{other}")
    if request and request.keys().isdisjoint([f"resource{signal.title()}", f"resource_{signal}"]):
        raise Undecodable(f"this JSON is not an OTLP request: it has no `resource{signal.title()}`")
    item_names = ("logRecords", "log_records") if signal == "logs" else ("metrics",)
    origins: list[Origin] = []
    items: list[Any] = []
    for group in from_json.items(from_json.member(request, f"resource{signal.title()}", f"resource_{signal}")):
        resource = from_json.member(group, "resource")
        for scope in from_json.items(from_json.member(group, f"scope{signal.title()}", f"scope_{signal}")):
            if found := from_json.items(from_json.member(scope, *item_names)):
                origin = _json_origins[_written([resource, from_json.member(scope, "scope")])]
                budget.spend(origin.cost * len(found))
                origins += repeat(origin, len(found))
                items += found
                check_count(len(items))
    for start in range(0, len(items), CHUNK_RECORDS):
        yield origins[start : start + CHUNK_RECORDS], items[start : start + CHUNK_RECORDS]
