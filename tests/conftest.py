from contextlib import closing

import pytest

from tests.support.fakes import Bulk, Hec, Hook, Mail
from tests.support.process import Forwarder


def _fixture_of(fake):
    @pytest.fixture(name=fake.__name__.lower())
    def running():
        with closing(fake()) as server:
            yield server

    return running


hec, bulk, hook, mail = map(_fixture_of, (Hec, Bulk, Hook, Mail))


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
