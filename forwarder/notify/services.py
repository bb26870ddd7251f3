"""The way out to people: Apprise, or the terminal when no channel is configured."""

import copy
import logging
import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from forwarder.notify.message import Message, defused
from forwarder.text import clip

if TYPE_CHECKING:
    from apprise import NotifyBase

PRINTED = logging.getLogger("forwarder.alerts")
_COLOURS = {"critical": "failure", "high": "failure", "medium": "warning", "low": "info", "info": "info"}
_PAGERDUTY_SEVERITIES = {"critical": "critical", "high": "error", "medium": "warning", "low": "info", "info": "info"}
_REMEDIES = {
    200: "It refused the message all the same: check the token and the recipient in its URL",
    429: "It is limiting our rate; if that goes on, lower `burst`",
    **dict.fromkeys([301, 302, 303, 307, 308], "Redirects are not followed: give the final address"),
    **dict.fromkeys([400, 401, 403, 404, 410], "Check the address and the token in its URL"),
}


class Service(ABC):
    limit = 4000  # Characters that a message's title and body may come to.
    success = "The service took it."
    has_incidents = False  # Messages with one key join one incident, and only the first of them pages anyone.

    @abstractmethod
    async def send(self, message: Message) -> str | None:
        """Returns why it failed, if it did. The reason holds no part of the URL or of the message."""


class Terminal(Service):
    success = "It was printed in the log."

    async def send(self, message: Message) -> None:
        PRINTED.info("%s\n%s\n", message.title, message.body)


class Apprise(Service):
    def __init__(self, plugin: "NotifyBase") -> None:
        self._plugin: Any = plugin
        self._plugin.redirects = self._plugin.optional = False  # Either would report a lost message as sent.
        self._plugin.retry = 0
        self.limit = min(self.limit, self._plugin.body_maxlen)

    async def send(self, message: Message) -> str | None:
        import apprise

        title, body = self._prepare(message)
        colour = "success" if message.resolves else _COLOURS[message.severity]
        result = await apprise.Apprise(self._plugin).async_notify(body, title, colour, body_format="text")
        return None if result else self._reason(" ".join(entry.message for entry in result.logs()))

    def _prepare(self, message: Message) -> tuple[str, str]:
        """Returns the title and the body to give to Apprise."""
        return message.title, defused(message.body)

    def _reason(self, logged: str) -> str:
        """Apprise says why only in log lines, and those can quote the URL."""
        if found := re.search(r"error=(\d{3})\b", logged):
            return f"The service answered {found[1]}. {_REMEDIES.get(int(found[1]), 'Check its status')}."
        if "connection" in logged.lower():
            return "The service could not be reached. Check the host in its URL, the network and the certificate."
        return "The service did not take the message. Check its URL."


class Email(Apprise):
    def _prepare(self, message: Message) -> tuple[str, str]:
        return message.title, message.body  # Nothing in it is live, so commands can be copied from it as they were.

    def _reason(self, logged: str) -> str:
        if "no Email recipients" in logged:
            return "Its URL names no valid recipient. Add one, as in ?to=soc@example.com."
        if "Connection error" in logged:
            return "The mail server could not be reached, or refused to let us in. Check host, port, TLS and sign-in."
        return "The mail server refused the message. Check the sender's and the recipient's address."


class PagerDuty(Apprise):
    has_incidents = True

    def __init__(self, plugin: "NotifyBase") -> None:
        super().__init__(plugin)
        self.limit = Service.limit  # Apprise's limit is that of the summary. The whole text goes in the details.
        self._severity, self._click = self._plugin.severity, self._plugin.click  # What the URL says comes first.
        if self._plugin.source == "Apprise":
            self._plugin.source = "Forwarder"

    def _prepare(self, message: Message) -> tuple[str, str]:
        plugin = self._plugin
        plugin.dedup, plugin.action = message.key, "resolve" if message.resolves else "trigger"
        plugin.severity = self._severity or _PAGERDUTY_SEVERITIES[message.severity]
        plugin.click = self._click or message.link
        plugin.details["message"] = defused(message.body)
        first_line = plugin.details["message"].partition("\n")[0]
        return "", clip(f"{message.title}: {first_line}", plugin.body_maxlen)


def parse_url(url: str) -> "NotifyBase | None":
    import apprise  # Slow to import, and large.

    # Below WARNING it logs URLs and messages; above, it no longer tells us why a message failed.
    logging.getLogger("apprise").setLevel(logging.WARNING)
    logging.getLogger("apprise").propagate = False
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)  # Its warnings quote the URL.
    asset = apprise.AppriseAsset(app_id="Forwarder", app_desc="Forwarder", image_url_mask="", image_url_logo="")
    return apprise.Apprise.instantiate(url.strip(), asset=asset)


def by_recipient(url: str) -> dict[str, Service]:
    """A service for each address or Slack channel in the URL, or just one under "".

    Apprise reports one outcome for all recipients. If they were tried together, one that is gone would make the
    others get the message again at every retry.
    """
    plugin: Any = parse_url(url)
    match type(plugin).__name__:
        case "NotifyEmail":
            addresses = [*plugin.targets, *((False, address) for address in sorted(plugin.cc | plugin.bcc))]
            each = {one[1]: _narrowed(plugin, targets=[one], cc=set(), bcc=set()) for one in addresses}
            return {address: Email(clone) for address, clone in (each or {"": plugin}).items()}
        case "NotifySlack":
            return {name or "": Apprise(_narrowed(plugin, channels=[name])) for name in plugin.channels}
        case "NotifyPagerDuty":
            return {"": PagerDuty(plugin)}
    return {"": Apprise(plugin)}


def _narrowed(plugin: "NotifyBase", **changes: object) -> "NotifyBase":
    clone = copy.copy(plugin)
    vars(clone).update(changes)
    return clone
