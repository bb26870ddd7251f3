"""Small requests that arrive together are decoded as one, since a request costs as much to decode as five events."""

import asyncio
from dataclasses import dataclass, field

from forwarder.intake import Intake
from forwarder.pipeline import Pipeline
from forwarder.units import KIB, Clock

SMALL = 32 * KIB
_ENOUGH = 128 * KIB  # Joining more would save nothing.


@dataclass
class _Pile:
    bodies: list[bytes] = field(default_factory=list)
    size: int = 0
    is_open: bool = True
    kept: asyncio.Future[None] | None = None


class Joiner:
    def __init__(self, pipeline: Pipeline, intake: Intake, clock: Clock) -> None:
        self._pipeline, self._intake, self._clock = pipeline, intake, clock
        self._piles: dict[str | None, _Pile] = {}  # By sender.

    async def keep(self, body: bytes, sender: str | None) -> bool:
        """Keep a request of protobuf logs along with others. False if it has to be decoded alone."""
        pile = self._piles.get(sender)
        if not pile or not pile.is_open or pile.size > _ENOUGH:
            pile = self._piles[sender] = _Pile()
        pile.bodies.append(body)
        pile.size += len(body)
        await asyncio.sleep(0)  # The requests that are ready get their turn. None is waited for.
        await self._intake.room()  # Anew, since theirs may have filled the queue meanwhile.
        if pile.is_open:
            pile.is_open = False
            if len(pile.bodies) > 1 and (batches := self._pipeline.joined(pile.bodies, self._clock(), sender)):
                pile.kept = self._intake.keep(batches, len(pile.bodies))
        if pile.kept:
            await pile.kept
        return pile.kept is not None
