"""Finding rule files, reading them, and applying the configuration's overrides."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from forwarder import yamlfile
from forwarder.operators import Lists
from forwarder.rules.model import Rule
from forwarder.text import suggest
from forwarder.yamlfile import Document, Location, UsageError, as_list

# A wheel carries the pack inside this package; a checkout has it at the top.
_PACKED = Path(__file__).parent / "builtin"
BUILTIN = _PACKED if _PACKED.is_dir() else Path(__file__).parents[2] / "rules"


@dataclass(frozen=True)
class RuleFile:
    """A rule, and where it was written."""

    rule: Rule
    document: Document
    override: Document | None = None

    def place(self, location: Location) -> str:
        """In the rule's file, or in the configuration if that is where this part comes from."""
        key, *rest = location
        if not self.override or not self.override.data.get(key):
            return self.document.place(location)
        if key == "except" and (own := int(rest[0]) - len(as_list(self.override.data[key]))) >= 0:
            return self.document.place([key, own, *rest[1:]])
        return self.override.place(location)


def read_rules(paths: Iterable[Path], lists: Lists) -> dict[str, RuleFile]:
    """Every rule under these paths, by id. The error, if any, lists the mistakes of all files."""
    rules: dict[str, RuleFile] = {}
    mistakes = []
    for file in _files(paths):
        try:
            for document in yamlfile.read(file):
                rule = document.parse(Rule, {"lists": lists})
                if rule.id in rules:
                    first = rules[rule.id].document.path
                    remedy = "Give this one another id, or tune that one with `overrides`"
                    raise document.error(["id"], f"`{rule.id}` is also the id of a rule in {first}. {remedy}.")
                rules[rule.id] = RuleFile(rule, document)
        except UsageError as mistake:
            mistakes.append(str(mistake))
    if mistakes:
        raise UsageError("\n".join(mistakes))
    return rules


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    seen = set()
    for file in (file for path in paths for file in yamlfile.find(path)):
        if file.resolve() not in seen:
            seen.add(file.resolve())
            yield file


def override(rules: dict[str, RuleFile], config: Document, lists: Lists, *, strict: bool = True) -> dict[str, RuleFile]:
    """The rules as the configuration tunes them. Unless `strict`, an override of an unknown rule is let pass."""
    tuned = dict(rules)
    for rule_id, changes in (config.data.get("overrides") or {}).items():
        if rule_id in rules and changes:
            written = config.part("overrides", rule_id)
            merged = replace(written, data=_merge(rules[rule_id].document.data, changes))
            tuned[rule_id] = replace(rules[rule_id], rule=merged.parse(Rule, {"lists": lists}), override=written)
            if tuned[rule_id].rule.id != rule_id:
                raise written.error(["id"], "an override cannot change a rule's id. Remove it.")
        elif strict and rule_id not in rules:
            hint = suggest(rule_id, rules) or " Remove this, or add the rule's file to `rules`."
            raise config.error(["overrides", rule_id], f"there is no such rule.{hint}")
    return tuned


def _merge(rule: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    exceptions = [*as_list(changes.get("except") or []), *as_list(rule.get("except") or [])]
    return {**rule, **changes, "except": exceptions or None}
