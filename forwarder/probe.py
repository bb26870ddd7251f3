"""`check --live`: a real test message to each channel, and a real test event to each destination."""

import asyncio
from typing import NamedTuple

from forwarder.events.own import own_event
from forwarder.fields import to_json
from forwarder.forward import destination_for
from forwarder.forward.destination import Destination, Refused, TryLater
from forwarder.notify.channels import Channel, channels_of
from forwarder.notify.message import Message
from forwarder.settings import Settings
from forwarder.units import system_clock

PATIENCE_SECONDS = 30
_TEXT = "This is a test from `forwarder check --live`. Nothing is wrong."


class Result(NamedTuple):
    kind: str
    name: str
    fault: str | None  # With its remedy.


async def probe_all(settings: Settings) -> list[Result]:
    config = settings.config
    channels = map(_probe_channel, channels_of(config) if config.notify else [])
    destinations = (
        _probe_destination(name, destination_for(target, settings.catalog)) for name, target in config.forward.items()
    )
    return await asyncio.gather(*channels, *destinations)


async def _probe_channel(channel: Channel) -> Result:
    test = Message("Forwarder test", _TEXT, "info", "forwarder-test")
    fault = await channel.service.send(test)
    if channel.service.has_incidents and not fault:
        fault = await channel.service.send(test._replace(resolves=True))
    return Result("channel", channel.name, fault)


async def _probe_destination(name: str, destination: Destination) -> Result:
    line = to_json(own_event("test", {"reason": _TEXT}, system_clock())) + b"\n"
    try:
        async with destination, asyncio.timeout(PATIENCE_SECONDS):
            fault: object = (await destination.send([line])).get(0)
    except (TryLater, Refused) as failure:
        fault = failure
    except TimeoutError:
        fault = f"It did not confirm the event within {PATIENCE_SECONDS} s. Check the network and its load."
    return Result("destination", name, str(fault) if fault else None)
