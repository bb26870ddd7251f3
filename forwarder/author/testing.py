"""The tests inside rule files. Their events go through real OTLP bytes and the engine that `serve` runs."""

from typing import Any

from forwarder.author.explain import after_matching, explain
from forwarder.author.files import chunk_of
from forwarder.author.replay import Replay, replaying
from forwarder.events.catalog import Agent, Catalog
from forwarder.events.common import Source
from forwarder.events.name import SEVERITY_NAMES
from forwarder.events.own import own_event
from forwarder.fields import CARRIED_ID, COMMON, OWN, Event, as_number, to_json
from forwarder.otlp.encode import encode, signal_of
from forwarder.pipeline import Chunk
from forwarder.rules.load import RuleFile
from forwarder.rules.model import Rule, Test
from forwarder.text import as_text
from forwarder.units import DAY, iso_from_nanos, parse_duration, plural

START = 20_000 * DAY  # When `at: 0s` is.
MAX_EXPLAINED = 8


def run_test(catalog: Catalog, file: RuleFile, index: int) -> list[str]:
    """What went wrong and why, or nothing if the test passes. Raises UsageError if it is badly written."""
    rule, test = file.rule.model_copy(update={"enabled": True}), file.rule.tests[index]
    with replaying(catalog, [rule]) as replay:
        events: list[Event] = []
        for place, written in enumerate(test.events):
            try:
                chunks = [chunk for step in _steps(written) for chunk in _send(replay, catalog, step, f"{place:04}")]
            except ValueError as mistake:
                raise file.document.error(["tests", index, "events", place], f"{mistake}.") from None
            events += (event for chunk in chunks for event in replay.feed(*chunk))
        replay.finish(START + (test.until or 0))
        faults = _compare(test, replay)
        return faults and faults + _reasons(rule, events, replay)


def _steps(written: dict[str, Any]) -> list[dict[str, Any]]:
    """An event as many times as its `repeat` says, `every` apart. `${n}` in a value is the copy's number, from 1."""
    step = {key: value for key, value in written.items() if value is not None}
    at, every = (parse_duration(step.pop(key, 0)) for key in ("at", "every"))
    repeat = as_number(step.pop("repeat", 1))
    if not isinstance(repeat, int) or not 0 < repeat <= 10_000:
        raise ValueError("`repeat` must be a number from 1 to 10000")
    if at + (repeat - 1) * every > 3650 * DAY:
        raise ValueError("the last copy must come within ten years")
    return [_numbered(step, n + 1) | {"at": START + at + n * every, "copy": n} for n in range(repeat)]


def _numbered(value: Any, n: int) -> Any:
    if isinstance(value, dict):
        return {key: _numbered(item, n) for key, item in value.items()}
    return value.replace("${n}", str(n)) if isinstance(value, str) else value


def _send(replay: Replay, catalog: Catalog, step: dict[str, Any], serial: str) -> list[Chunk]:
    name, time, event_id = step.pop("event", None), step.pop("at"), f"test-{serial}-{step.pop('copy'):04}"
    if not isinstance(name, str):
        raise ValueError("give this event its name, as in `event: cursor.api.error`")
    if name.startswith(OWN):  # These never come over the wire.
        return [chunk_of([own_event(name.removeprefix(OWN), step, time)])]
    sender, resource = step.pop("sender", None), step.pop("resource", {})
    if not isinstance(resource, dict):
        raise ValueError("`resource` must be a mapping of attributes")
    agent = catalog.agents.get(str(step.get("agent"))) or catalog.recognise(
        str(resource.get("service.name", "")), "", name, step
    )
    service = next(iter(agent.recognise.services), str(step.get("agent", "test"))).replace("*", "")
    step.pop("agent", None)
    event: Event = {
        "event": name,
        "time": iso_from_nanos(time * 1000),
        "resource": {"service.name": service} | resource,
    }
    if "severity" in step:
        event["severity_number"] = _severity(step.pop("severity"))
    attributes = {agent.id or CARRIED_ID: as_text(step.pop("id", event_id))}
    if "value" in step or (name in agent.events and agent.events[name].metric):
        event |= {"metric": {"type": "sum", "temporality": "delta"}, "value": as_number(step.pop("value", 1))}
        if event["value"] is None:
            raise ValueError("`value` makes this a metric point, so it must be a number")
    else:
        attributes["event.name"], event["body"] = name, step.pop("body", None)
    event["attributes"] = attributes | dict(_on_the_wire(catalog, agent, name, *item) for item in step.items())
    signal = signal_of(event)
    chunks = list(replay.pipeline.events(encode([event], signal), signal, False, time, sender and as_text(sender)))
    for key in (step.keys() & COMMON.keys()) - event["attributes"].keys():
        if step[key] != "" and key not in chunks[0][0][0]:  # A near miss would pass, but for the wrong reason.
            raise ValueError(f"{name} has `{key}` only {_when(_source(catalog, agent, name, key))}")
    return chunks


def _severity(value: object) -> int:
    for number, name in enumerate(SEVERITY_NAMES, 1):
        if str(value).upper() in (name, str(number)):
            return number
    raise ValueError("an event's `severity` is a number up to 24, or a name such as INFO, WARN or ERROR")


def _on_the_wire(catalog: Catalog, agent: Agent, name: str, key: str, value: Any) -> tuple[str, Any]:
    """A common field, written for short, goes where this agent would put it."""
    if key not in COMMON or key in catalog.kinds(agent, name):
        return key, value
    source = _source(catalog, agent, name, key)
    return str(source.from_), to_json({source.json_key[0]: value}).decode() if source.json_key else value


def _source(catalog: Catalog, agent: Agent, name: str, key: str) -> Source:
    sources = [source for source in agent.common.get(key, []) if source.from_ not in (None, "body", "value")]
    own = agent.events[name].attributes if name in agent.events else {}
    for source in sorted(sources, key=lambda source: source.from_ not in own):
        if source.from_ in catalog.kinds(agent, name) or name not in agent.events:
            return source
    raise ValueError(f"{name} does not carry `{key}` as such. Give the attributes that it is worked out from")


def _when(source: Source) -> str:
    needs = [f"`{entry.key}: {as_text(entry.spec)}`" for entry in source.when.entries()]
    return f"with {' and '.join(needs)}" if needs else f"if `{source.from_}` has the right form"


def _compare(test: Test, replay: Replay) -> list[str]:
    raised = sorted(replay.alerts(), key=lambda alert: (alert.opened, alert.first, max(alert.events.values())))
    if len(raised) != test.alerts:
        return [f"expected {plural(test.alerts, 'alert')}, got {len(raised)}"]
    faults = [f"the rule failed on {plural(count, 'event')}" for count in replay.errors.values()]
    for name in ("count", "group", "message"):
        wanted, got = getattr(test, name), getattr(raised[0], name) if raised else None
        if wanted is not None and _loosely(wanted) != _loosely(got):
            faults.append(f"expected the {name} {to_json(wanted).decode()}, got {to_json(got).decode()}")
    return faults


def _loosely(value: Any) -> Any:
    return {key: as_text(item) for key, item in value.items()} if isinstance(value, dict) else as_text(value).strip()


def _reasons(rule: Rule, events: list[Event], replay: Replay) -> list[str]:
    lines = [after_matching(rule, replay.matches[rule.id], replay.hits[rule.id])]
    for number, event in enumerate(events[:MAX_EXPLAINED], 1):
        lines += [f"event {number}, {event['event']}", *(f"  {line}" for line in explain(rule, event))]
    return [*lines, f"and {len(events) - MAX_EXPLAINED} more"] if len(events) > MAX_EXPLAINED else lines
