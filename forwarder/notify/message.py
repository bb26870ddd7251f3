"""What people read. It is plain text, whose title has no event text in it and whose body can ping nobody."""

import re
from html import escape
from typing import NamedTuple

from forwarder.alert import Alert
from forwarder.notify.silences import shown
from forwarder.rules.model import Level
from forwarder.text import clip, printable
from forwarder.units import plural, readable

# Where a zero-width space breaks a mention or a labelled link, in services for which Apprise does not escape them.
_LIVE = re.compile(r"(?<![\w.+-])@(?=\S)|@(?=everyone|here)|\](?=\()|<(?=users/)")


class Message(NamedTuple):
    title: str
    body: str
    severity: Level
    key: str  # The same for all messages about one alert.
    resolves: bool = False


class RuleSummary(NamedTuple):
    """One rule's part of a digest."""

    alerts: int
    hits: int
    examples: list[Alert]  # At least one.


def about_alert(alert: Alert, limit: int, admin_url: str | None) -> Message:
    news = {"opened": "", "followed_up": f" ({alert.news:,} more)", "closed": " (quiet now)"}[alert.change]
    title = f"[{alert.severity.upper()}] {alert.title}{news}"
    first, last = readable(alert.first), readable(alert.last)
    facts = {
        "Rule": alert.rule,
        "Group": describe_group(alert),
        "Count": f"{alert.count:,}",
        "Users": ", ".join(alert.users) + (", and others" if alert.more_users else ""),
        "When": first if first == last else f"{first} to {last}",
        "Details": f"{admin_url}/alerts/{alert.alert_id}" if admin_url else f"forwarder alerts {alert.alert_id}",
    }
    lines = [f"{name}: {clip(printable(value), max(limit // 8, 200))}" for name, value in facts.items() if value]
    advice = [f"What to do: {alert.runbook}"] if alert.runbook and alert.change != "closed" else []
    rest = "\n\n".join([*advice, "\n".join(lines)])
    what = clip(alert.message, max(limit - len(title) - len(rest) - 50, limit // 4))
    body = _fitted(f"{what}\n\n{rest}", limit - len(title))
    return Message(title, body, alert.severity, alert.alert_id, alert.change == "closed")


def digest(rules: list[RuleSummary], key: str, limit: int, admin_url: str | None, *, examples: bool) -> Message:
    """`rules` has the most severe first. Counts come before examples, so that a short limit cuts only those."""
    severity = rules[0].examples[0].severity
    title = f"[{severity.upper()}] Digest of {plural(sum(rule.alerts for rule in rules), 'alert')}"
    lines = [
        f"These came too fast to send singly, or could not be sent. See all: {admin_url or 'forwarder alerts --all'}",
        "",
    ]
    for alerts, hits, (one, *_) in rules:
        lines.append(
            f"[{one.severity.upper()}] {one.title} ({one.rule}): {plural(alerts, 'alert')}, {plural(hits, 'hit')}"
        )
    if examples:
        lines += ["", "Among them:"]
        for alert in (alert for rule in rules for alert in rule.examples):
            quiet = " (quiet now)" if alert.change == "closed" else ""
            lines.append(f"- {readable(alert.first)}: {clip(alert.message, 140)}{quiet}")
    return Message(title, _fitted("\n".join(lines), limit - len(title)), severity, key)


def describe_group(alert: Alert) -> str:
    return ", ".join(f"{key}={shown(value)}" for key, value in alert.group.items())


def _fitted(body: str, limit: int) -> str:
    """Defused, and short enough even once it has been escaped."""
    body = _LIVE.sub("\\g<0>\u200b", body)
    while len(escape(body, quote=False)) > max(limit - 4, 40):
        body = clip(body, len(body) * 19 // 20)
    return body
