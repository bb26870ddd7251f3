"""Chat rows that carry model-call envelopes: each envelope becomes an `llm.call` record beside its row."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from forwarder.fields import CARRIED_ID, as_number
from forwarder.otlp.record import MAX_DEPTH, Record
from forwarder.text import as_text, clip
from forwarder.units import parse_time

ROW, CALL = "llm.row", "llm.call"
SESSION = "llm.session_id"

_PARTS = ("net_ttft", "thinking", "output")
_ROUNDING_MS = 2  # A sender may round each part by itself.
_GROUPS = ("model", "ms", "usage")
_NOT_ITS_VALUE = ("aux_calls", "thinking_row_id", "discarded_llm_calls")


def expand(record: Record) -> list[Record]:
    """The row, described, and a record for each call in it. Nothing if the body is no chat row."""
    origin, time, label, severity, _, attributes, body, more = record
    if SESSION in attributes or (isinstance(body, str) and '"session_id"' not in body):
        return []
    row = _as_map(body)
    if "session_id" not in row or not ("role" in row or "metadata" in row):
        return []
    metadata = _as_map(row.get("metadata"))
    described = attributes | _describe(row, metadata)
    name = label if label or "event.name" in attributes else ROW
    records: list[Record] = [(origin, time, name, severity, tuple(described), described, body, more)]

    # Calls repeat the row's short attributes, such as who it belongs to.
    short = ((key, value) for key, value in attributes.items() if len(key) + len(as_text(value)) < 300)
    inherited = {key: value for key, value in islice(short, 32) if key != "event.name"}
    for envelope, discarded in _envelopes(metadata):
        fields = inherited | {SESSION: described[SESSION], **_flatten(envelope), "llm.discarded": discarded}
        fields[CARRIED_ID] = _identity(described[SESSION], envelope)
        records.append((origin, _request_time(envelope) or time, CALL, severity, tuple(fields), fields, None, more))
    return records


def _as_map(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
            parsed = orjson.loads(value)
            orjson.dumps([[[[parsed]]]])  # What nests too deeply to be written again stays text.
            value = parsed
    return value if isinstance(value, dict) else {}


def _describe(row: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    """What a reader needs to place or hide the row without reading its content."""
    facts = {
        SESSION: clip(as_text(row["session_id"] or ""), 300),
        "llm.row.role": row.get("role"),
        "llm.row.kind": metadata.get("kind"),
        "llm.row.empty": not row.get("content"),
        "llm.row.round": metadata.get("llm_round"),
        "llm.row.tool_call_id": metadata.get("tool_call_id"),
    }
    return {key: value for key, value in facts.items() if isinstance(value, str | int | float)}


def _envelopes(metadata: dict[str, Any]) -> Iterator[tuple[Any, bool]]:
    """Each envelope, and whether its attempt was rolled back."""
    if metadata.get("llm_call") is not None:
        yield from _with_nested(metadata["llm_call"], metadata.get("discarded_route_attempt") in (True, "true"), 0)
    yield from _listed(metadata, False, 0)


def _with_nested(envelope: Any, discarded: bool, depth: int) -> Iterator[tuple[Any, bool]]:
    envelope = _as_map(envelope) or envelope
    yield envelope, discarded
    if isinstance(envelope, dict) and depth < MAX_DEPTH:
        yield from _listed(envelope, discarded, depth + 1)


def _listed(holder: dict[str, Any], discarded: bool, depth: int) -> Iterator[tuple[Any, bool]]:
    for key, rolled_back in [("aux_calls", discarded), ("discarded_llm_calls", True)]:
        listed = holder.get(key) or []
        for envelope in listed if isinstance(listed, list) else [listed]:
            yield from _with_nested(envelope, rolled_back, depth)


def _flatten(envelope: Any) -> dict[str, Any]:
    if not isinstance(envelope, dict):
        return {"llm.malformed": "not a map", "llm.raw": envelope}
    fields: dict[str, Any] = {}
    for key, value in _own_values(envelope).items():
        if key in _GROUPS and isinstance(value, dict):
            fields |= {f"llm.{key}.{name}": item for name, item in value.items()}
        elif key != "session_id":
            fields[f"llm.{key}"] = value
    if fault := _fault(envelope):
        fields["llm.malformed"] = fault
    return fields


def _fault(envelope: dict[str, Any]) -> str | None:
    if as_number(envelope.get("v")) != 1:
        return "unknown version"
    if not _request_time(envelope):
        return "no request_at"
    ms = _as_map(envelope.get("ms"))
    times = [number for name in (*_PARTS, "total") if (number := as_number(ms.get(name))) is not None and number >= 0]
    if len(times) < 4:
        return "a duration is missing or negative"
    return "the parts do not add up" if abs(sum(times[:3]) - times[3]) > _ROUNDING_MS else None


def _request_time(envelope: Any) -> int:
    with suppress(TypeError, ValueError, KeyError):
        nanos = parse_time(envelope["request_at"]) * 1000
        return nanos if 0 < nanos < 2**64 else 0
    return 0


def _own_values(envelope: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in envelope.items() if key not in _NOT_ITS_VALUE and value is not None}


def _identity(session: str, envelope: Any) -> str:
    """By value, so that a copy counts once in whichever row, encoding or key order it comes."""
    value = _canonical(_own_values(envelope) if isinstance(envelope, dict) else envelope)
    return xxh3_128_hexdigest(orjson.dumps([session, value], default=repr, option=orjson.OPT_SORT_KEYS))


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_canonical(item) for item in value]
    return float(value) if type(value) is int else value
