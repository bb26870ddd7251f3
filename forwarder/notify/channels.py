"""The channels that the configuration comes to."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import SecretStr

from forwarder.config import Config, Route
from forwarder.notify.services import Service, Terminal, by_recipient
from forwarder.store import Store, readers

TERMINAL = "terminal"


class Channel(NamedTuple):
    name: str  # The route's name, and after a slash the recipient, if its URL names any.
    route: Route
    service: Service


def channels_of(config: Config) -> list[Channel]:
    if not config.notify:
        return [Channel(TERMINAL, Route.model_construct(url=SecretStr(""), min_severity="info", burst=600), Terminal())]
    return [
        Channel(f"{name}/{recipient}" if recipient else name, route, service)
        for name, route in config.notify.items()
        for recipient, service in by_recipient(route.url.get_secret_value()).items()
    ]


def forget_others(store: Store, channels: Sequence[Channel]) -> None:
    """Or a recipient that was removed because it failed would be shown as failing for ever."""
    with store.reading() as db:
        others = readers.listed(db, readers.CHANNEL).keys() - {channel.name for channel in channels}
    for name in (readers.CHANNEL + other for other in others):
        if store.try_lock(name):  # If not, another replica has it configured.
            try:
                with store.transaction() as db:
                    readers.remove(db, name)
            finally:
                store.unlock(name)
