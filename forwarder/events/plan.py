"""Working out, once for all records of one layout, what has to be done to each.

Records of one event type nearly always have the same keys. So questions such as which attributes need masking and
where the conversation id sits are asked of the layout, and the answers are reused.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from forwarder.conditions import ALWAYS, Shape
from forwarder.events.catalog import UNKNOWN, Agent, Catalog
from forwarder.events.common import finder
from forwarder.events.model_calls import ROW
from forwarder.fields import CARRIED_ID, COMMON, GIVEN, OWN, Getter


class Layout(NamedTuple):
    service: str
    scope: str
    resource_keys: tuple[str, ...]
    is_metric: bool
    name_attribute: str
    name_field: str
    keys: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class OriginPlan:
    """What is done once for each resource. Plans that agree on it share one, so that its results are shared too."""

    to_mask: tuple[str, ...]
    common: list[tuple[str, Getter]]


@dataclass(slots=True)
class Plan:
    shape: Shape
    agent: Agent
    id_key: str | None
    name_in_body: bool  # Nothing else names it, so the body may.
    may_be_row: bool  # Its body may be a chat row with model calls in it.
    plain_bodies: tuple[str, ...]  # Bodies that need no masking.
    to_mask: list[str]
    content_fields: list[str]
    # Common fields, from the cheapest to the dearest to fill in.
    of_origin: OriginPlan = field(init=False)
    copied: list[tuple[str, str, Getter]] = field(default_factory=list)  # From this attribute, if it is plain text.
    derived: list[tuple[str, Getter]] = field(default_factory=list)


def make_plan(catalog: Catalog, layout: Layout) -> Plan:
    keys = tuple(dict.fromkeys(layout.keys))  # A sender may repeat one.
    agent = catalog.recognise(layout.service, layout.scope, layout.name_attribute or layout.name_field, keys)
    field_is_name = layout.is_metric or "field" in agent.name_from or layout.name_field in agent.events
    given = layout.name_attribute or (layout.name_field if field_is_name else "")
    name = agent.full_name(given) if given else UNKNOWN
    known = agent.events.get(name)
    kinds = catalog.kinds(agent, name)
    marked_as_content = agent.content_if in keys
    body_is_content = not layout.is_metric and (marked_as_content or not known or known.body == "content")
    content = [f"attributes.{key}" for key in keys if kinds.get(key) == "content"]
    content += [f"resource.{key}" for key in layout.resource_keys if kinds.get(key) == "content"]

    def to_mask(keys: tuple[str, ...]) -> list[str]:
        return [key for key in keys if kinds.get(key, "text") in ("text", "content") and key != CARRIED_ID]

    plan = Plan(
        shape=Shape(
            "external." + name if name.startswith(OWN) else name,
            (layout.service or UNKNOWN) if agent is catalog.other else agent.agent,
            frozenset((*keys, *layout.resource_keys, *GIVEN)).difference(COMMON),
        ),
        agent=agent,
        id_key=agent.id if agent.id in keys and CARRIED_ID not in keys else None,
        name_in_body=not (given or marked_as_content or layout.is_metric) and "body" in agent.name_from,
        may_be_row=body_is_content and not marked_as_content and (not known or name == ROW),
        plain_bodies=tuple(known.constants) if known else (),
        to_mask=to_mask(keys),
        content_fields=["body", *content] if body_is_content else content,
    )
    plan.of_origin = _origin_plan(tuple(to_mask(layout.resource_keys)), tuple(_plan_common_fields(plan, layout)))
    return plan


@lru_cache(maxsize=64)
def _origin_plan(to_mask: tuple[str, ...], common: tuple[tuple[str, tuple[Getter, ...]], ...]) -> OriginPlan:
    return OriginPlan(to_mask, [(name, finder(name, [(ALWAYS, read) for read in reads])) for name, reads in common])


def _plan_common_fields(plan: Plan, layout: Layout) -> list[tuple[str, tuple[Getter, ...]]]:
    """Returns those that the resource alone settles, each with the ways to read it."""
    per_origin = []
    present = {*layout.keys, *layout.resource_keys, "body", "value"}
    only_in_resource = set(layout.resource_keys).difference(layout.keys)
    for name, all_sources in plan.agent.common.items():
        narrowed = [(source.when.narrowed_to(plan.shape), source) for source in all_sources if source.may_find(present)]
        sources = [(when, source) for when, source in narrowed if when.alternatives]
        if not sources:
            continue
        find, (when, first) = finder(name, [(when, source.read) for when, source in sources]), sources[0]
        if all(() in when.alternatives and source.from_ in only_in_resource for when, source in sources):
            per_origin.append((name, tuple(source.read for _, source in sources)))
        elif () in when.alternatives and first.is_copy and first.from_ in layout.keys and _is_verbatim(name):
            plan.copied.append((name, str(first.from_), find))
        else:
            plan.derived.append((name, find))
        plan.shape = plan.shape._replace(fields=plan.shape.fields | {name})
        if name == "command":
            plan.content_fields.append(name)
    return per_origin


def _is_verbatim(name: str) -> bool:
    return name != "user" and not COMMON[name].numeric
