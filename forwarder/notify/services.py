"""The way out to people: Apprise, or the terminal when no channel is configured."""

import copy
import logging
import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from forwarder.notify.message import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

PRINTED = logging.getLogger("forwarder.alerts")
_TYPES = {"critical": "failure", "high": "failure", "medium": "warning", "low": "info", "info": "info"}
_PAGERDUTY_SEVERITIES = {"critical": "critical", "high": "error", "medium": "warning", "low": "info", "info": "info"}
_REMEDIES = {
    429: "It is limiting our rate; messages wait and are summed up",
    **dict.fromkeys([301, 302, 303, 307, 308], "Redirects are not followed: give the final address"),
    **dict.fromkeys([400, 401, 403, 404, 410], "Check the address and the token in its URL"),
}


class Service(ABC):
    limit = 4000  # Characters that a message's title and body may come to.

    @abstractmethod
    async def send(self, message: Message) -> str | None:
        """Returns why it failed, if it did. The reason holds no part of the URL or of the message."""


class Terminal(Service):
    async def send(self, message: Message) -> None:
        PRINTED.info("%s\n%s\n", message.title, message.body)


class Apprise(Service):
    def __init__(self, plugin: "NotifyBase") -> None:
        self._plugin: Any = plugin
        self._plugin.redirects = self._plugin.optional = False  # Either would report a lost message as sent.
        self._plugin.retry = 0
        self.limit = min(self.limit, self._plugin.body_maxlen)
        self._has_own_severity = bool(getattr(plugin, "severity", None))

    async def send(self, message: Message) -> str | None:
        import apprise

        if _kind(self._plugin) == "NotifyPagerDuty":  # Without a key, each retry and follow-up would be an incident.
            self._plugin.dedup, self._plugin.action = message.key, "resolve" if message.resolves else "trigger"
            if not self._has_own_severity:
                self._plugin.severity = _PAGERDUTY_SEVERITIES[message.severity]
        kind = "success" if message.resolves else _TYPES[message.severity]
        result = await apprise.Apprise(self._plugin).async_notify(message.body, message.title, kind, body_format="text")
        return None if result else _reason(" ".join(entry.message for entry in result.logs()))


def _reason(logged: str) -> str:
    """Apprise says why only in log lines, and those can quote the URL."""
    if found := re.search(r"error=(\d{3})\b", logged):
        return f"The service answered {found[1]}. {_REMEDIES.get(int(found[1]), 'Check its status')}."
    if "email" in logged.lower():
        return "The mail server could not be reached, or refused. Check host, port, TLS, sign-in and the addresses."
    if "connection" in logged.lower():
        return "The service could not be reached. Check the host in its URL, the network and the certificate."
    return "The service did not take the message. Check its URL."


def parse_url(url: str) -> "NotifyBase | None":
    import apprise  # Slow to import, and large.

    # Below WARNING it logs URLs and messages; above, it no longer tells us why a message failed.
    logging.getLogger("apprise").setLevel(logging.WARNING)
    logging.getLogger("apprise").propagate = False
    asset = apprise.AppriseAsset(app_id="Forwarder", app_desc="Forwarder", image_url_mask="", image_url_logo="")
    return apprise.Apprise.instantiate(url.strip(), asset=asset)


def by_recipient(url: str) -> dict[str, Service]:
    """A service for each address or Slack channel in the URL, or just one under "".

    Apprise reports one outcome for all recipients. If they were tried together, one that is gone would make the
    others get the message again at every retry.
    """
    plugin: Any = parse_url(url)
    if _kind(plugin) == "NotifyEmail":
        addresses = [*plugin.targets, *((False, address) for address in sorted(plugin.cc | plugin.bcc))]
        return {one[1]: _narrowed(plugin, targets=[one], cc=set(), bcc=set()) for one in addresses}
    if _kind(plugin) == "NotifySlack":
        return {name or "": _narrowed(plugin, channels=[name]) for name in plugin.channels}
    return {"": Apprise(plugin)}


def _narrowed(plugin: "NotifyBase", **changes: object) -> Service:
    clone = copy.copy(plugin)
    vars(clone).update(changes)
    return Apprise(clone)


def _kind(plugin: object) -> str:
    return type(plugin).__name__
