"""Why a rule did or did not match an event: each condition, whether it held, and the value that it saw."""

from collections.abc import Iterator

from forwarder.conditions import Condition, Entry
from forwarder.events.content import shown
from forwarder.fields import OWN, Event, to_json
from forwarder.pipeline import shape_of
from forwarder.rules.match import visible
from forwarder.rules.model import Rule
from forwarder.text import as_text, clip, printable
from forwarder.units import format_duration, plural


def explain(rule: Rule, event: Event) -> list[str]:
    lines: list[str] = []
    for title, condition in rule.conditions().items():
        if title == "match" or _holds(rule.match if title == "except" else condition, event):
            lines += _condition(title, condition, event)
    return lines


def matches(rule: Rule, event: Event) -> bool:
    return _holds(rule.match, event) and not _holds(rule.except_, event)


def _holds(condition: Condition, event: Event) -> bool:
    try:
        return condition.holds(event)
    except Exception:
        return False  # The entry that fails says so.


def concerns(rule: Rule, event: Event) -> bool:
    """Whether the rule is about this kind of event: it has the right name or, if none is asked for, a field."""
    selecting = [condition for title, condition in rule.conditions().items() if title != "except"]
    if event["event"].startswith(OWN):
        return any(visible(condition, shape_of(event)).alternatives for condition in selecting)
    for entries in (entries for condition in selecting for entries in condition.alternatives):
        names = [entry.holds(event["event"]) for entry in entries if entry.key == "event"]
        if all(names) if names else not entries or any(_has(event, entry) for entry in entries):
            return True
    return False


def _has(event: Event, entry: Entry) -> bool:
    try:
        return entry.get(event) is not None
    except Exception:
        return True  # The explanation names the error.


def after_matching(rule: Rule, matches: int, hits: int) -> str:
    """What became of the matches."""
    terms, needs = rule.terms, []
    if terms.after:
        needs.append(f"comes up to {format_duration(terms.after)} after its `after` partner")
    if terms.unless:
        needs.append(f"has no `unless` partner within {format_duration(terms.unless)}")
    if terms.window:
        measure = f"distinct {terms.distinct}" if terms.distinct else f"in {terms.sum}" if terms.sum else "matches"
        needs.append(f"has {as_text(terms.at_least)} {measure} of its group within {format_duration(terms.window)}")
    if terms.learn is not None:
        needs.append(f"is the first of its group, {format_duration(terms.learn)} or more after the rule's first match")
    if terms.silent_for:
        needs.append(f"is followed by {format_duration(terms.silent_for)} of silence from its group")
    summary = f"{plural(matches, 'event')} matched, making {plural(hits, 'hit')}."
    return f"{summary} A match is a hit if it {' and '.join(needs)}." if needs else summary


def _condition(title: str, condition: Condition, event: Event) -> Iterator[str]:
    several = len(condition.alternatives) > 1
    for number, entries in enumerate(condition.alternatives, 1):
        holds = _holds(Condition((entries,)), event)
        yield f"{title}{f', alternative {number}' if several else ''}: {'holds' if holds else 'does not hold'}"
        yield from (f"  {_entry(entry, event)}" for entry in entries)


def _entry(entry: Entry, event: Event) -> str:
    try:
        value = shown(entry.get, event)
        verdict = "yes" if entry.holds(entry.get(event)) else "no "
    except Exception as error:
        return f"error  {entry.key}: {type(error).__name__}"
    seen = "missing" if value is None else clip(to_json(value).decode(), 120)
    return printable(f"{verdict}  {entry.key}: {clip(as_text(entry.spec), 100)}  (it is {seen})")
