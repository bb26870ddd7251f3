"""Records become events: named, identified, masked, and given their common fields."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from forwarder.conditions import Shape
from forwarder.events import model_calls
from forwarder.events.catalog import Catalog
from forwarder.events.plan import Layout, OriginPlan, Plan, make_plan
from forwarder.events.redact import mask, mask_text
from forwarder.fields import CARRIED_ID, CARRIED_MASKED, Event, to_json
from forwarder.memo import Memo
from forwarder.otlp.record import Origin, Record
from forwarder.text import as_text
from forwarder.units import MIB, iso_from_nanos

SEVERITY_NAMES = [
    level + step for level in ("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL") for step in ("", "2", "3", "4")
]
_IDENTIFYING = (
    *("event", "event_name", "body", "observed_time", "severity_number", "severity_text"),
    *("trace_id", "span_id", "flags", "dropped_attributes_count"),
)


@dataclass
class Receipt:
    """What the records of one request share."""

    received: int
    sender: str | None = None
    metrics_digest: str | None = None  # Of the whole body, if it holds metrics.
    seen: Counter[str] = field(default_factory=Counter)  # So that identical records in it all count.


# (origin's outline, sender, is a metric, `event.name` attribute, name field, severity number, attribute keys)
_FormKey = tuple[bytes, str | None, bool, str, str, int, tuple[str, ...]]


class Namer:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._forms = Memo(self._form, lambda key: len(str(key)), MIB)
        self._shared = Memo(_shared_fields, lambda key: key[0].size, 4 * MIB)

    def events(self, records: Iterable[Record], receipt: Receipt) -> tuple[list[Event], list[Shape]]:
        """The events, and the shape of each. Every event passes through this loop, so it does little else."""
        events: list[Event] = []
        shapes: list[Shape] = []
        forms, shared, sender, is_metric = self._forms, self._shared, receipt.sender, receipt.metrics_digest is not None
        found: set[str] = set()
        for origin, time, label, severity, keys, attributes, body, more in records:
            name = attributes.get("event.name", "")
            if type(name) is not str or is_metric:
                name = ""
            template, plan, secrets = forms[origin.outline, sender, is_metric, name, label, severity, keys]
            if plan.name_in_body and (name := plan.agent.name_in_body(body)):
                template, plan, secrets = forms[origin.outline, sender, is_metric, name, label, severity, keys]
            if plan.may_be_row and (
                parts := model_calls.expand((origin, time, label, severity, keys, attributes, body, more))
            ):
                inner_events, inner_shapes = self.events(parts, receipt)
                events += inner_events
                shapes += inner_shapes
                continue

            event = template | shared[origin, plan.of_origin]
            event["attributes"] = attributes
            for key in plan.to_mask:
                attributes[key] = mask(key, attributes[key], found)
            if secrets:
                found |= secrets
                event["attributes"] = attributes = _mask_keys(attributes, found)
            if body is not None:
                event["body"] = body if body in plan.plain_bodies else mask("", body, found)
            if more:
                event.update(more)
                if is_metric:
                    _mask_metric(more["metric"], found)
                elif "severity_text" in more:
                    event["severity_text"] = mask_text(more["severity_text"], found)

            identity = attributes[plan.id_key] if plan.id_key else None
            if not identity or type(identity) is not str:
                identity = (
                    _identify(event, origin, time, receipt, found) if identity in (None, "") else as_text(identity)
                )
            event["id"] = identity
            event["time"] = iso_from_nanos(time) if time else _time_instead(event, receipt)
            for common, key, find in plan.copied:
                value = attributes[key]
                if (value and type(value) is str) or (value := find(event)):
                    event[common] = value
                else:
                    del event[common]
            for common, find in plan.derived:
                if (value := find(event)) is None:
                    del event[common]
                else:
                    event[common] = value
            if found:
                event["masked"] = sorted(found.union(event.get("masked", ())))
                found.clear()
            events.append(event)
            shapes.append(plan.shape)
        return events, shapes

    def _form(self, key: _FormKey) -> tuple[Event, Plan, set[str]]:
        """An event with all that its layout settles, the plan for the rest, and the secrets in its name and keys.

        Short fields get their place here, ahead of the long ones, because Splunk extracts only from an event's start.
        """
        outline, sender, is_metric, name, label, severity, keys = key
        service, scope, *resource_keys = orjson.loads(outline)
        secrets: set[str] = set()
        name, label, _ = (mask_text(text, secrets) for text in (name, label, "\n".join(keys)))
        plan = make_plan(self._catalog, Layout(service, scope, tuple(resource_keys), is_metric, name, label, keys))
        if is_metric:
            plan.id_key = None  # Points are never deduplicated one by one.

        event: Event = {"time": None, "id": None, "event": plan.shape.event, "agent": plan.shape.agent}
        if sender:
            event["sender"] = sender
        event |= {step[0]: None for steps in (plan.copied, plan.derived) for step in steps}
        if 0 < severity <= len(SEVERITY_NAMES):
            event["severity"] = SEVERITY_NAMES[severity - 1]
        if severity:
            event["severity_number"] = severity
        if label and not f".{plan.shape.event}".endswith(f".{label}"):
            event["event_name"] = label
        if plan.content_fields:
            event["content_fields"] = plan.content_fields
        return event, plan, secrets


def _shared_fields(key: tuple[Origin, OriginPlan]) -> Event:
    """The fields that come from a resource and its scope."""
    origin, plan = key
    found: set[str] = set()
    resource = origin.resource | {name: mask(name, origin.resource[name], found) for name in plan.to_mask}
    fields: Event = {"resource": _mask_keys(resource, found)}
    fields = {common: value for common, find in plan.common if (value := find(fields)) is not None} | fields
    if origin.scope:
        fields["scope"] = mask("", origin.scope, found) if "attributes" in origin.scope else origin.scope
    return fields | {"masked": sorted(found)} if found else fields


def _mask_keys(attributes: dict[str, Any], found: set[str]) -> dict[str, Any]:
    return {mask_text(key, found): value for key, value in attributes.items()}


def _mask_metric(metric: dict[str, Any], found: set[str]) -> None:
    for key in metric.keys() & {"description", "metadata", "exemplars"}:
        metric[key] = mask(key, metric[key], found)


def _time_instead(event: Event, receipt: Receipt) -> str:
    return event.get("observed_time") or iso_from_nanos(receipt.received * 1000)


def _identify(event: Event, origin: Origin, time: int, receipt: Receipt, found: set[str]) -> str:
    """An id for a record without one. It comes from the record as masked, so that it gives no secret away."""
    attributes = event["attributes"]
    if CARRIED_ID in attributes:
        kinds = attributes.pop(CARRIED_MASKED, None)
        found.update(map(as_text, kinds) if isinstance(kinds, list) else ())
        if carried := attributes.pop(CARRIED_ID):
            return as_text(carried)
    wire = list(map(event.get, _IDENTIFYING))
    digest = receipt.metrics_digest or xxh3_128_hexdigest(to_json([origin.digest, time, wire, attributes]))
    earlier = receipt.seen[digest]
    receipt.seen[digest] += 1
    return f"{digest}-{earlier}" if earlier else digest
