import asyncio
from contextlib import closing

import pytest

from forwarder import admin as admin_port
from forwarder.settings import load_settings, read_config
from tests.support.console import Browser, Page
from tests.support.fakes import Hec
from tests.support.process import Forwarder


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """One process for all of these tests. Each uses hooks and conversations of its own."""
    with closing(Hec()) as siem:
        running = Forwarder(tmp_path_factory.mktemp("console"), forward={"siem": siem.target()}, log_level="debug")
        yield running.start()
        running.kill()


@pytest.fixture(scope="session")
def admin(service):
    return Browser(service).sign_in()


@pytest.fixture
def stranger(service):
    return Browser(service)


@pytest.fixture
def inside(stored, tmp_path):
    """`inside(**config)` gives a `get` for a console with no socket, for any address, on the store's clock.

    A second call reloads the settings of the consoles made before.
    """
    versions = []

    def configured(**config):
        (tmp_path / "empty.yaml").touch()
        versions.append(load_settings(read_config(tmp_path / "empty.yaml", flags={"rules": []} | config)))
        app = admin_port.app(stored.store, lambda: versions[-1], lambda: stored.intake.fault, stored.clock)

        def get(target, host="127.0.0.1", **headers):
            path, _, query = target.partition("?")
            raw = [(name.encode(), value.encode()) for name, value in {"host": host, **headers}.items()]
            scope = {"type": "http", "method": "GET", "scheme": "http", "path": path, "headers": raw}
            sent = asyncio.Queue()
            asyncio.run(app(scope | {"query_string": query.encode()}, _no_body, sent.put))
            start, rest = sent.get_nowait(), sent.get_nowait()
            return Page(start["status"], {k.decode(): v.decode() for k, v in start["headers"]}, rest["body"])

        return get

    return configured


async def _no_body():
    return {"type": "http.request"}
