"""Reading saved events: OTLP requests, the lines of a Collector's file exporter, and Forwarder's own events."""

import re
from collections.abc import Iterator
from gzip import GzipFile
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import Any, BinaryIO, TextIO
from zlib import error as ZlibError

import orjson

from forwarder.fields import ALERT, Event
from forwarder.otlp.decode import signal_in
from forwarder.otlp.record import MAX_BYTES, TooLarge, Undecodable
from forwarder.otlp.split import CHUNK_RECORDS
from forwarder.pipeline import Chunk, Pipeline, shape_of
from forwarder.units import format_size, iso_from_nanos, parse_time
from forwarder.yamlfile import UsageError

_PROTOBUF_SUFFIXES = {".pb", ".binpb", ".bin", ".protobuf"}
_REQUEST = re.compile(r'\s*\{\s*(?:"resource_?(logs|metrics|spans)"|\}\s*$)', re.IGNORECASE)
_IF_PROTOBUF = "If it is protobuf, its name must end in .pb"


def read_file(path: Path, file: BinaryIO, pipeline: Pipeline) -> Iterator[Chunk]:
    """`file` is `path`, opened. A record with no time of its own gets the file's."""
    received = path.stat().st_mtime_ns // 1000
    buffered = BufferedReader(file)  # type: ignore[type-var]
    stream = GzipFile(fileobj=buffered) if buffered.peek(2).startswith(b"\x1f\x8b") else buffered
    place, saved = str(path), []
    try:
        if _PROTOBUF_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
            body = stream.read(MAX_BYTES + 1)
            _require_within_limit(len(body))
            yield from pipeline.events(body, signal_in(body), False, received)
            return
        decoded = TextIOWrapper(stream, "utf-8-sig")  # Named, because it closes the file once it is let go.
        for number, whole in _json_texts(decoded):
            place = f"{path}:{number}"
            for text in _items(whole):
                if not (request := _REQUEST.match(text)):
                    saved.append(_saved_event(_parse(text)))
                elif (kind := (request[1] or "logs").lower()) != "spans":
                    yield from pipeline.events(text.encode(), "logs" if kind == "logs" else "metrics", True, received)
            if len(saved) >= CHUNK_RECORDS:
                yield chunk_of(saved)
                saved = []
        yield chunk_of(saved)
    except UnicodeDecodeError:
        raise UsageError(f"{path}: this is not UTF-8 text. Save it as UTF-8. {_IF_PROTOBUF}.") from None
    except (Undecodable, TooLarge) as error:
        raise UsageError(f"{place}: {error}.") from None
    except (OSError, EOFError, ZlibError) as error:
        raise UsageError(f"{place}: cannot be read: {error}.") from None


def chunk_of(events: list[Event]) -> Chunk:
    """No rule sees an alert."""
    events = [event for event in events if event["event"] != ALERT]
    layouts = [(e["event"], e["agent"], *e, *e.get("attributes", ()), *e.get("resource", ())) for e in events]
    shapes = {layout: shape_of(event) for layout, event in dict(zip(layouts, events)).items()}  # Few, and dear to make.
    return events, [shapes[layout] for layout in layouts]


def _require_within_limit(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(f"a request is over {format_size(MAX_BYTES)}. Save it as several")


def _json_texts(file: TextIO) -> Iterator[tuple[int, str]]:
    """Each JSON value, on one line or on many, with the number of its first line."""
    start, size, last = 0, 0, ""
    lines: list[str] = []
    for number, line in enumerate(iter(lambda: file.readline(MAX_BYTES + 1), ""), 1):
        stripped = line.strip()
        # Inside one value, only a comma or another closing bracket can follow a closing bracket.
        if stripped and last in ("}", "]") and stripped[0] not in ",}]":
            yield start, "".join(lines)
            lines, size = [], 0
        if lines or stripped:
            start, last = start if lines else number, stripped[-1:] or last
            lines.append(line)
            _require_within_limit(size := size + len(line))
    if lines:
        yield start, "".join(lines)


def _items(text: str) -> list[str]:
    return [orjson.dumps(item).decode() for item in _parse(text)] if text.lstrip().startswith("[") else [text]


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if not text.lstrip().startswith(("{", "[")):
            raise Undecodable(f"not JSON: remove what is not in brackets, such as a comment. {_IF_PROTOBUF}") from None
        raise Undecodable(f"not JSON: {error}") from None


def _saved_event(parsed: Any) -> Event:
    if not isinstance(parsed, dict) or "event" not in parsed:
        raise Undecodable("this is neither an OTLP request nor one of Forwarder's events")
    # Splunk's envelope, or the event itself.
    event: Event = parsed["event"] if isinstance(parsed["event"], dict) else parsed
    get = event.get
    if not type(get("event")) is type(get("id")) is type(get("time")) is str:
        raise Undecodable("a saved event needs `event`, `id` and `time`, as text")
    if not type(get("attributes", {})) is type(get("resource", {})) is type(get("metric", {})) is dict:
        raise Undecodable("a saved event's `attributes`, `resource` and `metric` must be objects")
    try:
        event["time"] = iso_from_nanos(max(parse_time(event["time"]), 0) * 1000)
    except (ValueError, OverflowError):
        raise Undecodable("`time` must be in ISO 8601, as in 2027-01-02T18:11:24Z") from None
    event["agent"] = str(get("agent", "unknown"))
    return event
