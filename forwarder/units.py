"""Times, durations and sizes. Inside Forwarder, times and durations are whole microseconds."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

Clock = Callable[[], int]

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
KIB, MIB, GIB = 2**10, 2**20, 2**30

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DURATION_UNITS = {
    name: size
    for names, size in [
        ("ms msec millisecond milliseconds", 1000),
        ("s sec secs second seconds", SECOND),
        ("m min mins minute minutes", MINUTE),
        ("h hr hrs hour hours", HOUR),
        ("d day days", DAY),
        ("w week weeks", 7 * DAY),
    ]
    for name in names.split()
}
_DURATION_PART = re.compile(r"(\d+(?:\.\d+)?)\s*([a-z]+)[\s,]*")


def system_clock() -> int:
    return time.time_ns() // 1000


def parse_duration(value: object) -> int:
    """Read `90s`, `1h30m` or `1 hour`. A bare number is refused, since it could be in any unit."""
    text = str(value).strip().lower()
    parts = _DURATION_PART.findall(text)
    if text == "0":
        return 0
    if not parts or _DURATION_PART.sub("", text) or any(unit not in _DURATION_UNITS for _, unit in parts):
        raise ValueError(f"`{value}` is not a duration. Give a number with a unit: 90s, 10m, 1h30m or 7d")
    total = sum(float(number) * _DURATION_UNITS[unit] for number, unit in parts)
    if total > 3650 * DAY:
        raise ValueError(f"`{value}` is too long. The limit is ten years")
    return round(total)


def format_duration(duration: int) -> str:
    """The two largest units, as in `1h30m`."""
    parts: list[str] = []
    left = duration
    for name, size in [("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", SECOND)]:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count}{name}" if count else "")
    return "".join(parts[:2]) or "0s"


def format_size(size: float) -> str:
    for name, unit in [("GiB", GIB), ("MiB", MIB), ("KiB", KIB)]:
        if size >= unit:
            return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
    return f"{size:.0f} B"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@lru_cache(maxsize=4096)
def _format_within(second: int) -> str:
    return f"{(_EPOCH + timedelta(seconds=second)).isoformat()[:19]}.%09dZ"


def iso_from_nanos(nanos: int) -> str:
    """An event's `time`. It always has the same width, so that it sorts as text."""
    return _format_within(nanos // 1_000_000_000) % (nanos % 1_000_000_000)


def iso(moment: int) -> str:
    """To the millisecond, for alerts and reports."""
    return iso_from_nanos(moment * 1000)[:23] + "Z"


def parse_time(text: str) -> int:
    """Read an ISO 8601 time. One without a zone is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def readable(moment: int | str) -> str:
    """For people, as in `2027-01-02 18:11:24 UTC`."""
    text = iso(moment) if isinstance(moment, int) else moment
    return f"{text[:10]} {text[11:19]} UTC"
