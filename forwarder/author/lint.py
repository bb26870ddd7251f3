"""Warnings about rules and routes that load, but cannot match as their author means them to."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from forwarder.conditions import Condition, Entry
from forwarder.events.catalog import Catalog, Kind
from forwarder.events.name import SEVERITY_NAMES
from forwarder.events.plan import Layout, make_plan
from forwarder.fields import ALERT, COMMON, GIVEN, is_path
from forwarder.rules.model import PLACEHOLDER, SEVERITIES, Rule
from forwarder.settings import Settings
from forwarder.text import suggest
from forwarder.yamlfile import Location

Warning = tuple[Location, str]
Fields = dict[str, list[Kind]]  # Each key that some events have, and its kinds among them.
_SEVERITY = {"severity": SEVERITY_NAMES}
_FOREIGN_TEST = re.compile(r"^\*\S|\w\*$|^[<>]=? ?\d+\.?\d*$")  # As other tools write wildcards and comparisons.
_FOREIGN_PLACEHOLDER = re.compile(r"(?<!\$)\{ ?([\w.]+) ?\}")
_PATH_ROOT = re.compile(r"\$\.(\w+)")
_SPLIT_KEY = re.compile(r"\$\.(attributes|resource)\.([\w-]+(?:\.[\w-]+)+)")


class Linter:
    def __init__(self, catalog: Catalog) -> None:
        self._agents = list(catalog.agents)
        self._events: dict[str, Fields] = {}
        for agent in catalog.agents.values():
            for name, event in agent.events.items():
                kinds = agent.attributes | event.attributes
                service = next(iter(agent.recognise.services), "")
                plan = make_plan(catalog, Layout(service, "", (), event.metric, name, "", tuple(kinds)))
                common = {key: list(COMMON[key].values) or "name" for key in plan.shape.fields & COMMON.keys()}
                self._events[name] = _merged([self._events.get(name, {}), _listed(kinds | common | _SEVERITY)])
        self._anywhere = _merged(list(self._events.values()))

    def warnings(self, settings: Settings) -> list[str]:
        found = [file.place(at) + text for file in settings.rule_files.values() for at, text in self._rule(file.rule)]
        found += [settings.source.document.place(at) + text for at, text in self._routes(settings)]
        return list(dict.fromkeys(found))

    def _routes(self, settings: Settings) -> Iterator[Warning]:
        of_alerts = _listed({"rule": list(settings.rule_files), "severity": list(SEVERITIES)})
        groups = _listed({key: "name" for rule in settings.rules for key in rule.group_by})
        seen = groups | of_alerts
        for name, route in settings.config.notify.items():
            for part, condition in [("match", route.match), ("except", route.except_)]:
                for entry in condition.entries():
                    where = ["notify", name, part, entry.key]
                    yield from self._values(where, entry, seen)
                    if entry.key not in seen and not is_path(entry.key):
                        hint = suggest(entry.key, seen)
                        yield where, f"a channel sees only `rule`, `severity` and what rules group by.{hint}"
                    elif entry.key in groups and part == "match" and "rule" not in _keys(condition):
                        yield where, f"alerts of rules that do not group by `{entry.key}` never match. Add `rule`."
        in_siem = _merged([self._anywhere, of_alerts, _listed(dict.fromkeys(["state", "change", "count"], "name"))])
        for name, target in settings.config.forward.items():
            for part, condition in [("match", target.match), ("except", target.except_)]:
                for entry in condition.entries():
                    yield from self._key(["forward", name, part, entry.key], entry.key, in_siem)
                    yield from self._values(["forward", name, part, entry.key], entry, in_siem, also=[ALERT])

    def _rule(self, rule: Rule) -> Iterator[Warning]:
        fields = self._fields_for(rule.match)
        yield from self._condition(["match"], rule.match, self._anywhere)
        yield from self._condition(["except"], rule.except_, fields)
        keys: list[tuple[Location, str | None]] = [(["group_by"], key) for key in rule.group_by]
        printed = PLACEHOLDER.findall(rule.message)
        keys += [(["message"], key) for key in printed if key != "total"]
        if "total" in printed and not rule.threshold and fields is not None and "total" not in fields:
            yield ["message"], "`total` is what a threshold reached, and this rule has none. Add one, or reword this."
        if braces := _FOREIGN_PLACEHOLDER.search(rule.message):
            yield ["message"], f"this is printed as it stands. Write ${{{braces[1]}}}."
        if rule.threshold:
            keys += [(["threshold", "distinct"], rule.threshold.distinct), (["threshold", "sum"], rule.threshold.sum)]
        for stage, partner in [("after", rule.after), ("unless", rule.unless)]:
            if partner:
                yield from self._condition([stage, "match"], partner.match, self._anywhere)
                for key in partner.same:
                    keys.append(([stage, "same"], key))
                    yield from self._key([stage, "same"], key, self._fields_for(partner.match))
        for where, used in keys:
            yield from self._key(where, used, fields) if used else ()

    def _fields_for(self, condition: Condition) -> Fields | None:
        """What the events that a condition names can have. None if it names one that no data file knows."""
        found = []
        for entries in condition.alternatives:
            named = [entry for entry in entries if entry.key == "event"]
            events = [fields for name, fields in self._events.items() if all(entry.holds(name) for entry in named)]
            if not events:
                return None
            found += events if named else [self._anywhere]
        return _merged(found)

    def _condition(self, where: Location, condition: Condition, context: Fields | None) -> Iterator[Warning]:
        for position, entries in enumerate(condition.alternatives):
            names_events = any(entry.key == "event" for entry in entries)
            fields = self._fields_for(Condition((entries,))) if names_events else context
            for entry in entries:
                yield from self._key([*where, position, entry.key], entry.key, fields)
                yield from self._values([*where, position, entry.key], entry, fields)

    def _key(self, where: Location, key: str, fields: Fields | None) -> Iterator[Warning]:
        if split := _SPLIT_KEY.match(key):
            yield where, f"this path splits a dotted key, so it finds nothing. Write $.{split[1]}['{split[2]}']."
        elif (root := _PATH_ROOT.match(key)) and root[1] not in GIVEN | COMMON:
            hint = suggest(root[1], GIVEN | COMMON) or " An attribute is at $.attributes['NAME']."
            yield where, f"an event has no `{root[1]}` at its top.{hint}"
        elif fields is not None and not is_path(key) and key not in fields and key not in GIVEN:
            elsewhere = " Other events have it." if key in self._anywhere else ""
            yield where, f"`{key}` is not known on these events.{elsewhere or suggest(key, [*fields, *GIVEN])}"

    def _values(
        self, where: Location, entry: Entry, fields: Fields | None, also: Sequence[str] = ()
    ) -> Iterator[Warning]:
        kinds = (fields or {}).get(entry.key, [])
        known = [value for kind in kinds for value in kind] if all(isinstance(kind, list) for kind in kinds) else []
        known = {"event": [*self._events, *also], "agent": self._agents}.get(entry.key, known)
        if entry.key == "event" and not entry.exact_values and not any(map(entry.holds, known)):
            yield where, "no known event has such a name."
        if "\\x08" in repr(entry.spec):
            yield where, "in double quotes, `\\b` is a backspace. Use single quotes."
        for value in entry.exact_values:
            if _FOREIGN_TEST.search(value):
                yield where, f"`{value}` is compared letter for letter. Use an operator, such as `contains` or `gt`."
            elif entry.key == "user" and "@" in value and value != value.lower():
                yield where, f"`{value}` never matches, since emails are in lower case. Write `{value.lower()}`."
            elif known and value not in known:
                listing = f" The known ones are {', '.join(dict.fromkeys(known))}." if len(known) < 12 else ""
                noun = entry.key if entry.key in ("event", "agent") else "value"
                yield where, f"`{value}` is not a known {noun}.{suggest(value, known) or listing}"


def _keys(condition: Condition) -> set[str]:
    return {entry.key for entry in condition.entries()}


def _listed(kinds: dict[str, Any]) -> Fields:
    return {key: [["true", "false"] if kind == "boolean" else kind] for key, kind in kinds.items()}


def _merged(parts: list[Fields]) -> Fields:
    merged: Fields = {}
    for key, kinds in (item for part in parts for item in part.items()):
        known = merged.setdefault(key, [])
        known += [kind for kind in kinds if kind not in known]
    return merged
