"""Loading all that the service runs by: the configuration, and the rule and data files that it names."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from forwarder import yamlfile
from forwarder.config import Config
from forwarder.events.catalog import Catalog, load_catalog
from forwarder.rules.load import BUILTIN, RuleFile, override, read_rules
from forwarder.rules.model import Rule
from forwarder.yamlfile import Document, Location

DEFAULT_FILES = (Path("forwarder.yaml"), Path("forwarder.yml"))
RULE_KEYS = ("rules", "overrides", "lists", "agents")  # All that it takes to run the rules.
_REFERENCE = re.compile(r"\$\{(env|file):\s*([^}\s][^}]*)\}")
_BARE_REFERENCE = re.compile(r"\$\{[A-Z][A-Z0-9_]*\}")
_FOREIGN_REFERENCE = re.compile(r"\$\{\w+:.*\}|^\$([A-Z][A-Z0-9_]*|\(\w+\))$")
_MAY_QUOTE_SHELL = {"overrides", "lists", "match", "except"}


@dataclass(frozen=True)
class ConfigFile:
    config: Config
    document: Document = field(repr=False)  # With references filled in, where they were needed.
    inputs: list[Path]  # The file itself, and those that it refers to.

    def names(self, section: str) -> list[str]:
        """The channels or destinations in it, also where their secrets were not read."""
        return list(self.document.data.get(section) or ())


@dataclass(frozen=True)
class Settings:
    source: ConfigFile
    catalog: Catalog
    rule_files: dict[str, RuleFile]
    rule_paths: Sequence[Path] = ()  # The configured ones, or those of --rules.

    @property
    def config(self) -> Config:
        return self.source.config

    @property
    def rules(self) -> list[Rule]:
        return [file.rule for file in self.rule_files.values() if file.rule.enabled]

    def inputs(self) -> list[Path]:
        """Every file and folder whose change calls for a reload."""
        config = self.config
        certificates = [config.tls.cert, config.tls.key] if config.tls else []
        certificates += [target.ca_file for target in config.forward.values() if target.ca_file]
        return [*self.source.inputs, *self.rule_paths, *config.agents, *certificates]


def read_config(
    path: Path | None, *, only: Collection[str] | None = None, flags: dict[str, Any] | None = None
) -> ConfigFile:
    """The given file, else `forwarder.yaml` if there is one, else the defaults. `flags` replace its keys.

    With `only`, the other sections keep their defaults, so that a command works without secrets that it has no use for.
    """
    path = path or next(filter(Path.exists, DEFAULT_FILES), None)
    documents = yamlfile.read(path) if path else []
    document = (
        documents[0]
        if documents
        else Document(path or yamlfile.FLAGS, yaml.MappingNode("map", [], yaml.Mark("", 0, 0, 0, None, 0)), {})
    )
    if len(documents) > 1 or not isinstance(document.data, dict):
        raise documents[-1].error([], "expected one mapping of settings, such as `listen: 127.0.0.1:4318`.")
    inputs = [path] if path else []
    skipped = Config.model_fields.keys() - only if only is not None else ()
    data = document.data | (flags or {})
    used = {key: _fill(value, [key], document, inputs) for key, value in data.items() if key not in skipped}
    lists = used.get("lists")
    context = {
        "folder": document.path.parent,
        "lists": {name: yamlfile.as_list(items) for name, items in lists.items()} if isinstance(lists, dict) else {},
    }
    config = replace(document, data=used).parse(Config, context)
    return ConfigFile(config, replace(document, data=data | used), inputs)


def load_settings(source: ConfigFile, rule_paths: Sequence[Path] = (), *, tuned: bool = True) -> Settings:
    """`rule_paths` replace the configured rules. Unless `tuned`, rules are as their files have them."""
    config = source.config
    paths = [BUILTIN if str(path) == "builtin" else path for path in rule_paths] or config.rules
    rules = read_rules(paths, config.lists)
    if tuned:
        rules = override(rules, source.document, config.lists, strict=not rule_paths)
    return Settings(source, load_catalog(config.agents), rules, paths)


def require_tokens(source: ConfigFile) -> None:
    if not source.config.tokens and not source.config.listen.is_loopback:
        remedy = "Add `tokens` to the configuration, or listen on 127.0.0.1."
        raise source.document.error(
            ["listen"], f"without a token, anyone who reaches {source.config.listen} could send events. {remedy}"
        )


def _fill(value: Any, location: Location, document: Document, inputs: list[Path]) -> Any:
    """Replace `${env:NAME}` and `${file:PATH}`. This comes after parsing, so that no secret is read as YAML."""
    if isinstance(value, dict):
        return {key: _fill(item, [*location, key], document, inputs) for key, item in value.items()}
    if isinstance(value, list):
        return [_fill(item, [*location, index], document, inputs) for index, item in enumerate(value)]
    if not isinstance(value, str):
        return value
    if _MAY_QUOTE_SHELL.isdisjoint(location):  # Taken as it is, a mistyped reference would be a guessable token.
        if bare := _BARE_REFERENCE.search(value):
            raise document.error(location, f"to read the environment, write ${{env:{bare[0][2:]}.")
        if _FOREIGN_REFERENCE.search(_REFERENCE.sub("-", value)):
            raise document.error(location, "this would not be filled in. Write ${env:NAME} or ${file:PATH}.")

    def look_up(reference: re.Match[str]) -> str:
        kind, name = reference[1], reference[2].strip()
        if kind == "env":
            if not os.environ.get(name, "").strip():
                raise document.error(location, f"the environment variable {name} is not set, or is empty. Set it.")
            return os.environ[name].strip()
        inputs.append(document.path.parent / Path(name).expanduser())
        try:
            text = inputs[-1].read_text("utf-8-sig").strip()
        except (OSError, UnicodeError) as error:
            reason = getattr(error, "strerror", "it is not UTF-8 text")
            raise document.error(location, f"{inputs[-1]} cannot be read: {reason}. Check the file.") from None
        if not text:
            raise document.error(location, f"{inputs[-1]} is empty. Put the value in it.")
        return text

    return _REFERENCE.sub(look_up, value)
