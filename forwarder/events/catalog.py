"""What is known about each agent, read from its data file."""

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, field_validator

from forwarder import yamlfile
from forwarder.events.common import Source
from forwarder.fields import COMMON
from forwarder.text import suggest
from forwarder.yamlfile import MistakeAt, Names, Section, as_list

BUILTIN = Path(__file__).parent.parent / "agents"
OTHER = "other"  # The data file for senders that no file recognises.
UNKNOWN = "unknown"

# `name` is an id or a name, and a list gives an enum's known values. `text` is masked; `content` is also kept out
# of alerts.
Kind = Literal["name", "number", "boolean", "text", "content"] | list[str]


class Signs(Section):
    """How an agent is recognised: by any one of these. All but `attributes` may have `*` in them."""

    services: Names = []
    scopes: Names = []
    events: Names = []
    attributes: Names = []


class EventType(Section):
    about: str
    metric: bool = False
    body: Literal["text", "content"] = "text"
    constants: Names = []
    """Bodies that name this event when nothing else does. They may have `*` in them."""
    attributes: dict[str, Kind] = {}


class Agent(Section):
    agent: str
    title: str
    recognise: Signs = Signs()
    prefix: str = ""
    """Put before an event name that lacks it."""
    name_from: list[Literal["attribute", "field", "body"]] = ["attribute", "field", "body"]
    id: str | None = None
    """The attribute that identifies a record, if it has one."""
    content_if: str | None = None
    """An attribute that only records whose body is content have."""
    attributes: dict[str, Kind] = {}
    """Those of the resource, and those that any event may have."""
    events: dict[str, EventType] = {}
    common: dict[str, Annotated[list[Source], BeforeValidator(as_list)]] = {}
    """For each common field, where to look. The first source that has a value gives it."""

    @field_validator("common")
    @classmethod
    def _known_fields(cls, common: dict[str, list[Source]]) -> dict[str, list[Source]]:
        for field in common.keys() - COMMON.keys():
            raise MistakeAt([field], f"not a common field.{suggest(field, COMMON)}")
        return common

    def full_name(self, name: str) -> str:
        bare = name not in self.events and ("." not in name or self.prefix + name in self.events)
        return self.prefix + name if bare else name

    def name_in_body(self, body: object) -> str | None:
        if not isinstance(body, str) or len(body) > 200:
            return None
        patterns = (
            name for constant, name in self._constants.items() if "*" in constant and fnmatchcase(body, constant)
        )
        return self._constants.get(body) or next(patterns, None)

    @cached_property
    def _constants(self) -> dict[str, str]:
        return {constant: name for name, event in self.events.items() for constant in event.constants}

    @cached_property
    def content_keys(self) -> dict[str, Kind]:
        """What is content on one event is taken for content wherever else it turns up unlisted."""
        listed = [self.attributes, *(event.attributes for event in self.events.values())]
        return {key: kind for attributes in listed for key, kind in attributes.items() if kind == "content"}


class Catalog:
    def __init__(self, agents: Iterable[Agent]) -> None:
        self.agents = {agent.agent: agent for agent in agents}  # A user's file replaces ours for the same agent.
        self.other = self.agents[OTHER]

    def recognise(self, service: str, scope: str, name: str, keys: Collection[str]) -> Agent:
        """The event's name says most, since users can change `service.name`."""
        if name in self.other.events:
            return self.other
        for sign, seen in [("events", name), ("services", service), ("scopes", scope)]:
            for agent in self.agents.values():
                if any(fnmatchcase(seen, pattern) for pattern in getattr(agent.recognise, sign)):
                    return agent
        marked = (agent for agent in self.agents.values() if any(key in keys for key in agent.recognise.attributes))
        return next(marked, self.other)

    def kinds(self, agent: Agent, name: str) -> dict[str, Kind]:
        """The kind of each attribute that is known on this event."""
        own = agent.events[name].attributes if name in agent.events else {}
        # Any agent can send the events of `other`, with attributes of its own on them.
        senders = self.agents.values() if name in self.other.events else (self.other, agent)
        return {key: kind for sender in senders for key, kind in sender.content_keys.items()} | agent.attributes | own

    def attribute_kinds(self) -> dict[str, Kind]:
        """Every known attribute. One that is content anywhere is content, and else one that is ever text is text."""
        kinds: dict[str, Kind] = {}
        for agent in self.agents.values():
            for attributes in (agent.attributes, *(event.attributes for event in agent.events.values())):
                kinds |= {
                    k: kind for k, kind in attributes.items() if kind == "content" or kinds.get(k, "number") == "number"
                }
        return kinds


def _read(path: Path) -> list[Agent]:
    return [document.parse(Agent) for file in yamlfile.find(path) for document in yamlfile.read(file)]


@cache
def _builtin() -> list[Agent]:
    return _read(BUILTIN)


def load_catalog(paths: Iterable[Path] = ()) -> Catalog:
    """The built-in data files, and the user's own."""
    return Catalog([*_builtin(), *(agent for path in paths for agent in _read(path))])
