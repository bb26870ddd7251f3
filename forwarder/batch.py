"""Events that are ready for the store."""

from dataclasses import dataclass, field, replace
from io import BytesIO

from xxhash import xxh3_128_digest

from forwarder.fields import Event, to_json_lines
from forwarder.rules.match import Match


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
        conversations = {event.get("conversation") for event in events}
        return cls(to_json_lines(events), id_hashes(events), conversations, matches or [])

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
