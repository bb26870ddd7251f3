"""Showing text that came from outside."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from forwarder.fields import bytes_as_base64, to_json

# Control characters, and those that hide or reorder what a terminal or a chat shows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def as_text(value: object) -> str:
    """A value as JSON would write it, except that text has no quotes and `3.0` is `3`."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return bytes_as_base64(value) if isinstance(value, bytes) else to_json(value).decode()


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending in a mark if any were cut."""
    mark = "… [clipped]"
    return text if len(text) <= limit else text[: max(limit - len(mark), 0)] + mark


def printable(text: str) -> str:
    """One line, in which control characters are spelt out rather than obeyed."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def suggest(word: object, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing."""
    spelling = {name.lower(): name for name in known}
    nearest = get_close_matches(str(word).lower(), spelling, n=1)
    return f" Did you mean `{spelling[nearest[0]]}`?" if nearest else ""
