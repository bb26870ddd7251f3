"""What people read. It is plain text, and its title has no event text in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from forwarder.alert import Alert
from forwarder.notify.silences import shown
from forwarder.rules.model import Level
from forwarder.text import clip, printable
from forwarder.units import plural, readable

DIGEST_EXAMPLES = 20
# Where a zero-width space breaks a mention or a labelled link. An email address is left as it is.
_LIVE = re.compile(r"(?<![^\W_])@(?=\S)|@(?=everyone|here)|\](?=\()|<(?=users/)")


class Message(NamedTuple):
    title: str
    body: str
    severity: Level
    key: str  # The same for all messages about one alert.
    resolves: bool = False
    link: str | None = None


def about_alert(alert: Alert, limit: int, admin_url: str | None) -> Message:
    """Of `limit` characters, event text gets what the runbook and the facts leave."""
    closed = alert.change == "closed"
    news = {"opened": "", "followed_up": f" ({alert.news:,} more)", "closed": " (quiet now)"}[alert.change]
    title = f"{heading(alert)}{news}"
    link = admin_url and f"{admin_url}/alerts/{alert.alert_id}"
    lines = [f"{name}: {_fitted(value, limit // 8)}" for name, value in facts(alert).items()]
    lines.append(f"Details: {link or f'forwarder alerts {alert.alert_id}'}")
    advice = [f"What to do: {_fitted(alert.runbook, limit // 2)}"] if alert.runbook and not closed else []
    rest = "\n\n".join(["", *advice, "\n".join(lines)])
    room = limit - _size(title) - 4  # Some services put the title in the body.
    body = _fitted(alert.message, max(room - _size(rest), room // 4)) + rest
    return Message(title, _fitted(body, room), alert.severity, alert.alert_id, closed, link)


def digest(changes: Sequence[Alert], key: str, limit: int, admin_url: str | None, *, examples: bool) -> Message:
    """`changes` has the oldest first. Counts come before examples, so that a short limit cuts only those."""
    by_rule = defaultdict[str, list[Alert]](list)
    for alert in changes:
        by_rule[alert.rule].append(alert)
    rules = sorted(by_rule.values(), key=lambda alerts: (-alerts[-1].rank, -len(alerts)))
    severity = rules[0][-1].severity
    title = f"[{severity.upper()}] Digest of {plural(len(_latest(changes)), 'alert')}"
    lines = [
        "These came too fast to be sent singly, or while this channel was failing.",
        f"Details: {admin_url or 'forwarder alerts --all'}",
        "",
        *map(_counts, rules),
    ]
    if examples:
        share = max(DIGEST_EXAMPLES // len(rules), 1)
        chosen = [alert for alerts in rules[:DIGEST_EXAMPLES] for alert in _latest(alerts)[:share]]
        lines += ["", "Among them:", *(f"• {readable(alert.first)}: {clip(alert.message, 140)}" for alert in chosen)]
    return Message(title, _fitted("\n".join(lines), limit - len(title) - 4), severity, key, link=admin_url)


def heading(alert: Alert) -> str:
    return f"[{alert.severity.upper()}] {alert.title}"


def facts(alert: Alert) -> dict[str, str]:
    """By label, each on one line."""
    first, last = readable(alert.first), readable(alert.last)
    found = {
        "Rule": alert.rule,
        "Group": describe_group(alert),
        "Count": f"{alert.count:,}",
        "Users": ", ".join(alert.users) + (", and others" if alert.more_users else ""),
        "When": first if first == last else f"{first} to {last}",
    }
    return {name: printable(value) for name, value in found.items() if value}


def describe_group(alert: Alert) -> str:
    return ", ".join(f"{key}={shown(value)}" for key, value in alert.group.items())


def defused(text: str) -> str:
    """For chat services, where Apprise does not escape all that would ping someone or disguise a link."""
    return _LIVE.sub("\\g<0>\u200b", text)


def _counts(changes: list[Alert]) -> str:
    """One rule's line in a digest."""
    alerts, hits = _latest(changes), sum(change.news for change in changes)
    counts = [plural(len(alerts), "alert"), *([plural(hits, "hit")] if hits else [])]
    if quiet := sum(alert.change == "closed" for alert in alerts):
        counts.append(f"{quiet:,} quiet now")
    return f"{heading(changes[-1])} ({changes[-1].rule}): {', '.join(counts)}"


def _latest(changes: Sequence[Alert]) -> list[Alert]:
    return list({alert.alert_id: alert for alert in changes}.values())


def _size(text: str) -> int:
    """Once it has been defused and escaped."""
    return len(escape(defused(text), quote=False))


def _fitted(text: str, limit: int) -> str:
    while _size(text) > max(limit, 50):
        text = clip(text, len(text) * 19 // 20)
    return text
