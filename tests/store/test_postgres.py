import pytest

from forwarder.store import StoreError, log, open_store
from forwarder.yamlfile import UsageError
from tests.support.process import eventually


@pytest.mark.parametrize("password", ["ab/secret", "a@secret", "secret%zz"])
def test_a_password_that_is_not_percent_encoded_is_not_quoted(password):
    with pytest.raises(UsageError, match="percent-encoded") as mistake:
        open_store(f"postgresql://forwarder:{password}@127.0.0.1:1/forwarder")
    assert "secret" not in str(mistake.value)


@pytest.mark.real
def test_a_replica_that_stops_in_the_middle_of_a_statement_loses_its_locks(postgres):
    with open_store(url := postgres.new_database()) as frozen, open_store(url) as other:
        assert frozen.try_lock("detect")
        with pytest.raises(StoreError), frozen.transaction() as db, log.locked(db), db.raw.pipeline():
            db.run("SET idle_in_transaction_session_timeout = 0")
            db.run("SELECT 1")
            eventually(lambda: other.try_lock("detect"))
            with other.transaction() as its_db, log.locked(its_db) as head:
                assert head.events == 0
            db.run("SELECT 1")
