"""When background work runs: how often it looks for more, how it retries, and how it stops."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from tenacity import RetryCallState, Retrying, wait_random_exponential

T = TypeVar("T")

# Readers look in the store for work, which is all that it takes to hear from commands and from other replicas.
POLL_SECONDS = 0.15
DESTINATION_CEILING_SECONDS = 30
CHANNEL_CEILING_SECONDS = 300
GRACE_SECONDS = 2


def pause(failures: int, ceiling: float) -> float:
    """The one retry policy: seconds to wait after so many failures in a row. It is jittered, and never gives up."""
    state = RetryCallState(Retrying(), None, (), {})
    state.attempt_number = failures
    return wait_random_exponential(min=1, max=ceiling)(state)


async def finishing(work: Awaitable[T], unless: Callable[[], bool] = lambda: False) -> T:
    """If we are told to stop, `work` gets a moment to end, so that what it has sent is recorded and not sent again."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(Exception):
            await asyncio.wait_for(task, 0 if unless() else GRACE_SECONDS)
        raise
