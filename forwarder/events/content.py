"""Keeping content (prompts, replies, tool input and output) from those who should not see it."""

from typing import Any

from forwarder.fields import Event, Getter

HIDDEN = "[content]"


def without_content(event: Event, *, keep_command: bool = False) -> Event:
    """A copy in which each field that holds content is `[content]`."""
    copy = dict(event)
    for path in event.get("content_fields", ()):
        field, dot, key = path.partition(".")
        if dot:
            copy[field] = copy[field] | {key: HIDDEN}
        elif field in copy and not (keep_command and field == "command"):
            copy[field] = HIDDEN
    return copy


def shown(get: Getter, event: Event) -> Any:
    """A field as an alert may show it."""
    value = get(event)
    if value is None or "content_fields" not in event:
        return value
    return value if get(without_content(event, keep_command=True)) == value else HIDDEN
