"""The stored events behind an alert, and the conversation around them. Content is always hidden."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import orjson

from forwarder.alert import Alert
from forwarder.events.content import without_content
from forwarder.fields import Event, to_json
from forwarder.store import Db, log
from forwarder.units import KIB, MIB

# What one look at a conversation may cost, on each side of where it starts.
MAX_EVENTS = 250
MAX_BLOCKS = 10_000  # Passed over in the database.
MAX_WORK = 20 * MIB  # In bytes unpacked. Opening a block, and each byte that is parsed, count for more.
_BLOCK_WORK, _PARSING_WORK = 64 * KIB, 4


@dataclass
class Excerpt:
    """A stretch of one conversation."""

    events: dict[int, Event] = field(default_factory=dict)  # By their numbers in the log.
    left_out: int = 0
    earlier: int | None = None  # If there may be more, it comes before this number.
    later: int | None = None


def events_of(db: Db, alert: Alert) -> list[Event]:
    """Its first events in order of time, less any that are no longer retained."""
    events, first, lines = [], 0, list[bytes]()
    for number in sorted(alert.events.values()):
        with suppress(log.Damaged):
            if number >= first + len(lines) and (block := log.containing(db, number)):
                first, lines = block.first, block.lines()
            if number < first + len(lines):
                events.append(without_content(orjson.loads(lines[number - first]), keep_command=True))
    return sorted(events, key=lambda event: event["time"])


def around(db: Db, conversation: str, number: int, wanted: Callable[[Event], bool]) -> Excerpt:
    """The conversation on both sides of this place in the log. Events that are not wanted take up no room."""
    excerpt = Excerpt()

    def read(numbers: range) -> int | None:
        """Returns the last number that it looked at, if it had to stop short."""
        work, room = 0, MAX_EVENTS
        for at, event, cost in _scan(db, conversation, numbers):
            if event and wanted(event):
                excerpt.events[at] = without_content(event, keep_command=True)
                room -= 1
            elif event:
                excerpt.left_out += 1
            if (work := work + cost) > MAX_WORK or not room:
                return at
        return None

    lowest, highest = (log.beyond(db, number, MAX_BLOCKS, backwards=way) for way in (True, False))
    excerpt.earlier = read(range(number - 1, (lowest or 1) - 1, -1)) or lowest
    excerpt.later = read(range(number, (highest or log.newest(db)) + 1)) or highest
    return excerpt


def _scan(db: Db, conversation: str, numbers: range) -> Iterator[tuple[int, Event | None, int]]:
    """How far it has come, the conversation's event there if there is one, and the work that this step took."""
    mark = b'"conversation":' + to_json(conversation)
    for block in log.of_conversation(db, conversation, numbers):
        lines = []
        with suppress(log.Damaged):
            lines = block.lines()
        marked = [(at, line) for at, line in enumerate(lines, block.first) if mark in line and at in numbers]
        for at, line in marked[:: numbers.step]:
            event = orjson.loads(line)
            yield at, event if event.get("conversation") == conversation else None, _PARSING_WORK * len(line)
        edge = max(block.first, numbers[-1]) if numbers.step < 0 else min(block.last, numbers[-1])
        yield edge, None, _BLOCK_WORK + sum(map(len, lines))
