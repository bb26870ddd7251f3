"""Background tasks: each is restarted when it fails, and a reader runs on one replica at a time."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from forwarder.pacing import DESTINATION_CEILING_SECONDS, pause
from forwarder.store import Store, StoreError, readers
from forwarder.store.readers import Deposed, Lease
from forwarder.troubles import Troubles

log = logging.getLogger(__name__)

LOCK_SECONDS = 1  # How often a lock is tried for, or confirmed.


class Job(NamedTuple):
    work: Callable[[], Awaitable[None]]  # It runs until it is cancelled.
    settings: object = None  # The job starts afresh when these change.


class Crew:
    def __init__(self, troubles: Troubles) -> None:
        self._troubles = troubles
        self._running: dict[str, tuple[object, asyncio.Task[None]]] = {}

    async def assign(self, jobs: Mapping[str, Job]) -> None:
        """Stop what is no longer among these jobs, or has changed, and start what is not running."""
        stale = [name for name, (was, _) in self._running.items() if name not in jobs or jobs[name].settings != was]
        stopping = [self._running.pop(name)[1] for name in stale]
        for task in stopping:
            task.cancel()
        await asyncio.gather(*stopping, return_exceptions=True)
        for name, job in jobs.items():
            if name not in self._running:
                self._running[name] = (job.settings, asyncio.create_task(self._keep_running(name, job), name=name))

    async def _keep_running(self, name: str, job: Job) -> None:
        failures = 0
        while True:
            started = time.monotonic()
            try:
                await job.work()
            except Deposed:
                log.info("%s was taken over by another replica or by a command", name)
            except StoreError as error:
                self._troubles.report("store_unavailable", f"The store cannot be used ({error}).")
            except Exception as error:
                failures = failures + 1 if time.monotonic() - started < 60 else 1
                log.exception("The task %s failed", name)
                reason = f"The task {name} failed with {type(error).__name__}, and was restarted. The log has more."
                self._troubles.report("task_failed", reason, task=name)
            await asyncio.sleep(pause(failures, DESTINATION_CEILING_SECONDS))


async def lead(store: Store, name: str, work: Callable[[Lease], Awaitable[None]]) -> None:
    """Wait for this reader's lock, and work for as long as it is ours."""
    while not await asyncio.to_thread(store.try_lock, name):
        await asyncio.sleep(LOCK_SECONDS)
    try:
        task = asyncio.ensure_future(work(await store.write(readers.take, name)))
        try:
            while not (await asyncio.wait([task], timeout=LOCK_SECONDS if store.shared else None))[0]:
                if not await asyncio.to_thread(store.try_lock, name):
                    raise Deposed(name)
            task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
    finally:
        await asyncio.to_thread(store.unlock, name)
