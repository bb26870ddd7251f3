"""The channels that the configuration comes to."""

from typing import NamedTuple

from pydantic import SecretStr

from forwarder.config import Config, Route
from forwarder.notify.services import Service, Terminal, by_recipient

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
