"""Forwarder's reports on itself, as events."""

import socket
import uuid
from typing import Any

from forwarder.fields import OWN, Event
from forwarder.units import iso_from_nanos


def own_event(name: str, attributes: dict[str, Any], now: int) -> Event:
    return {
        "time": iso_from_nanos(now * 1000),
        "id": uuid.uuid4().hex,
        "event": OWN + name,
        "agent": "forwarder",
        "attributes": attributes,
        "resource": {"service.name": "forwarder", "host.name": socket.gethostname()},
    }
