"""What a rule file says. A rule never changes once loaded; what it remembers is in the store."""

import re
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from xxhash import xxh3_64_hexdigest

from forwarder.conditions import ALWAYS, NEVER, Condition, When
from forwarder.fields import getter, to_json
from forwarder.units import HOUR
from forwarder.yamlfile import Duration, MistakeAt, Section, as_list

Level = Literal["info", "low", "medium", "high", "critical"]
SEVERITIES: tuple[Level, ...] = get_args(Level)
PLACEHOLDER = re.compile(r"\$\{\s*([^}]+?)\s*\}")


def _valid_key(key: str) -> str:
    getter(key)
    return key


def _valid_message(message: str) -> str:
    for key in PLACEHOLDER.findall(message):
        if key.startswith(("env:", "file:")):
            raise ValueError("rule files cannot read the environment or files. Name a field, as in ${user}")
        getter(key)
    return message.strip()


def _valid_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,99}", text):
        raise ValueError("use up to 100 letters, digits, `-`, `_` and `.`, as in hook-failure")
    return text


def _constant(title: str) -> str:
    if "${" in title:
        raise ValueError("a title is constant, since some services do not escape it. Put fields in `message`")
    return " ".join(title.split())


def _positive(duration: int) -> int:
    if not duration:
        raise ValueError("this must be longer than 0")
    return duration


Severity = Annotated[Level, BeforeValidator(lambda value: str(value).strip().lower())]
Identifier = Annotated[str, AfterValidator(_valid_id)]
Key = Annotated[str, AfterValidator(_valid_key)]
Keys = Annotated[list[Key], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
Period = Annotated[Duration, AfterValidator(_positive)]


class After(Section):
    match: When
    same: Keys = []
    """Fields in which the two events must agree."""
    within: Period


class Unless(After):
    wait: Duration | None = None
    """How long to wait for the other event to arrive. By default, `within`."""


class Threshold(Section):
    at_least: float = Field(gt=0, le=1e12)
    within: Period
    distinct: Key | None = None
    """Count the different values of this field."""
    sum: Key | None = None
    """Add up this field."""

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if self.distinct and self.sum:
            raise MistakeAt(["sum"], "give `distinct` or `sum`, not both")
        return self


class FirstSeen(Section):
    learn: Duration
    """Groups that turn up this soon after the rule's first match are taken as known."""


class Test(Section):
    name: str
    events: list[dict[str, Any]]
    """Each has `event`, attributes, and optionally `at`, `repeat`, `every`, `body`, `value`, `id` and `resource`."""
    until: Duration | None = None
    """Let the clock run to this time."""
    alerts: int = Field(ge=0)
    """How many alerts the events raise."""
    count: int | None = None
    """The first alert's count."""
    group: dict[str, Any] | None = None
    """The first alert's group."""
    message: str | None = None
    """The first alert's message."""


class Rule(Section):
    id: Identifier
    title: Annotated[str, AfterValidator(_constant)] = Field(min_length=1, max_length=150)
    enabled: bool = True
    severity: Severity = "medium"
    description: str = ""
    """Why it matters."""
    runbook: str = ""
    """What to do about it."""
    match: When = ALWAYS
    except_: When = Field(NEVER, alias="except")
    after: After | None = None
    """Only if such an event happened shortly before."""
    unless: Unless | None = None
    """Not if such an event happened shortly before or after."""
    threshold: Threshold | None = None
    """Only once there are this many within a window."""
    first_seen: FirstSeen | None = None
    """Only if the group is new."""
    silent_for: Period | None = None
    """Alert when a known group sends nothing for this long."""
    group_by: Keys = []
    """One alert for each combination of these fields."""
    dedupe: Period | None = None
    """How often an open alert may send a follow-up. By default 1h, or the threshold's window if longer."""
    message: Annotated[str, AfterValidator(_valid_message)] = ""
    """What happened, with ${field} for the first hit's values and ${total} for what a threshold reached."""
    tests: list[Test] = []

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.match is ALWAYS and not self.silent_for:
            raise ValueError("`match` is missing. Add it")
        used = [key for key in ("after", "unless", "threshold", "first_seen", "silent_for") if getattr(self, key)]
        if len(used) > 1 and used[-1] in ("first_seen", "silent_for"):
            raise MistakeAt([used[-1]], f"this cannot be combined with `{used[0]}`. Make two rules")
        return self

    def conditions(self) -> dict[str, Condition]:
        """By the key that each is written under."""
        partners = {key: partner.match for key in ("after", "unless") if (partner := getattr(self, key))}
        return {"match": self.match, "except": self.except_} | partners

    @cached_property
    def terms(self) -> "Terms":
        unless, threshold = self.unless, self.threshold
        return Terms(
            id=self.id,
            title=self.title,
            severity=self.severity,
            description=self.description.strip(),
            runbook=self.runbook.strip(),
            message=self.message,
            group_by=self.group_by,
            dedupe=self.dedupe or max(HOUR, threshold.within if threshold else 0),
            after=self.after.within if self.after else 0,
            unless=unless.within if unless else 0,
            wait=(unless.within if unless.wait is None else unless.wait) if unless else 0,
            window=threshold.within if threshold else 0,
            at_least=threshold.at_least if threshold else 0,
            distinct=threshold.distinct if threshold else None,
            sum=threshold.sum if threshold else None,
            learn=self.first_seen.learn if self.first_seen else None,
            silent_for=self.silent_for or 0,
        )


@dataclass(frozen=True)
class Terms:
    """A rule less its conditions: all that counts once an event has matched. Durations it does not use are 0.

    Terms are stored, because a match can outlive its rule's file, or come from a replica with other rules.
    """

    id: str
    title: str
    severity: Level
    description: str
    runbook: str
    message: str
    group_by: list[str]
    dedupe: int
    after: int
    unless: int
    wait: int
    window: int
    at_least: float
    distinct: str | None
    sum: str | None
    learn: int | None
    silent_for: int

    @cached_property
    def version(self) -> str:
        return xxh3_64_hexdigest(to_json(asdict(self)))
