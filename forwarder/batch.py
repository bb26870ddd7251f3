"""Events that are ready for the store."""

from dataclasses import dataclass, field, replace
from io import BytesIO
from operator import itemgetter

import orjson
from xxhash import xxh3_128_digest

from forwarder.fields import Event, to_json
from forwarder.rules.match import Match

_NEWLINE = orjson.Fragment(b"\n")
_without_commas = itemgetter(slice(1, -2))


def id_hashes(events: list[Event]) -> list[bytes]:
    return [xxh3_128_digest(event["id"].encode()) for event in events]


@dataclass(slots=True)
class Batch:
    lines: bytes  # A line of JSON for each event.
    ids: list[bytes]  # A hash of each event's id.
    conversations: set[str | None]
    matches: list[Match] = field(default_factory=list)  # Each numbered by its event's place here.

    @classmethod
    def of(cls, events: list[Event], matches: list[Match] | None = None) -> "Batch":
        # One call for all events is several times faster than one for each. It writes `[event,\n,event,\n]`.
        spaced: list[object] = [_NEWLINE] * (2 * len(events))
        spaced[::2] = events
        lines = b"\n".join(map(_without_commas, BytesIO(to_json(spaced))))
        return cls(lines, id_hashes(events), {event.get("conversation") for event in events}, matches or [])

    def only(self, places: list[int]) -> "Batch":
        """The batch with just the events at these places."""
        lines = BytesIO(self.lines).readlines()
        new_place = {old: new for new, old in enumerate(places)}
        return Batch(
            b"".join(lines[place] for place in places),
            [self.ids[place] for place in places],
            self.conversations,
            [replace(match, number=new_place[match.number]) for match in self.matches if match.number in new_place],
        )
