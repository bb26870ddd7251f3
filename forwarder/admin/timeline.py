"""A page of a conversation. What is hidden goes first, then the rest is put in order, and only then is it cut."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from forwarder import evidence
from forwarder.admin.turns import Call, Turn, Turns, call_of
from forwarder.events.catalog import Catalog
from forwarder.fields import Event, as_number
from forwarder.store import Db
from forwarder.text import as_text
from forwarder.units import MINUTE, parse_time

PAGE = 100  # Events, give or take the records of a tool call.
NEAR = 30 * MINUTE
# How attributes' names end. Agents put their own prefixes before these.
_SEQUENCE, _TURN = ("event.sequence",), (".turn.id", "prompt.id", "prompt_id")
_OUTCOME = (".outcome", ".result", ".status", ".action", "decision", "decision.source", ".direction", ".role")
_WORTH_SHOWING = ("tool", "command", "masked")


class Record(NamedTuple):
    number: int  # In the log.
    event: Event

    @property
    def time(self) -> int:
        return parse_time(self.event["time"])

    @property
    def call(self) -> Call | None:
        return call_of(self.event)


Step = list[Record]  # The records of one tool call, or any other record by itself.


@dataclass
class Timeline:
    conversation: str
    turns: list[tuple[Turn, list[Step]]]
    hidden: int
    earlier: int | None  # Where the neighbouring pages are, as numbers in the log.
    later: int | None


def timeline(db: Db, catalog: Catalog, conversation: str, hits: Collection[str], at: int, side: str) -> Timeline:
    """The page `before`, `after` or `around` this number in the log. The events in `hits` are never hidden."""
    excerpt = evidence.around(db, conversation, at, lambda event: event["id"] in hits or is_shown(event, catalog))
    steps = _by_tool_call(_in_order([Record(*pair) for pair in sorted(excerpt.events.items())]))
    start, end = _page(steps, at, side)
    events = [record.event for step in steps for record in step]
    turns = Turns(events, lambda event: _attribute(event, _TURN), goes_on=bool(excerpt.later))
    shown = [(turn, list(its)) for turn, its in groupby(steps[start:end], lambda step: turns.of(step[0].event))]
    earlier = (steps[start][0].number if start < len(steps) else at) if start else excerpt.earlier
    later = (steps[end - 1][-1].number if end else at - 1) if end < len(steps) else excerpt.later
    return Timeline(conversation, shown, excerpt.left_out, earlier, later)


def is_shown(event: Event, catalog: Catalog) -> bool:
    """False for reasoning, for a row that only carries model calls, and for a prompt or reply with no more to it."""
    attributes = event.get("attributes", {})
    if "llm.row.empty" in attributes:
        kind, role = attributes.get("llm.row.kind"), attributes.get("llm.row.role")
        if kind == "thinking":
            return False
        if kind == "error_response" or role == "tool" or "tool_call" in event:
            return True
        # A reply from before calls were timed has no bar to stand for it.
        return not (attributes["llm.row.empty"] or role == "user" or _has_envelope(event))
    known = catalog.agents.get(event["agent"], catalog.other).events.get(event["event"])
    return not (known and known.body == "content") or any(key in event for key in _WORTH_SHOWING)


def outcomes(event: Event) -> list[str]:
    """The attributes that say in a word how it went."""
    values = [value for key, value in event.get("attributes", {}).items() if key.endswith(_OUTCOME)]
    return [value for value in values if isinstance(value, str) and 0 < len(value) < 30][:3]


def _has_envelope(row: Event) -> bool:
    return "llm_call" in as_text(row.get("body"))


def _attribute(event: Event, endings: tuple[str, ...]) -> Any:
    return next((value for key, value in event.get("attributes", {}).items() if key.endswith(endings)), None)


def _in_order(records: list[Record]) -> list[Record]:
    """By time, except that a turn's numbered records take their places in the order of their numbers."""
    ordered = sorted(records, key=lambda record: record.event["time"])
    numbered = defaultdict(list)
    for place, record in enumerate(ordered):
        if (sequence := as_number(_attribute(record.event, _SEQUENCE))) is not None:
            numbered[as_text(_attribute(record.event, _TURN))].append((sequence, place, record))
    for turn in numbered.values():
        for (_, place, _), (*_, record) in zip(turn, sorted(turn)):
            ordered[place] = record
    return ordered


def _by_tool_call(records: list[Record]) -> list[Step]:
    """A tool call is where its first record is. One with absurdly many records is split, so that it fits a page."""
    steps: list[Step] = []
    calls: dict[object, Step] = {}
    for record in records:
        key = record.event.get("tool_call") or record.number
        if key not in calls or len(calls[key]) >= PAGE // 4:
            steps.append([])
            calls[key] = steps[-1]
        calls[key].append(record)
    return steps


def _page(steps: list[Step], at: int, side: str) -> tuple[int, int]:
    """Where the page starts and ends among the steps."""
    places = {record.number: place for place, step in enumerate(steps) for record in step}
    middle = places.get(at, sum(step[0].number < at for step in steps)) + (side == "after" and at in places)
    before, after = steps[:middle][::-1], steps[middle:]
    if side == "around" and after:  # A Bot's conversation never ends, and what it did yesterday can wait for a click.
        moment = after[0][0].time
        before, after = (list(takewhile(lambda s: abs(s[0].time - moment) < NEAR, way)) for way in (before, after))
    room = {"before": PAGE, "around": PAGE // 4, "after": 0}[side]
    return middle - _fitting(before, room), middle + _fitting(after, PAGE - room)


def _fitting(steps: list[Step], room: int) -> int:
    """How many of the first steps it takes to fill that room."""
    for count, step in enumerate(steps):
        if room <= 0:
            return count
        room -= len(step)
    return len(steps)
