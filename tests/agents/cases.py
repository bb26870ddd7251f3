"""An agent's traffic as named cases: what it sends, which rules that trips, and which common fields it gets."""

import json
from typing import NamedTuple

from forwarder.fields import COMMON

PRIVATE = "only-for-the-siem"  # In every piece of content.
KEY = "ghp_" + "a1B2" * 9
CASE = "test.case"
NOW = 1_800_000_000_000_000_000
# These say who and where. Any other common field can raise an alert, so a case must list all that it has.
NAMES = {"user", "conversation", "tool", "tool_call", "mcp_server", "hook", "model"}


class Case(NamedTuple):
    name: str
    attributes: dict
    alerts: set
    times: int
    body: str | None
    fields: dict

    def seen_in(self, event):
        return {key: event.get(key) for key in self.fields.keys() | (event.keys() & COMMON.keys() - NAMES)}


def case(name, attributes, *alerts, times=1, body=None, **fields):
    return Case(name, attributes, set(alerts), times, body, fields)


def records(cases, write):
    """`write` makes one record as the agent would. Copies are identical, as only records without an id can be."""
    return [write(each, each.attributes | {CASE: about}) for about, each in cases.items() for _ in range(each.times)]


def text(**values):
    return json.dumps(values, separators=(",", ":"))


def json_pairs(attributes):
    """As JavaScript writes them, with `intValue` as a bare number."""

    def value(item):
        if isinstance(item, list):
            return {"arrayValue": {"values": list(map(value, item))}}
        return {{str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(item)]: item}

    return [{"key": key, "value": value(item)} for key, item in attributes.items()]


def json_log(attributes, body):
    return {"timeUnixNano": str(NOW), "body": {"stringValue": body}, "attributes": json_pairs(attributes)}


def json_logs(written, resource, scope):
    group = {"scope": {"name": scope}, "logRecords": written}
    request = {"resourceLogs": [{"resource": {"attributes": json_pairs(resource)}, "scopeLogs": [group]}]}
    return json.dumps(request).encode()


def counter(name, attributes, value):
    point = {"attributes": attributes, "time_unix_nano": NOW, "as_double": value}
    return {"name": name, "sum": {"aggregation_temporality": 1, "is_monotonic": True, "data_points": [point]}}
