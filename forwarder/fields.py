"""The event object: its fields, and how a key in a rule finds one."""

import base64
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from io import BytesIO
from operator import itemgetter
from typing import Any, NamedTuple

import orjson

Event = dict[str, Any]
Getter = Callable[[Event], Any]


class Common(NamedTuple):
    about: str
    numeric: bool = False
    values: tuple[str, ...] = ()


# What an agent's data file can fill in, so that one rule serves every agent.
COMMON = {
    "user": Common("The email in lower case, else the account id, else the user id"),
    "conversation": Common("The chat, session, cloud agent or Bot"),
    "tool": Common("The tool's name"),
    "tool_call": Common("The id that joins the records of one tool call"),
    "mcp_server": Common("The MCP server's name"),
    "mcp_failure": Common("When connecting to an MCP server failed: the error's code, or `error`"),
    "hook": Common("The hook's name"),
    "hook_outcome": Common("How a hook ended; a timeout is `failed`", values=("success", "blocked", "failed")),
    "model": Common("The model's name"),
    "command": Common("The shell command, also from inside JSON text"),
    "denied_by": Common("On a denial only: who refused the tool call", values=("person", "hook", "policy")),
    "guardrail": Common("When a guardrail stopped the agent, rather than asked a person: its kind"),
    "bypass": Common("When permissions or the sandbox were switched off: the agent's name for that mode"),
    "api_error": Common("When a model call failed: its status code, the type of error, or `error`"),
    "tokens": Common("Input and output tokens of a model call, from one source per agent", numeric=True),
    "cost_usd": Common("Estimated cost, from one source per agent", numeric=True),
    "ttft_ms": Common("Milliseconds until a model call's first token", numeric=True),
}

# What Forwarder fills in, or keeps from the wire.
GIVEN = {
    "time": "The record's time, else the observed time, else that of receipt; UTC, to the nanosecond",
    "id": "The agent's own id for it, else one made from its contents",
    "event": "The full name, with the agent's prefix; `unknown` if it has none",
    "agent": "The agent that sent it, else `service.name`",
    "sender": "The name of the token that it came with, if tokens have names",
    "masked": "The kinds of secret that were masked in it",
    "content_fields": "Which of its fields hold content",
    "value": "A sum's or gauge's number",
    "metric": "The rest of a metric point: `type`, `unit`, `temporality`, and a histogram's buckets",
    "severity": "The severity's name, such as `INFO` or `ERROR`",
    "severity_number": "The severity from 1 to 24",
    "severity_text": "As sent",
    "observed_time": "As sent",
    "event_name": "As sent, where it is not the event's name",
    "trace_id": "In hex",
    "span_id": "In hex",
    "flags": "As sent",
    "dropped_attributes_count": "As sent",
    "body": "As sent, with secrets masked",
    "attributes": "As sent, with secrets masked",
    "resource": "The resource's attributes, with secrets masked",
    "scope": "The instrumentation scope's `name`, `version` and `attributes`",
}

OWN = "forwarder."  # How the names of Forwarder's own events start.
ALERT = "forwarder.alert"
# Attributes that bring along what cannot be worked out again, when one Forwarder sends to another.
CARRIED_ID, CARRIED_MASKED = "forwarder.event.id", "forwarder.masked"
_NOTHING: dict[str, Any] = {}


def bytes_as_base64(value: bytes) -> str:
    return base64.b64encode(value).decode()


def to_json(value: object) -> bytes:
    """It is copied, because what orjson returns keeps a buffer of 4 KiB or more, however short it is."""
    return bytes(memoryview(orjson.dumps(value, default=bytes_as_base64)))


def to_json_lines(values: Sequence[object]) -> bytes:
    """One call for all is several times faster than one for each. It writes `[value,\\n,value,\\n]`."""
    spaced: list[object] = [orjson.Fragment(b"\n")] * (2 * len(values))
    spaced[::2] = values
    return b"\n".join(map(itemgetter(slice(1, -2)), BytesIO(orjson.dumps(spaced, default=bytes_as_base64))))


def from_json_lines(lines: Iterable[bytes]) -> list[Event]:
    events: list[Event] = orjson.loads(b"[%b]" % b",".join(lines))
    return events


def as_number(value: object) -> int | float | None:
    """Agents send numbers as text too."""
    if isinstance(value, str):
        try:
            number = int(value) if len(value) < 19 and value.isdigit() else float(value)
        except ValueError:
            return None
        return number if math.isfinite(number) and "_" not in value else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def is_path(key: str) -> bool:
    return key.startswith(("$.", "$["))


@lru_cache(maxsize=4096)
def getter(key: str) -> Getter:
    """Look up a common field, an attribute (record first, then resource) or a JSONPath. Missing is None."""
    if is_path(key):
        return _path_getter(key)
    if key in COMMON:
        return lambda event: event.get(key)
    attribute = attribute_getter(key)
    return attribute if "." in key else lambda event: event[key] if key in event else attribute(event)


def attribute_getter(key: str) -> Getter:
    def get(event: Event) -> Any:
        value = event.get("attributes", _NOTHING).get(key)
        return event.get("resource", _NOTHING).get(key) if value is None else value

    return get


def _path_getter(key: str) -> Getter:
    from jsonpath_ng.exceptions import JSONPathError  # Slow to import, and most rule sets have no JSONPath.
    from jsonpath_ng.ext import parse

    try:
        path = parse(key)
    except JSONPathError as error:
        raise ValueError(f"not a JSONPath ({error}). Put odd keys in brackets: $.attributes['tool.name']") from None
    may_read_body = key.startswith(("$.body", "$['body", '$["body', "$..", "$.*"))

    def get(event: Event) -> Any:
        found = [hit.value for hit in path.find(_with_parsed_body(event) if may_read_body else event)]
        return found[0] if len(found) == 1 else found or None

    return get


def _with_parsed_body(event: Event) -> Event:
    body = event.get("body")
    if not isinstance(body, str):
        return event
    try:
        return event | {"body": orjson.loads(body)}
    except orjson.JSONDecodeError:
        return event
