"""The admin credential, and the passes that are signed with it. Nothing is stored, so any replica can check them."""

import hmac
from dataclasses import dataclass, field
from typing import Literal, Self

from forwarder.config import Address, Config
from forwarder.store import Store
from forwarder.units import MINUTE, SECOND
from forwarder.yamlfile import UsageError

Purpose = Literal["link", "session"]
LINK_LASTS = 15 * MINUTE
_ANYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


@dataclass(frozen=True)
class Credential:
    token: str = field(repr=False)

    @classmethod
    def of(cls, config: Config, store: Store) -> Self:
        token = config.admin_token.get_secret_value() if config.admin_token else store.secret("admin-token")
        if any(same(token, sender.secret.get_secret_value()) for sender in config.tokens):
            raise UsageError("The admin token is among `tokens`, so senders could silence alerts. Give them another.")
        return cls(token)

    def sign(self, text: str) -> str:
        return hmac.digest(self.token.encode(), text.encode(errors="replace"), "sha256")[:20].hex()

    def issue(self, purpose: Purpose, until: int) -> str:
        """A pass that runs out. It may end up in a browser's history or a proxy's log, where the token must not."""
        return f"{until // SECOND}.{self.sign(f'{purpose} {until // SECOND}')}"

    def honours(self, purpose: Purpose, given: str, now: int) -> bool:
        seconds, _, signature = given.partition(".")
        return same(signature, self.sign(f"{purpose} {seconds}")) and now < int(seconds) * SECOND

    def link(self, console_url: str, until: int) -> str:
        return f"{console_url}/sign-in?pass={self.issue('link', until)}"


def reachable(address: Address) -> Address:
    """Where this machine reaches a server that listens there."""
    return address._replace(host=_ANYWHERE.get(address.host, address.host))
