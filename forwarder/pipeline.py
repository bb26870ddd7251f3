"""The way from a request's body to what is stored: decode, name, redact, match. No I/O, and no state."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from xxhash import xxh3_128_hexdigest

from forwarder.batch import Batch
from forwarder.conditions import Shape
from forwarder.events.catalog import Catalog
from forwarder.events.name import Namer, Receipt
from forwarder.fields import Event
from forwarder.otlp.decode import decode
from forwarder.otlp.from_protobuf import join
from forwarder.otlp.record import MAX_BYTES, Signal, TooLarge, Undecodable
from forwarder.rules.match import Matcher
from forwarder.rules.model import Rule
from forwarder.units import format_size

MAX_STORED_BYTES = 4 * MAX_BYTES  # Every event repeats its resource, so a small request could make a huge batch.

Chunk = tuple[list[Event], list[Shape]]


class Pipeline:
    def __init__(
        self, catalog: Catalog, rules: Iterable[Rule], on_error: Callable[[Rule, Exception], None], *, live: bool = True
    ) -> None:
        self._namer = Namer(catalog)
        self.matcher = Matcher(rules, on_error, live=live)

    def events(
        self, body: bytes, signal: Signal, is_json: bool, received: int, sender: str | None = None
    ) -> Iterator[Chunk]:
        """A request's events and their shapes, a chunk at a time."""
        receipt = Receipt(received, sender, xxh3_128_hexdigest(body) if signal == "metrics" else None)
        for records in decode(body, signal, is_json):
            yield self._namer.events(records, receipt)

    def batches(self, body: bytes, signal: Signal, is_json: bool, received: int, sender: str | None) -> list[Batch]:
        """Raises Undecodable or TooLarge."""
        return self._batches(self.events(body, signal, is_json, received, sender), received)

    def joined(self, bodies: list[bytes], received: int, sender: str | None) -> list[Batch] | None:
        """Several requests of protobuf logs as one. None if that might not give what each gives alone."""
        receipt = Receipt(received, sender)
        with suppress(Undecodable, TooLarge):
            chunks = [self._namer.events(records, receipt) for records in decode(join(bodies), "logs", False)]
            # Identical records all count within a request, but not across two.
            return self._batches(chunks, received) if receipt.seen.total() == len(receipt.seen) else None
        return None

    def _batches(self, chunks: Iterable[Chunk], received: int) -> list[Batch]:
        batches, size = [], 0
        for events, shapes in chunks:
            batches.append(Batch.of(events, self.matcher.match(events, shapes, received)))
            size += len(batches[-1].lines)
            if size > MAX_STORED_BYTES:
                raise TooLarge(f"the events come to more than {format_size(MAX_STORED_BYTES)}: send smaller batches")
        return batches

    def batch_of(self, events: list[Event]) -> Batch:
        """For events that are already whole: Forwarder's own, and saved ones."""
        return Batch.of(events, self.matcher.match(events, list(map(shape_of, events))))


def shape_of(event: Event) -> Shape:
    keys = (*event, *event.get("attributes", ()), *event.get("resource", ()))
    return Shape(event["event"], event["agent"], frozenset(keys))
