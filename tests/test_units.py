import pytest

from forwarder import units
from forwarder.text import as_text, clip, printable, suggest
from forwarder.units import DAY, HOUR, MINUTE, SECOND


@pytest.mark.parametrize(
    ("spellings", "duration"),
    [
        (["90s", "90S", "90 seconds", "1m30s", "1.5 min", " 1 minute, 30 secs "], 90 * SECOND),
        (["1h30m", "1h 30m", "1.5h", "90m"], 90 * MINUTE),
        (["1 hour", "1hr", "3600000ms"], HOUR),
        (["2w", "14 days"], 14 * DAY),
        ([0, "0", "0s"], 0),
    ],
)
def test_a_duration_is_read_however_it_is_spelt(spellings, duration):
    assert set(map(units.parse_duration, spellings)) == {duration}


@pytest.mark.parametrize("text", [60, "", "h", "-5m", "1,5h", "1h30", "1 month", "12:30", "PT1H", True, "9999w"])
def test_a_doubtful_duration_is_refused(text):
    with pytest.raises(ValueError, match=r"with a unit|ten years"):
        units.parse_duration(text)


def test_amounts_are_printed_briefly():
    durations = [0, 90 * SECOND, HOUR + SECOND, DAY + 2 * HOUR + MINUTE]
    assert list(map(units.format_duration, durations)) == ["0s", "1m30s", "1h", "1d2h"]
    assert list(map(units.format_size, [12, 1536, 10 * units.GIB])) == ["12 B", "1.5 KiB", "10 GiB"]
    assert [units.plural(count, "rule") for count in (1, 1000)] == ["1 rule", "1,000 rules"]


def test_event_times_sort_as_text_and_read_back():
    nanos = [0, 999, 10**9, 1_790_000_000_123_456_789, 2**64 - 1]
    times = list(map(units.iso_from_nanos, nanos))
    assert times == sorted(times)
    assert list(map(units.parse_time, times)) == [moment // 1000 for moment in nanos]


def test_a_time_without_a_zone_is_utc():
    moments = {units.parse_time(text) for text in ("2027-01-02 18:11:24", "2027-01-02T20:11:24+02:00")}
    assert list(map(units.readable, moments)) == ["2027-01-02 18:11:24 UTC"]


def test_outside_text_is_shown_safely():
    assert list(map(as_text, ["a", 3.0, True, [1]])) == ["a", "3", "true", "[1]"]
    assert (clip("é" * 20, 20), clip("é" * 21, 20)) == ("é" * 20, "é" * 9 + "… [clipped]")
    assert printable("a\n\x1b[2J\u202eé") == r"a\n\x1b[2J\u202eé"


def test_a_suggestion_disregards_case_and_is_never_far_fetched():
    assert suggest("eror", ["ERROR", "WARN"]) == " Did you mean `ERROR`?"
    assert suggest("banana", ["ERROR", "WARN"]) == ""
