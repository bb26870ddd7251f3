"""OTLP over HTTP: the way into a Collector, or into another Forwarder."""

from functools import partial

import orjson
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse

from forwarder.config import OtlpTarget
from forwarder.events.catalog import UNKNOWN
from forwarder.fields import ALERT, CARRIED_ID, CARRIED_MASKED, Event, from_json_lines
from forwarder.forward.destination import Destination, Failures, Refused, Reply
from forwarder.otlp.encode import encode, signal_of
from forwarder.otlp.record import Signal


class Otlp(Destination):
    def __init__(self, target: OtlpTarget) -> None:
        headers = {name: value.get_secret_value() for name, value in target.headers.items()}
        super().__init__(target, headers | {"Content-Type": "application/x-protobuf"})
        self._base = target.url.removesuffix("/v1/logs").removesuffix("/v1/metrics")

    def requests(self, lines: list[bytes]) -> list[list[bytes]]:
        by_signal: dict[Signal, list[bytes]] = {"logs": [], "metrics": []}
        for line in lines:
            by_signal[_signal(line)].append(line)
        return [*super().requests(by_signal["logs"]), *super().requests(by_signal["metrics"])]

    async def send(self, lines: list[bytes]) -> Failures:
        signal = _signal(lines[0])
        reply = await self.post(f"{self._base}/v1/{signal}", partial(_request, signal), lines)
        if reply.status == 400:
            raise Refused("It answered 400: it cannot decode this.")
        if _rejected(reply):  # It does not say which, so splitting has to find them.
            raise Refused("It answered that it had rejected this, in a partial success.")
        return {}


def _signal(line: bytes) -> Signal:
    return signal_of(orjson.loads(line)) if b'"metric":{' in line else "logs"


def _request(signal: Signal, lines: list[bytes]) -> bytes:
    return encode(map(_for_the_wire, from_json_lines(lines)), signal)


def _for_the_wire(event: Event) -> Event:
    """What OTLP has no field for travels in attributes."""
    if event["event"] == ALERT:
        facts = {f"alert.{key}": value for key, value in event.items() if key not in ("time", "id", "event", "agent")}
        event |= {"attributes": facts, "body": event["message"], "resource": {"service.name": "forwarder"}}
    if event["event"] == UNKNOWN:
        event["event"] = ""
    event["attributes"][CARRIED_ID] = event["id"]
    if "masked" in event:
        event["attributes"][CARRIED_MASKED] = event["masked"]
    return event


def _rejected(reply: Reply) -> bool:
    """Raises TryLater unless this is an OTLP success. The answers for logs and for metrics are laid out alike."""
    if reply.status in (200, 202, 204):
        if reply.body.startswith(b"{"):
            answer = reply.json()
            partial_success = answer.get("partialSuccess") or {}
            if answer.keys() <= {"partialSuccess"} and reply.body.strip().endswith(b"}"):
                return any(str(count) != "0" for key, count in partial_success.items() if key.startswith("rejected"))
        elif reply.body[:1] in (b"", b"\n"):
            try:
                return ExportLogsServiceResponse.FromString(reply.body).partial_success.rejected_log_records > 0
            except DecodeError:
                pass
    raise reply.failure()
