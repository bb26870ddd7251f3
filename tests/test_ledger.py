"""200 means kept. `contrib/ledger.py` is the long form."""

import pytest

from tests.support.ledger import Ledger


@pytest.mark.parametrize("replicated", [False, pytest.param(True, marks=pytest.mark.real)])
def test_all_that_was_acknowledged_arrives_through_kills_and_faults(tmp_path, request, replicated):
    postgres = request.getfixturevalue("postgres") if replicated else None
    with Ledger(tmp_path, rounds=6, seed=1, postgres=postgres) as ledger:
        for _ in range(6):
            ledger.round(events=500)
        figures = ledger.audit()
    assert figures["acknowledged events"] == 3000
    assert figures["bad events set aside"] == 12
