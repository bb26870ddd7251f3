"""Reading the files that people write, so that each mistake gets a file, a line and a remedy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, WithJsonSchema, model_validator
from pydantic_core import ErrorDetails

from forwarder.text import suggest
from forwarder.units import parse_duration

Location = Sequence[str | int]
FLAGS = Path("<flags>")  # In place of a file, when there is none.
M = TypeVar("M", bound=BaseModel)


class UsageError(Exception):
    """Something that the user can mend. The message says where and how, and needs no traceback."""


class MistakeAt(ValueError):
    """Raised by a validator to blame something inside the value that it was given."""

    def __init__(self, location: Location, message: str) -> None:
        super().__init__(message)
        self.location = tuple(location)


class Section(BaseModel):
    """A mapping in a file. Unknown keys are errors, and a key left empty has its default."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key not in known:
                hint = suggest(key, known) or f" The keys here are {', '.join(known)}."
                raise MistakeAt([key], f"unknown key.{' Put a space after the colon.' if ':' in key else hint}")
        return {key: value for key, value in data.items() if value is not None}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


Names = Annotated[list[str], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
_DURATION_SCHEMA = {"anyOf": [{"type": "string"}, {"const": 0}], "examples": ["90s", "1h30m", "7d"]}
Duration = Annotated[int, BeforeValidator(parse_duration), WithJsonSchema(_DURATION_SCHEMA)]


@dataclass(frozen=True)
class Document:
    path: Path
    node: yaml.Node
    data: Any

    def place(self, location: Location = ()) -> str:
        """`file:line` of the deepest part of `location` that is in the file, and the keys that lead there."""
        node, line, keys = self.node, self.node.start_mark.line, []
        for part in location:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for key, value in node.value:
                    if key.value == part:
                        node, line = value, key.start_mark.line
                        keys.append(_without_value(key.value))
        if self.path == FLAGS:
            return f"--{location[0]}: " if location else ""
        return f"{self.path}:{line + 1}: " + (f"{'.'.join(keys)}: " if keys else "")

    def part(self, *keys: str) -> "Document":
        """What lies under these keys, as a document of its own."""
        node, data = self.node, self.data
        for key in keys:
            node, data = next((value for name, value in node.value if name.value == key), node), data[key]
        return Document(self.path, node, data)

    def error(self, location: Location, message: str) -> UsageError:
        return UsageError(self.place(location) + message)

    def parse(self, model: type[M], context: object = None) -> M:
        try:
            return model.model_validate(self.data, context=context)
        except ValidationError as invalid:
            raise UsageError("\n".join(map(self._describe, invalid.errors()))) from None

    def _describe(self, error: ErrorDetails) -> str:
        # Never quotes the value, which may be a secret.
        location, cause = error["loc"], error.get("ctx", {}).get("error")
        if isinstance(cause, MistakeAt):
            location += cause.location
        if error["type"] == "missing":
            message = f"`{location[-1]}` is missing. Add it"
        elif error["type"] in ("model_type", "dict_type", "model_attributes_type"):
            message = "expected `key: value` entries here. Check the indentation, and the space after each colon"
            message += ". A channel is written `NAME: {url: URL}`" if location[:1] == ("notify",) else ""
        elif error["type"] in ("bool_parsing", "bool_type"):
            message = "expected true or false"
        else:
            message = str(cause or error["msg"].replace("Input should", "this should"))
        return self.place(location) + message + ("" if message.endswith((".", "?")) else ".")


def _without_value(key: str) -> str:
    """For want of a space, `token:s3cret` is all one key."""
    return key if key.startswith("$") else re.sub(":.+", ":…", key)


def read(path: Path) -> list[Document]:
    """The documents in a file, less the empty ones. Each item of a top-level list is a document of its own."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}. Check the path and its permissions.") from None
    try:
        roots = list(yaml.compose_all(source, yaml.CBaseLoader))
        nodes = [node for root in roots for node in (root.value if isinstance(root, yaml.SequenceNode) else [root])]
        documents = [Document(path, node, _construct(node, path, {})) for node in nodes]
    except yaml.MarkedYAMLError as error:
        raise UsageError(_syntax_error(path, source, error)) from None
    except yaml.YAMLError:
        raise UsageError(f"{path}: this is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{path}: an alias refers to itself, or the nesting is too deep.") from None
    return [document for document in documents if document.data is not None]


def find(path: Path) -> list[Path]:
    """A file itself, or the YAML files under a folder. Hidden ones are skipped, such as a ConfigMap's `..data`."""
    if not path.is_dir():
        return [path]
    names = glob("**", root_dir=path, recursive=True)  # noqa: PTH207 - `rglob` skips folders that are links
    return sorted(path / name for name in names if name.lower().endswith((".yaml", ".yml")))


def _syntax_error(path: Path, source: bytes, error: yaml.MarkedYAMLError) -> str:
    number = error.problem_mark.line if error.problem_mark else 0
    lines = source.splitlines()
    line = b"".join(lines[number : number + 1])
    if b"\t" in line:
        remedy = "Indent with spaces, not tabs"
    elif line.startswith(b"```"):
        remedy = "Remove the ``` lines, which came with text copied from Markdown"
    elif "\N{NO-BREAK SPACE}".encode() in b"".join(lines[max(number - 1, 0) : number + 1]):
        remedy = "Retype the no-break space in this line or the one before; it comes with text copied from a page"
    elif b"\\" in line and b'"' in line:
        remedy = "Put text that has a backslash in single quotes"
    elif b"${" in line:
        remedy = 'Put quotes around the value, as in "${env:NAME}"'
    else:
        remedy = "Check the indentation, and put quotes around text that has `: ` in it or starts with a symbol"
    return f"{path}:{number + 1}: not valid YAML: {error.problem}. {remedy}."


def _construct(node: yaml.Node, path: Path, built: dict[int, Any]) -> Any:
    if not node.tag.startswith("tag:yaml.org,"):  # `!env TOKEN` must not pass for the text TOKEN.
        raise UsageError(f"{path}:{node.start_mark.line + 1}: tags are not read. Quote text that starts with `!`.")
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else _plain_scalar(node.value)
    if id(node) not in built:  # An alias is built once, however often it is used.
        if isinstance(node, yaml.SequenceNode):
            built[id(node)] = [_construct(item, path, built) for item in node.value]
        else:
            built[id(node)] = _construct_mapping(node, path, built)
    return built[id(node)]


def _construct_mapping(node: yaml.Node, path: Path, built: dict[int, Any]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        place = f"{path}:{key.start_mark.line + 1}:"
        if not isinstance(key, yaml.ScalarNode):
            raise UsageError(f"{place} a key must be text. Put quotes around it.")
        if key.value in mapping:
            remedy = "Put `---` between two rules" if key.value == "id" else "Remove one, or merge the two"
            raise UsageError(f"{place} `{_without_value(key.value)}` is repeated. {remedy}.")
        mapping[key.value] = _construct(value, path, built)
    for merged in as_list(mapping.pop("<<", [])):
        if not isinstance(merged, dict):
            raise UsageError(f"{path}:{node.start_mark.line + 1}: `<<` takes a mapping, as in `<<: *name`.")
        mapping = merged | mapping
    return mapping


def _plain_scalar(text: str) -> object:
    """YAML 1.2, so `NO`, `on` and `12:30` are text. So is a number that would not print as it was typed: `007`."""
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return text.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    if re.fullmatch(r"-?[0-9]+\.[0-9]+", text) and repr(float(text)) == text:
        return float(text)
    return text
