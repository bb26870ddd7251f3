"""The `serve` command."""

import ctypes
import gc
import os
import resource
import signal
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from forwarder.cli.options import ConfigOption, RulesOption
from forwarder.settings import Settings, load_settings, read_config, require_tokens
from forwarder.units import MIB, Clock, system_clock
from forwarder.yamlfile import UsageError

if TYPE_CHECKING:
    from forwarder.service import Service

STOP_SECONDS = 9  # Container runtimes kill after ten.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def serve(
    config: ConfigOption = None,
    listen: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where to receive OTLP.")] = None,
    admin: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Where to serve the console.")] = None,
    notify: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="An Apprise URL, in place of the configured channels.")
    ] = None,
    rules: RulesOption = None,
) -> None:
    """Receive events, raise alerts and forward, until stopped."""
    flags = flags_of(listen, admin, notify)

    def load() -> Settings:
        source = read_config(config, flags=flags)
        require_tokens(source)
        return load_settings(source, rules or ())

    run(load)


def flags_of(listen: str | None, admin: str | None, notify: list[str] | None) -> dict[str, Any]:
    channels = {f"notify-{number}": {"url": url} for number, url in enumerate(notify or (), 1)}
    return {key: value for key, value in [("listen", listen), ("admin", admin), ("notify", channels)] if value}


def run(
    load: Callable[[], Settings],
    clock: Clock = system_clock,
    alongside: Callable[["Service"], Awaitable[None]] | None = None,
) -> None:
    """Make this process the service, until SIGTERM or Ctrl-C. `alongside` is run once it is up."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Until there is something to reload.
    settings = load()
    _tune_process()

    import asyncio

    import uvloop

    from forwarder.service import Service
    from forwarder.store import StoreError, open_store

    async def main() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(32))  # Readers that are stuck must leave threads for the others.
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, _stop_soon, stop.set)
        service = Service(settings, load, store, clock)
        loop.add_signal_handler(signal.SIGHUP, service.reloader.asked.set)
        async with service, asyncio.TaskGroup() as tasks:
            gc.freeze()
            companion = tasks.create_task(asyncio.wait_for(alongside(service), None)) if alongside else None
            await service.until(stop)
            if companion:
                companion.cancel()

    with open_store(settings.config.store, serving=True) as store:
        try:
            uvloop.run(main())
        except StoreError as error:
            raise UsageError(f"The store at {store.name} cannot be used: {error}.") from None


def _stop_soon(stop: Callable[[], None]) -> None:
    """A thread may be stuck on a dead server. Leaving without it is as safe as any crash."""
    stop()
    timer = threading.Timer(STOP_SECONDS, os._exit, [0])
    timer.daemon = True
    timer.start()


def _tune_process() -> None:
    sys.setswitchinterval(0.001)  # The store's thread waits this long for its turn after each call.
    with suppress(AttributeError):  # glibc would keep a heap for each thread, and fault pages in for each request.
        for option, value in [(_M_ARENA_MAX, 1), (_M_MMAP_THRESHOLD, 4 * MIB), (_M_TRIM_THRESHOLD, 64 * MIB)]:
            ctypes.CDLL(None).mallopt(option, value)
    with suppress(ValueError, OSError):  # Each agent keeps a connection open.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
