"""The bulk API of Elasticsearch and OpenSearch."""

import base64
import re
from pathlib import Path
from typing import Any

import orjson
from xxhash import xxh3_128_hexdigest

from forwarder.config import ElasticTarget
from forwarder.events.catalog import Catalog
from forwarder.fields import from_json_lines, to_json, to_json_lines
from forwarder.forward.destination import Destination, Failures, Refused, TryLater
from forwarder.forward.ecs import Ecs

TEMPLATE = Path(__file__).with_name("elastic-template.json")
_ANSWER = "filter_path=errors,items.*.status,items.*.error,items.*.failure_store"
# These come with status 400, but are about the index and not about the document.
_INDEX_FAULTS = ("index_closed_exception", "invalid_index_name_exception", "validation_exception")


class Elastic(Destination):
    def __init__(self, target: ElasticTarget, catalog: Catalog) -> None:
        headers = {"Content-Type": "application/x-ndjson"}
        if target.api_key:
            headers["Authorization"] = f"ApiKey {target.api_key.get_secret_value()}"
        elif target.password:
            pair = f"{target.username}:{target.password.get_secret_value()}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        super().__init__(target, headers)
        self._base, self._index = target.url.removesuffix("/_bulk"), target.index
        self._ecs = Ecs(catalog, target.index)
        self._offered_template = False

    def _bulk(self, lines: list[bytes]) -> bytes:
        parts = []
        for start in range(0, len(lines), 64):  # Few enough to stay in the processor's cache.
            some, rows = lines[start : start + 64], list[object]()
            for event, line in zip(from_json_lines(some), some):
                action = {"create": {"_index": self._index, "_id": xxh3_128_hexdigest(event["id"].encode())}}
                rows += (action, self._ecs.document(event, line[:-1].decode()))
            parts.append(to_json_lines(rows))
        return b"".join(parts)

    async def send(self, lines: list[bytes]) -> Failures:
        if not self._offered_template:
            await self._offer_template()
        reply = await self.post(f"{self._base}/_bulk?{_ANSWER}", self._bulk, lines)
        items = reply.json().get("items")
        if reply.status != 200 or not isinstance(items, list) or len(items) != len(lines):
            raise reply.failure()
        return {place: failure for place, item in enumerate(items) if (failure := _failure(item))}

    async def _offer_template(self) -> None:
        """It makes the index a data stream where no other template does. Documents do not depend on it."""
        template = to_json(orjson.loads(TEMPLATE.read_bytes()) | {"index_patterns": [self._index]})
        url = f"{self._base}/_index_template/forwarder-{self._index}?create=true"
        status = (await self.call("PUT", url, template, {"Content-Type": "application/json"})).status
        self._offered_template = status not in (401, 429, 502, 503, 504)


def _failure(item: Any) -> TryLater | Refused | None:
    result = item.get("create") if isinstance(item, dict) else None
    if not isinstance(result, dict):
        return TryLater("Its answer does not say what became of each event. Check `url`.")
    status = result.get("status")
    if result.get("failure_store") == "used":
        return Refused("Elastic could not index it, and put it in the data stream's failure store.")
    if status in (200, 201, 409):  # 409: it has this id already.
        return None
    error = result["error"] if isinstance(result.get("error"), dict) else {}
    kind = re.sub(r"[^a-z_].*", "", str(error.get("type", "")), flags=re.DOTALL)[:60] or "no reason"
    if status == 400 and kind not in _INDEX_FAULTS:
        field = re.search(r"field \[([\w.@-]{1,100})\]", str(error.get("reason")))  # The rest can quote the event.
        return Refused(f"Elastic answered {kind}{f' for the field {field[1]}' if field else ''}.")
    remedy = (
        "Check `index`, and the rights create_doc and auto_configure" if status in (400, 403, 404) else "It is busy"
    )
    return TryLater(f"Elastic answered {status if isinstance(status, int) else 'oddly'} ({kind}) for events. {remedy}.")
