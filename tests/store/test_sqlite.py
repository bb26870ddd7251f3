import os
from types import SimpleNamespace

import pytest

from forwarder.store import open_store, readers
from forwarder.store.sqlite import FILE
from forwarder.units import MIB
from forwarder.yamlfile import UsageError
from tests.support.process import cursor_event
from tests.support.stored import READER, Stored


def test_only_one_process_serves_a_folder(tmp_path):
    with open_store(tmp_path, serving=True), pytest.raises(UsageError, match="Another `forwarder serve`"):
        open_store(tmp_path, serving=True)
    open_store(tmp_path, serving=True).close()


@pytest.mark.parametrize("start", [0, 4096, 3 * 4096])
def test_a_damaged_store_is_refused_and_left_as_it_is(tmp_path, start):
    with open_store(tmp_path) as store:
        Stored(store).keep(cursor_event())
    damaged = bytearray((tmp_path / FILE).read_bytes())
    damaged[start : start + 4096] = b"\xa5" * 4096
    (tmp_path / FILE).write_bytes(damaged)
    with pytest.raises(UsageError, match=r"is damaged.*Nothing was deleted"):
        open_store(tmp_path, serving=True)
    assert (tmp_path / FILE).read_bytes() == damaged


def test_an_event_is_synced_before_it_counts_as_kept(stored):
    statements = []
    stored.write(lambda db: db.raw.set_trace_callback(statements.append))
    stored.keep(cursor_event())
    assert [s for s in statements if s.startswith(("PRAGMA sync", "COMMIT"))][-2:] == [
        "PRAGMA synchronous = FULL",
        "COMMIT",
    ]


def test_intake_stops_before_the_disk_is_full(stored, monkeypatch):
    stored.write(readers.register, READER)
    disk = SimpleNamespace(f_frsize=MIB, f_blocks=1000, f_bavail=60)
    monkeypatch.setattr(os, "statvfs", lambda _: disk)
    assert stored.keep(cursor_event()) is None
    disk.f_bavail = 100
    assert stored.keep(cursor_event()) == 1


def test_only_its_owner_can_enter_the_folder(stored, tmp_path):
    assert (tmp_path / "store").stat().st_mode & 0o077 == 0
