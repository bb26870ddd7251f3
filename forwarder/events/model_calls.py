"""Chat rows that carry model-call envelopes: each envelope becomes an `llm.call` record beside its row."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from forwarder.events.redact import mask
from forwarder.fields import CARRIED_ID, CARRIED_MASKED, OWN, as_number
from forwarder.otlp.record import Record
from forwarder.text import as_text, clip
from forwarder.units import parse_time

ROW, CALL = "llm.row", "llm.call"
SESSION = "llm.session_id"

_PARTS = ("net_ttft", "thinking", "output")
_ROUNDING_MS = 2  # A sender may round each part by itself.
_GROUPS = ("model", "ms", "usage")
_NOT_ITS_VALUE = ("aux_calls", "thinking_row_id", "discarded_llm_calls")
_BLOCK_KEYS = ("type", "start_at", "end_at", "chars", "id", "name")
_EMPTY = "llm.row.empty"  # Every described row has it, so none is expanded twice, here or by a second Forwarder.

# The row keeps everything. These bound what is repeated from it.
MAX_NAME, MAX_TEXT, MAX_ITEMS = 300, 4000, 256
MAX_MALFORMED = 100  # In a row. Two bytes can make one, and each is a whole event.


def expand(record: Record) -> list[Record]:
    """The row, described, and a record for each call in it. Nothing if the body is no chat row."""
    origin, time, label, severity, _, attributes, body, more = record
    if _EMPTY in attributes or (isinstance(body, str) and '"session_id"' not in body):
        return []
    row = _as_map(body)
    if "session_id" not in row or not ("role" in row or "metadata" in row):
        return []
    metadata = _as_map(row.get("metadata"))
    calls, left_out = _calls(row["session_id"], metadata)
    described = attributes | _describe(row, metadata) | ({"llm.row.left_out": left_out} if left_out else {})
    name = label if label or attributes.get("event.name") else ROW
    records: list[Record] = [(origin, time, name, severity, tuple(described), described, body, more)]

    shared = _inherited(attributes) | {SESSION: described[SESSION]}
    for requested, own in calls:
        fields = shared | own
        records.append((origin, requested or time, CALL, severity, tuple(fields), fields, None, more))
    return records


def _as_map(value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError, orjson.JSONEncodeError):
            parsed = _parse(value)
            orjson.dumps([[[[parsed]]]])  # What nests too deeply to be written again stays text.
            value = parsed
    return value if isinstance(value, dict) else {}


def _parse(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # JavaScript writes half an emoji where it cut a text, and Python writes NaN. Neither may cost the calls.
        lenient = json.loads(text, parse_constant=str)
        return orjson.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))


def _describe(row: dict[str, Any], metadata: dict[str, Any]) -> dict[str, Any]:
    """What a reader needs to place or hide the row without reading its content."""
    facts = {
        SESSION: "" if row["session_id"] is None else as_text(row["session_id"]),
        "llm.row.role": row.get("role"),
        "llm.row.kind": metadata.get("kind"),
        _EMPTY: not row.get("content"),
        "llm.row.round": metadata.get("llm_round"),
        "llm.row.tool_call_id": metadata.get("tool_call_id"),
    }
    return {key: _bounded(value, MAX_NAME) for key, value in facts.items() if isinstance(value, str | int | float)}


def _inherited(attributes: dict[str, Any]) -> dict[str, Any]:
    """The row's short attributes, such as who it belongs to, but none that could pass for part of an envelope."""
    foreign = (pair for pair in attributes.items() if not pair[0].startswith(("llm.", "event.name", OWN)))
    return dict(islice(((key, value) for key, value in foreign if len(key) + len(as_text(value)) < MAX_NAME), 32))


def _calls(session: Any, metadata: dict[str, Any]) -> tuple[list[tuple[int, dict[str, Any]]], int]:
    """The time and fields of each distinct call, and how many malformed ones there was no room for."""
    calls: dict[str, tuple[int, dict[str, Any]]] = {}
    malformed = 0
    failed = metadata.get("kind") == "error_response" and metadata.get("llm_call") is not None
    for place, (envelope, discarded) in enumerate(_envelopes(metadata)):
        fault = _fault(envelope) if isinstance(envelope, dict) else "not a map"
        malformed += bool(fault)
        if fault and malformed > MAX_MALFORMED:
            continue
        identity = _identity(as_text(session), envelope)
        _, fields = calls.setdefault(identity, (_request_time(envelope), _flatten(envelope)))
        fields |= {CARRIED_ID: identity, "llm.discarded": discarded or fields.get("llm.discarded", False)}
        if fault:
            fields["llm.malformed"] = fault
        if failed and place == 0:
            fields.setdefault("llm.stop_reason", "error")
    return list(calls.values()), max(malformed - MAX_MALFORMED, 0)


def _envelopes(metadata: dict[str, Any]) -> Iterator[tuple[Any, bool]]:
    """Each envelope at any depth, the main one first, and whether its attempt was rolled back."""
    main, rolled_back = metadata.get("llm_call"), metadata.get("discarded_route_attempt") in (True, "true")
    pending = [*([] if main is None else [(main, rolled_back)]), *_listed(metadata, False)]
    for found, discarded in pending:  # It grows as nested ones turn up.
        envelope = _as_map(found) or found
        yield envelope, discarded
        if isinstance(envelope, dict):
            pending += _listed(envelope, discarded)


def _listed(holder: dict[str, Any], discarded: bool) -> Iterator[tuple[Any, bool]]:
    for key, rolled_back in [("aux_calls", discarded), ("discarded_llm_calls", True)]:
        listed = holder.get(key) or []
        for envelope in listed if isinstance(listed, list) else [listed]:
            if envelope is not None:
                yield envelope, rolled_back


def _flatten(envelope: Any) -> dict[str, Any]:
    values = _own_values(envelope) if isinstance(envelope, dict) else {"raw": envelope}
    if isinstance(values.get("blocks"), list):  # Whatever else a block has, such as its text, may be content.
        values["blocks"] = [{k: v for k, v in _as_map(b).items() if k in _BLOCK_KEYS} for b in values["blocks"]]
    found: set[str] = set()
    masked = mask("", values, found)  # Before clipping, which could leave half a secret.
    bounded = _bounded(masked, MAX_TEXT)

    fields: dict[str, Any] = {}
    for key, value in bounded.items():
        if key in _GROUPS and (group := _as_map(value)):
            fields |= {f"llm.{key}.{name}": item for name, item in group.items() if item is not None}
        elif key not in ("session_id", "discarded"):
            fields[f"llm.{key}"] = value
    if bounded != masked:
        fields["llm.clipped"] = True
    return fields | ({CARRIED_MASKED: sorted(found)} if found else {})


def _bounded(value: Any, limit: int) -> Any:
    if isinstance(value, dict):
        return {clip(key, MAX_NAME): _bounded(item, limit) for key, item in islice(value.items(), MAX_ITEMS)}
    if isinstance(value, list):
        return [_bounded(item, limit) for item in value[:MAX_ITEMS]]
    return clip(value, limit) if isinstance(value, str) else value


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
