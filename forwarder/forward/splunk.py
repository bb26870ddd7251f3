"""Splunk's HTTP Event Collector."""

import asyncio
import time
import uuid
from operator import itemgetter
from urllib.parse import urlsplit

from forwarder.config import SplunkTarget
from forwarder.fields import to_json
from forwarder.forward.destination import Destination, Failures, Refused, Reply, TryLater
from forwarder.memo import Memo
from forwarder.units import SECOND, parse_time

ACK_PATIENCE_SECONDS = 300
BREATHER_SECONDS = 0.3
_ACCEPTED = (0, 24, 25)  # The last two add that its queues are nearly full, so we slow down.
_ACKS_DISABLED = 14
_BAD_EVENT = {6: "invalid data format", 12: "no event field", 13: "a blank event", 15: "an error in indexed fields"}
_BAD_SETTING = {
    **dict.fromkeys([1, 22], "the token is disabled. Enable it in Splunk, or set another `token`"),
    **dict.fromkeys([2, 3, 4, 21], "the token is not valid. Check `token`"),
    7: "the index does not exist, or the token may not write to it. Check `index`",
    **dict.fromkeys([10, 11], "the request's channel is missing or invalid. Check that no proxy drops headers"),
}
_NO_ACKS = "The token has no indexer acknowledgement. Switch it on in Splunk, or remove `acknowledge`."
_second, _milliseconds, _without_newline = (itemgetter(slice(*ends)) for ends in [(9, 28), (28, 32), (0, -1)])
_opening = Memo[bytes, bytes](lambda second: b'{"time":%d' % (parse_time(second.decode()) // SECOND))


class Splunk(Destination):
    def __init__(self, target: SplunkTarget) -> None:
        headers = {"Authorization": f"Splunk {target.token.get_secret_value()}", "Content-Type": "application/json"}
        super().__init__(target, headers | {"X-Splunk-Request-Channel": str(uuid.uuid4())})
        parts = urlsplit(target.url)  # People give the host alone, or the whole address that Splunk shows them.
        self._base = (
            parts._replace(path=parts.path.partition("/services/collector")[0]).geturl() + "/services/collector"
        )
        metadata = {"source": "forwarder", "sourcetype": target.sourcetype, "index": target.index}
        self._metadata = b',%b,"event":' % to_json({key: value for key, value in metadata.items() if value})[1:-1]
        self.overhead = len(self._metadata) + 25
        self._needs_acks, self._lacks_acks = target.acknowledge, False

    def _envelopes(self, lines: list[bytes]) -> bytes:
        """Every line starts `{"time":"2027-01-02T18:11:24.123`, so none has to be parsed."""
        parts = [self._metadata] * (5 * len(lines))  # Filled a column at a time, which keeps the loops in C.
        parts[0::5] = map(_opening.__getitem__, map(_second, lines))
        parts[1::5] = map(_milliseconds, lines)
        parts[3::5] = map(_without_newline, lines)
        parts[4::5] = [b"}\n"] * len(lines)
        return b"".join(parts)

    async def send(self, lines: list[bytes]) -> Failures:
        if self._lacks_acks and (await self._poll(0, {})).json().get("code") == _ACKS_DISABLED:
            raise TryLater(_NO_ACKS)  # Found out without indexing the events once more.
        reply = await self.post(f"{self._base}/event", self._envelopes, lines)
        answer = reply.json()
        if reply.status != 200 or answer.get("code") not in _ACCEPTED:
            raise _failure(reply)
        if answer["code"]:
            await asyncio.sleep(BREATHER_SECONDS)
        self._lacks_acks = self._needs_acks and "ackId" not in answer
        if self._lacks_acks:
            raise TryLater(_NO_ACKS)
        if "ackId" in answer:
            self.width = 8  # Requests now take seconds.
            await self._await_ack(answer["ackId"], reply.cookies)
        return {}

    async def _await_ack(self, ack_id: object, cookies: dict[str, str]) -> None:
        deadline, wait = time.monotonic() + ACK_PATIENCE_SECONDS, 0.05
        while time.monotonic() < deadline:
            await asyncio.sleep(wait := min(wait * 2, 2))
            reply = await self._poll(ack_id, cookies)
            acks = reply.json().get("acks")
            if isinstance(acks, dict):
                if acks.get(str(ack_id)) is True:
                    return
            elif reply.json().get("code") == _ACKS_DISABLED and not self._needs_acks:
                return
            elif reply.status not in (429, 503):
                raise TryLater(f"Asking for its acknowledgement failed. {_failure(reply)}")
        raise TryLater("It took events, but did not confirm within five minutes that they were indexed.")

    async def _poll(self, ack_id: object, cookies: dict[str, str]) -> Reply:
        """The cookies lead a load balancer to the indexer that gave out the id."""
        headers = {"Cookie": "; ".join(map("=".join, cookies.items()))} if cookies else None
        return await self.call("POST", f"{self._base}/ack", to_json({"acks": [ack_id]}), headers)


def _failure(reply: Reply) -> TryLater | Refused:
    code, suspect = reply.json().get("code"), reply.json().get("invalid-event-number")
    if not isinstance(code, int):
        return reply.failure()
    if code in _BAD_EVENT and reply.status == 400:
        return Refused(f"Splunk answered code {code}: {_BAD_EVENT[code]}.", suspect if type(suspect) is int else None)
    if code in _BAD_SETTING:
        return TryLater(f"Splunk answered {reply.status}, code {code}: {_BAD_SETTING[code]}.")
    return reply.failure()
