"""Reading saved events: OTLP requests, the lines of a Collector's file exporter, and Forwarder's own events."""

from collections.abc import Iterator
from gzip import GzipFile
from io import BufferedReader
from pathlib import Path
from typing import Any, BinaryIO
from zlib import error as ZlibError

import orjson

from forwarder.conditions import Shape
from forwarder.fields import ALERT, Event
from forwarder.otlp.decode import CHUNK_RECORDS, signal_in
from forwarder.otlp.record import MAX_BYTES, TooLarge, Undecodable
from forwarder.pipeline import Pipeline, shape_of
from forwarder.units import format_size, iso_from_nanos, parse_time
from forwarder.yamlfile import UsageError

Chunk = tuple[list[Event], list[Shape]]
_BOM = b"\xef\xbb\xbf"


def read_file(path: Path, file: BinaryIO, pipeline: Pipeline) -> Iterator[Chunk]:
    """`file` is `path`, opened. A record with no time of its own gets the file's."""
    received = path.stat().st_mtime_ns // 1000
    buffered = BufferedReader(file)  # type: ignore[type-var]
    stream = GzipFile(fileobj=buffered) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered
    place, saved = str(path), []
    try:
        if {".pb", ".binpb", ".bin", ".protobuf"} & {suffix.lower() for suffix in path.suffixes}:
            body = _within_limit(stream.read(MAX_BYTES + 1))
            yield from pipeline.events(body, signal_in(body), False, received)
            return
        for number, text, parsed in _json_values(stream):
            place = f"{path}:{number}"
            if not isinstance(parsed, dict) or ("event" not in parsed and parsed.keys() - {"resourceSpans"}):
                yield from _request(text, parsed, pipeline, received)
            elif "event" in parsed:
                saved.append(_saved_event(parsed))
            if len(saved) == CHUNK_RECORDS:
                yield chunk_of(saved)
                saved = []
        yield chunk_of(saved)
    except (Undecodable, TooLarge) as error:
        raise UsageError(f"{place}: {error}.") from None
    except (OSError, EOFError, ZlibError) as error:
        raise UsageError(f"{place}: cannot be read: {error}.") from None


def chunk_of(events: list[Event]) -> Chunk:
    """No rule sees an alert."""
    events = [event for event in events if event["event"] != ALERT]
    return events, list(map(shape_of, events))


def _within_limit(body: bytes) -> bytes:
    if len(body) > MAX_BYTES:
        raise TooLarge(f"a request is over {format_size(MAX_BYTES)}. Save it as several")
    return body


def _json_values(stream: Any) -> Iterator[tuple[int, bytes, Any]]:
    """(line number, text, value) for each line, or for the whole file if it is one value over many lines."""
    is_first = True
    for number, line in enumerate(iter(lambda: stream.readline(MAX_BYTES + 1), b""), 1):
        text = _within_limit(line).removeprefix(_BOM)
        if text.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise Undecodable("this is UTF-16 text. Save it as UTF-8")
        if not text.strip():
            continue
        if is_first and not text.rstrip().endswith((b"}", b"]")):
            text = _within_limit(text + stream.read(MAX_BYTES + 1))
        is_first = False
        parsed = _parse(text)
        if isinstance(parsed, list):
            yield from ((number, orjson.dumps(item), item) for item in parsed)
        else:
            yield number, text, parsed


def _parse(text: bytes) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None  # The request's own parser is more tolerant, and says what is wrong.


def _request(text: bytes, parsed: Any, pipeline: Pipeline, received: int) -> Iterator[Chunk]:
    if isinstance(parsed, dict) and not any(key.startswith("resource") for key in parsed):
        raise Undecodable("this is neither an OTLP request nor one of Forwarder's events")
    is_metrics = any(key in text[:200] for key in (b'"resourceMetrics"', b'"resource_metrics"'))
    try:
        yield from pipeline.events(text.strip(), "metrics" if is_metrics else "logs", True, received)
    except Undecodable as error:
        raise Undecodable(f"{error}. A protobuf file's name must end in .pb" if parsed is None else error) from None


def _saved_event(parsed: dict[str, Any]) -> Event:
    event = parsed["event"] if isinstance(parsed["event"], dict) else parsed  # Splunk's envelope, or the event itself.
    if not all(isinstance(event.get(key), str) for key in ("event", "id", "time")):
        raise Undecodable("a saved event needs `event`, `id` and `time`, as text")
    if not all(isinstance(event.get(key, {}), dict) for key in ("attributes", "resource", "metric")):
        raise Undecodable("a saved event's `attributes`, `resource` and `metric` must be objects")
    try:
        time = iso_from_nanos(max(parse_time(event["time"]), 0) * 1000)
    except (ValueError, OverflowError):
        raise Undecodable("`time` must be in ISO 8601, as in 2027-01-02T18:11:24Z") from None
    return event | {"time": time, "agent": str(event.get("agent", "unknown"))}
