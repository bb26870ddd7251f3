from functools import partial

import pytest

from tests.support.authoring import run


@pytest.fixture
def command(desk, monkeypatch):
    """Runs a command in this process, in the desk's folder and on its clock. No service is running."""
    for module in ("silence", "status"):
        monkeypatch.setattr(f"forwarder.cli.{module}.system_clock", desk.clock)
    return partial(run, desk.folder)
