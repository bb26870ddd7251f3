"""The admin port: the console, and /metrics."""

from collections.abc import Callable

from starlette.routing import Router
from starlette.types import ASGIApp

from forwarder.settings import Settings
from forwarder.store import Store
from forwarder.units import Clock


def app(store: Store, settings: Callable[[], Settings], fault: Callable[[], str | None], clock: Clock) -> ASGIApp:
    """`settings` gives the current ones, and `fault` why events cannot be kept just now, if they cannot."""
    return Router([])
