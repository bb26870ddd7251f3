"""Who may see and do what. The agent that is being watched may share our loopback, so that is trusted with little."""

import ipaddress
from contextlib import suppress
from enum import Enum, auto
from urllib.parse import urlsplit

from forwarder.admin.credential import Credential, same
from forwarder.admin.visit import Problem, Visit
from forwarder.config import Address, Config
from forwarder.receiver import RELAYED
from forwarder.store import Store
from forwarder.yamlfile import UsageError


class Need(Enum):
    NOTHING = auto()
    SCRAPER = auto()  # The credential, unless the request comes straight over loopback.
    LOCAL = auto()  # The same, but a public `admin_url` also counts: the proxy behind it may leave no trace.
    ADMIN = auto()  # The credential, and a form that we handed out.


class Gate:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._credential = Credential.of(config, store)

    def admit(self, visit: Visit, need: Need) -> None:
        """Tell the visit who is there, or raise a Problem."""
        config, headers = visit.settings.config, visit.request.headers
        visit.credential = credential = self._current(config)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        has_token = same(token.strip(), credential.token) and scheme.lower() == "bearer"
        host, public_host = _host(f"//{headers.get('host', '')}"), _host(config.admin_url or "//localhost")
        # A site that has pointed its own name at this address can read our answers, but does not know the token.
        if not (has_token or _is_address(host) or host in ("localhost", config.admin.host.lower(), public_host)):
            raise Problem(421, "The console does not answer to this name. Set `admin_url` to the address that you use.")

        session = visit.request.cookies.get(visit.cookie_name, "")
        visit.is_admin = has_token or credential.honours("session", session, visit.now)
        if visit.is_admin:
            visit.form_key = credential.sign(f"form {session}")
        elif need is not Need.NOTHING:
            is_direct = config.admin.is_loopback and _is_loopback(host) and RELAYED.isdisjoint(dict(headers.raw))
            if not is_direct or need is Need.ADMIN or (need is Need.LOCAL and not _is_loopback(public_host)):
                raise Problem(401, "This needs the admin credential.")
        if need is Need.ADMIN:
            is_ours = headers.get("sec-fetch-site", "same-origin") == "same-origin"
            if not (is_ours and same(visit.form.get("form_key", ""), visit.form_key)):
                raise Problem(403, "This form is out of date, or not from the console. Go back and load it again.")

    def _current(self, config: Config) -> Credential:
        """It is read once for each reload, so that /metrics still answers while the store is down."""
        if config is not self._config:
            try:
                self._credential, self._config = Credential.of(config, self._store), config
            except UsageError:
                raise Problem(503, "The console is closed until senders have a token other than the admin's.") from None
        return self._credential


def _host(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        ipaddress.ip_address(host)
        return True
    return False


def _is_loopback(host: str) -> bool:
    return Address(host, 0).is_loopback
