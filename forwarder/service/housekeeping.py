"""Deleting what has expired, and minding what was left behind by a change of configuration."""

import asyncio
from collections.abc import Collection

from forwarder.config import Config
from forwarder.detect import alerts, groups, marks
from forwarder.detect.engine import STEP
from forwarder.notify import outbox, silences
from forwarder.notify.channels import Channel, forget_others
from forwarder.store import Db, Store, counters, log, readers
from forwarder.store.readers import DESTINATION, DETECTOR
from forwarder.troubles import Troubles
from forwarder.units import DAY, SECOND, Clock, plural

HOUSEKEEPING = "housekeeping"


async def keep_house(config: Config, channels: list[Channel], store: Store, troubles: Troubles, clock: Clock) -> None:
    while True:
        await store.write(outbox.adopt, channels, clock())
        await asyncio.to_thread(forget_others, store, channels)
        await asyncio.to_thread(mind_removed, store, config.forward, troubles)
        while await store.write(expire, config.retention, [channel.name for channel in channels], clock()):
            await asyncio.sleep(0.01)
        await asyncio.sleep(min(max(config.retention / SECOND / 2, 1), 20))


def expire(db: Db, retention: int, channels: Collection[str], now: int) -> bool:
    """A bounded piece of work. True if there may be more."""
    readers.wait_for(db, DETECTOR)  # It locks the same rows, in another order.
    more = marks.expire(db, now, STEP)
    groups.expire(db, now)
    silences.expire(db, now)
    counters.expire(db, now)
    outbox.abandon(db, channels, now - max(retention, DAY))
    alerts.expire(db, now - max(retention, DAY))
    with log.locked(db):
        return log.prune(db, received_before=now - retention) or more


def mind_removed(store: Store, configured: Collection[str], troubles: Troubles) -> None:
    """Forget a removed destination that had everything. Any other keeps its backlog until a command says otherwise."""
    with store.reading() as db:
        removed = {name: reader for name, reader in readers.listed(db, DESTINATION).items() if name not in configured}
        newest = log.newest(db)
    for name, reader in removed.items():
        if not store.try_lock(reader.name):  # Another replica has it configured.
            continue
        try:
            if backlog := newest - (reader.position or 0):
                remedy = f"Run `forwarder backlog drop {name}`, or `forwarder backlog move {name} NEW_NAME`"
                reason = f"{name} is no longer configured, and keeps {plural(backlog, 'event')} in the store. {remedy}."
                troubles.report("destination_removed", reason, destination=name)
            else:
                with store.transaction() as db:
                    readers.remove(db, reader.name)
        finally:
            store.unlock(reader.name)
