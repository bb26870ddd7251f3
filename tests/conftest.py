from contextlib import closing

import pytest

from forwarder.store import open_store
from tests.support.desk import Desk
from tests.support.fakes import Bulk, Hec, Hook, Mail
from tests.support.launch import point_at
from tests.support.process import Forwarder
from tests.support.servers import OpenSearch, Postgres
from tests.support.stored import Stored


def _fixture_of(kind, scope="function"):
    @pytest.fixture(name=kind.__name__.lower(), scope=scope)
    def running():
        with closing(kind()) as server:
            yield server

    return running


hec, bulk, hook, mail = map(_fixture_of, (Hec, Bulk, Hook, Mail))
postgres, opensearch = _fixture_of(Postgres, "session"), _fixture_of(OpenSearch, "module")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.real)])
def place(request, tmp_path):
    """Where a new store can be opened, of either kind."""
    return tmp_path / "store" if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()


@pytest.fixture
def serve(tmp_path):
    """`serve(forward={"splunk": hec.target()}, notify={"team": hook.route()})` starts the real process."""
    started = []

    def start(folder="service", wait=True, **config):
        started.append(Forwarder(tmp_path / folder, **config))
        return started[-1].start(wait)

    yield start
    for service in started:
        service.kill()
        print(service.log[-20_000:])  # Shown if the test has failed.


@pytest.fixture
def stored(tmp_path):
    with open_store(tmp_path / "store") as store:
        yield Stored(store)


@pytest.fixture
def desk(tmp_path, hook, monkeypatch):
    """Slack, Discord and PagerDuty are pointed at `hook`."""
    monkeypatch.setenv("no_proxy", "*")
    point_at(hook.url, monkeypatch.setattr)
    with closing(Desk(tmp_path)) as desk:
        yield desk
