"""The templates, and how values are written in them. Whatever they print is escaped, and cannot reorder the page."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from forwarder.fields import Event
from forwarder.notify.message import describe_group
from forwarder.text import as_text, clip, printable
from forwarder.units import SECOND, format_duration, format_size, plural, readable

MAX_DETAILS = 40


def _printed(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _ago(moment: int, now: int) -> str:
    return f"{format_duration(now - moment)} ago" if now - moment >= SECOND else "just now"


def _milliseconds(ms: float) -> str:
    if ms < 1000:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:.1f} s" if ms < 600_000 else format_duration(int(ms * 1000))


def _short(value: object, limit: int = 300) -> str:
    return clip(as_text(value), limit)


def _details(event: Event) -> Markup:
    """An event's attributes, one a line."""
    values = {"id": event["id"], "time": event["time"], **event.get("attributes", {})}
    lines = [printable(f"{_short(key, 100)}: {_short(values[key], 200)}") for key in list(values)[:MAX_DETAILS]]
    more = [f"and {len(values) - MAX_DETAILS:,} more"] if len(values) > MAX_DETAILS else []
    return Markup("\n").join(lines + more)


TEMPLATES = Environment(
    loader=PackageLoader("forwarder.admin"),
    autoescape=True,
    finalize=_printed,
    undefined=StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "ago": _ago,
    "details": _details,
    "duration": format_duration,
    "group": describe_group,
    "ms": _milliseconds,
    "number": "{:,}".format,
    "plural": plural,
    "readable": readable,
    "short": _short,
    "size": format_size,
}
