"""Model calls, and the turns that they belong to: where the time went between a prompt and its answer."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from forwarder.events.model_calls import CALL
from forwarder.fields import Event, as_number
from forwarder.text import as_text
from forwarder.units import parse_time

PARTS = {"wait": "llm.ms.net_ttft", "reasoning": "llm.ms.thinking", "output": "llm.ms.output"}


class Call(NamedTuple):
    parts: dict[str, float]  # Milliseconds. Empty if the envelope is malformed: no timing is made up.
    total: float
    failed: bool
    discarded: bool
    start: int
    end: int
    prompt: int | None  # When its turn began, if it is in the first round.


def call_of(event: Event) -> Call | None:
    if event["event"] != CALL:
        return None
    attributes, start = event["attributes"], parse_time(event["time"])
    parts = {part: max(as_number(attributes.get(key)) or 0, 0) for part, key in PARTS.items()}
    if "llm.malformed" in attributes or not 0 < sum(parts.values()) < 1e12:
        parts = {}
    total, place = sum(parts.values()), [as_number(attributes.get(key, 1)) for key in ("llm.round", "llm.attempt")]
    is_first = place == [1, 1] and attributes.get("llm.kind") != "aux"
    prompt = min(_time(attributes.get("llm.prompt_received_at")), start) or (start if is_first else None)
    flags = ("api_error" in event, attributes.get("llm.discarded") is True)
    return Call(parts, total, *flags, start, start + int(total * 1000), prompt if parts else None)


@dataclass(eq=False)
class Turn:
    start: int
    has_prompt: bool = False  # Whether `start` is when a model call says that the prompt came.
    is_cut: bool = False  # Whether it may go on beyond the events that were read.
    calls: list[Call] = field(default_factory=list)  # Failed, discarded and aux ones too: someone waited for each.

    @property
    def longest(self) -> float:
        return max((call.total for call in self.calls), default=0)

    @property
    def parts(self) -> dict[str, float]:
        """Milliseconds of its wall time. `other` is set-up and tools."""
        spent = {part: sum(call.parts[part] for call in self.calls) for part in PARTS}
        return spent | {"other": max(self.wall - sum(spent.values()), 0)}

    @property
    def wall(self) -> float:
        """From the prompt to the end of the last call, in milliseconds, by the clock of the agent that made them."""
        start = self.start if self.has_prompt else self.calls[0].start
        return (max(call.end for call in self.calls) - start) / 1000


class Turns:
    """A turn begins with a prompt that a model call reports, or with a new turn id while no such turn is going on."""

    def __init__(self, events: list[Event], turn_id: Callable[[Event], object], *, goes_on: bool) -> None:
        calls = sorted((call for event in events if (call := call_of(event)) and call.parts), key=lambda c: c.start)
        prompts = sorted({call.prompt for call in calls if call.prompt})
        ends = {bisect_right(prompts, call.start): call.end for call in calls}
        # Going backwards leaves the earliest time for each id. Whatever comes before them all is a turn too.
        newest_first = sorted(events, key=lambda event: event["time"], reverse=True)
        firsts = {as_text(name): event["time"] for event in newest_first if (name := turn_id(event)) is not None}
        others = {parse_time(time) for time in [*firsts.values(), *(event["time"] for event in newest_first[-1:])]}
        others = {time for time in others if not (place := bisect_right(prompts, time)) or time > ends.get(place, 0)}

        self._starts = sorted({*prompts, *others})
        self._turns = [Turn(start, start not in others) for start in self._starts]
        for call in calls:
            self._at(call.start).calls.append(call)
        for turn in self._turns[-1:]:
            turn.is_cut = goes_on

    def of(self, event: Event) -> Turn:
        return self._at(parse_time(event["time"]))

    def _at(self, time: int) -> Turn:
        return self._turns[bisect_right(self._starts, time) - 1]


def _time(value: object) -> int:
    with suppress(ValueError, OverflowError):
        return max(parse_time(as_text(value)), 0)
    return 0
