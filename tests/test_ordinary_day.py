from contrib.ordinary_day import simulate
from forwarder.settings import load_settings, read_config


def test_an_ordinary_day_brings_at_most_50_messages_and_every_planted_incident(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    day = simulate(load_settings(read_config(None)), seed=1, quick=True)
    assert day.missed == set()
    assert day.messages.total() <= 50, day.messages
    assert min(day.matches[rule] for rule in ("tool-denied", "hook-failure", "api-error-burst")) > 1000
