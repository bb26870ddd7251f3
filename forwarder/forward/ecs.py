"""An event in the Elastic Common Schema, shaped so that no event can clash with another in a mapping.

Senders choose keys and types, and an index has one type for each field and room for a thousand fields. So only known
keys become fields, each with a fixed type. Other attributes are `key=value` items of one field, and the whole event
is in `event.original`.
"""

import re
from collections.abc import Callable
from typing import Any

from forwarder.events.catalog import Catalog
from forwarder.fields import ALERT, COMMON, Event, as_number
from forwarder.rules.model import SEVERITIES
from forwarder.text import as_text, clip

MAX_LABEL_FIELDS = 820  # With no template, text takes two of an index's thousand fields.
MAX_OTHERS, MAX_OTHER_LENGTH = 200, 256
MAX_MESSAGE = 32_000
_ALERT_SEVERITIES = dict(zip(SEVERITIES, [1, 21, 47, 73, 99]))  # Elastic's own scale of risk.
_could_be_date = re.compile(r"[+-]?\d+[-/T]").match
Document = dict[str, Any]


def _text(value: Any) -> Any:
    """A field's first value decides its type, and text that reads as a date would make it refuse all other text."""
    if type(value) is list:
        items = list(map(as_text, value))
        return ["", *items] if items and _could_be_date(items[0]) else items
    text = value if type(value) is str else as_text(value)
    return ["", text] if text < ":" and _could_be_date(text) else text  # Digits and signs sort before a colon.


def _number(value: Any) -> float | None:
    number = value if type(value) is int else as_number(value)
    return float(number) if number is not None and abs(number) < 1e38 else None


# Where each of an event's own fields goes. The other common fields go under `forwarder`.
_PLACES: dict[str, tuple[str, Callable[[Any], Any]]] = {
    **{name: (f"forwarder.{name}", _number if field.numeric else _text) for name, field in COMMON.items()},
    **{name: (f"forwarder.{name}", _text) for name in ("sender", "masked", "alert_id", "state", "change", "event_ids")},
    **{name: (f"forwarder.{name}", _number) for name in ("value", "count")},
    "id": ("event.id", _text),
    "event": ("event.action", _text),
    "agent": ("event.provider", _text),
    "user": ("user.id", _text),
    "users": ("related.user", _text),
    "conversation": ("gen_ai.conversation.id", _text),
    "model": ("gen_ai.request.model", _text),
    "tool": ("gen_ai.tool.name", _text),
    "tool_call": ("gen_ai.tool.call.id", _text),
    "command": ("process.command_line", _text),
    "severity": ("log.level", _text),
    "trace_id": ("trace.id", _text),
    "span_id": ("span.id", _text),
    "rule": ("rule.id", _text),
    "title": ("rule.name", _text),
    "first": ("event.start", str),
    "last": ("event.end", str),
}
_PATHS = {name: (path.split(".")[:-1], path.rpartition(".")[2], tidy) for name, (path, tidy) in _PLACES.items()}


class Ecs:
    def __init__(self, catalog: Catalog, index: str) -> None:
        parts = index.split("-")  # A data stream is named type-dataset-namespace.
        self._dataset = parts[1] if len(parts) == 3 else "forwarder"
        self._texts: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        for key, kind in catalog.attribute_kinds().items():
            if kind != "content" and 2 * len(self._texts) + len(self._numbers) < MAX_LABEL_FIELDS:
                (self._numbers if kind == "number" else self._texts)[key] = re.sub(r"\W", "_", key) or "_"

    def document(self, event: Event, original: str) -> Document:
        kind = "alert" if event["event"] == ALERT else "metric" if "metric" in event else "event"
        about: dict[str, Any] = {"kind": kind, "dataset": self._dataset, "original": original}
        document: Document = {"@timestamp": event["time"][:23] + "Z", "ecs": {"version": "9.0.0"}, "event": about}
        for name in event.keys() & _PATHS.keys():
            parents, leaf, tidy = _PATHS[name]
            target = document
            for parent in parents:
                target = target.setdefault(parent, {})
            target[leaf] = tidy(event[name])
        if "@" in event.get("user", ""):
            document["user"]["email"] = document["user"]["id"]
        if severity := _ALERT_SEVERITIES[event["severity"]] if kind == "alert" else event.get("severity_number"):
            about["severity"] = severity
        if "denied_by" in event:
            about["type"] = ["denied"]
        if service := event.get("resource", {}).get("service.name"):
            document["service"] = {"name": _text(as_text(service))}
        document["message"] = _text(clip(as_text(event.get("message", event.get("body", event["event"]))), MAX_MESSAGE))
        self._add_attributes(document, event.get("resource", {}) | event.get("attributes", event.get("group", {})))
        return document

    def _add_attributes(self, document: Document, attributes: dict[str, Any]) -> None:
        texts, numbers = {}, {}
        others: list[str] = []
        for key, value in attributes.items():
            if label := self._texts.get(key):
                texts[label] = _text(value)
            elif (label := self._numbers.get(key)) and (number := _number(value)) is not None:
                numbers[label] = number
            elif len(others) < MAX_OTHERS:
                others.append(clip(f"{key}={as_text(value)}", MAX_OTHER_LENGTH))
        document["labels"], document["numeric_labels"] = texts, numbers
        if others:
            document.setdefault("forwarder", {})["attributes"] = _text(others)
