"""What the configuration file says."""

import ipaddress
import os
import re
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    SecretStr,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from forwarder.conditions import Narrowed
from forwarder.rules.load import BUILTIN
from forwarder.rules.model import Identifier, Severity
from forwarder.text import suggest
from forwarder.units import DAY, GIB, MIB, MINUTE
from forwarder.yamlfile import Duration, MistakeAt, Section, as_list


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @classmethod
    def parse(cls, value: object) -> "Address":
        host, _, port = str(value).strip().rpartition(":")
        if not (host and port.isdecimal() and int(port) < 65536) or "/" in host:
            raise ValueError("expected HOST:PORT, as in 127.0.0.1:4318 or 0.0.0.0:4318")
        return cls(host.strip("[]"), int(port))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def _path(value: object, info: ValidationInfo) -> Path:
    if not (isinstance(value, str | int | Path) and str(value).strip()):
        raise ValueError("expected a path")
    return Path((info.context or {}).get("folder", "."), Path(str(value)).expanduser())


def _existing(path: Path) -> Path:
    if not os.access(path, os.R_OK):  # The value is not quoted: it may be a key, given in place of its path.
        raise ValueError("this path does not exist, or cannot be read. A relative one starts at this file's folder")
    return path


def _header_safe(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value().strip()
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("this must be one line of ASCII text, and not empty")
    return SecretStr(text)


def _like(pattern: str, remedy: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(remedy)
        return text

    return AfterValidator(check)


def _http_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        is_http = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:  # Its message quotes a part of the address, which may be a password.
        raise ValueError("the address has a malformed host or port") from None
    if not is_http:
        raise ValueError("expected an address that starts with https:// or http://")
    return parts.geturl().rstrip("/")


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    if parts.username or parts.password or parts.query:
        raise ValueError("leave credentials and queries out of the address. They have keys of their own")
    return url


def _store(value: object, info: ValidationInfo) -> Path | str:
    text = str(value)
    if "://" in text and not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("expected a folder, or a URL that starts with postgresql://")
    return text if "://" in text else _path(value, info)


def _size(value: object) -> int:
    """`GiB` and Kubernetes' `Gi` are powers of 1024; `GB` and `G` are powers of 1000."""
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([kmgt])(i?)b?", str(value).strip().lower())
    if not found:
        raise ValueError("expected a size. Give a number with a unit, as in 500MiB or 10GiB")
    size = int(float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1))
    if size < 8 * MIB:
        raise ValueError("this is too small. The least is 8MiB")
    return size


def _list(value: object) -> list[Any]:
    if value is None or not all(isinstance(item, str | int | float) for item in as_list(value)):
        raise ValueError("expected a list of plain values, as in [ana@example.com, bo@example.com]")
    return as_list(value)


def _changes(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(f"expected the keys to change, as in {{enabled: {str(value).lower()}}}")
    return value


Listen = Annotated[Address, PlainValidator(Address.parse), WithJsonSchema({"type": "string"})]
File = Annotated[Path, BeforeValidator(_path), AfterValidator(_existing)]
Secret = Annotated[SecretStr, AfterValidator(_header_safe)]
Url = Annotated[str, AfterValidator(_http_url), AfterValidator(_without_secrets)]
RulePath = Annotated[File, BeforeValidator(lambda path: BUILTIN if path == "builtin" else path)]
HeaderName = Annotated[str, _like(r"[A-Za-z0-9_-]+", "a header's name has only letters, digits, `-` and `_`")]
IndexName = Annotated[
    str, _like(r"[a-z0-9][a-z0-9._+-]*", "use lower-case letters, digits and `._+-`, as in logs-forwarder-default")
]
_AnyCase = BeforeValidator(lambda value: str(value).lower())
_OneOrMany = BeforeValidator(as_list, json_schema_input_type=str | list[str])


class Tls(Section):
    cert: File
    key: File

    @model_validator(mode="after")
    def _loads(self) -> Self:
        self.context()
        return self

    def context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self.cert, self.key, password="")
        except OSError:
            raise ValueError(
                "`cert` and `key` must be readable PEM files that belong together, with no password"
            ) from None
        return context


class Route(Narrowed):
    """A channel under `notify`."""

    url: SecretStr
    """Any Apprise URL."""
    min_severity: Severity = "medium"
    burst: int = Field(10, ge=1)
    """Messages a minute that go out singly. The rest go in a digest."""
    when_quiet: bool = False
    """Also say when an alert closes. PagerDuty resolves its incident."""
    stalled_after: Duration = MINUTE
    """How long it may fail before that is reported."""

    @model_validator(mode="after")
    def _is_apprise_url(self) -> Self:
        from forwarder.notify.services import parse_url  # Apprise is slow to import, and most commands do without it.

        if not parse_url(self.url.get_secret_value()):
            example = "as in slack://TOKEN_A/TOKEN_B/TOKEN_C or mailtos://USER:PASSWORD@HOST?to=ADDRESS"
            example += ". A plain webhook is jsons://HOST/PATH"
            raise MistakeAt(["url"], f"Apprise cannot use this. Give one of its URLs, {example}")
        return self


class Target(Narrowed):
    """A destination under `forward`."""

    url: Url
    ca_file: File | None = None
    """The authority that signed its certificate, if the system does not know it."""
    proxy: Annotated[str, AfterValidator(_http_url)] | None = Field(None, repr=False)
    """An HTTP proxy to reach it through. The address may hold a user and a password."""
    gzip: bool = True
    content: bool = True
    """Whether it gets prompts, replies, commands, and tools' input and output."""
    stalled_after: Duration = MINUTE
    """How long it may fail before that is reported."""

    @model_validator(mode="after")
    def _loads(self) -> Self:
        if self.ca_file:
            self.context()
        return self

    def context(self) -> ssl.SSLContext:
        try:
            return ssl.create_default_context(cafile=self.ca_file)
        except OSError:
            raise MistakeAt(["ca_file"], "this must be a readable PEM file with a certificate in it") from None


class SplunkTarget(Target):
    type: Literal["splunk"]
    token: Secret
    index: str | None = None
    sourcetype: str = "forwarder"
    acknowledge: bool = False
    """Insist on indexer acknowledgement. It is used anyway when the token demands it."""


class ElasticTarget(Target):
    type: Literal["elastic"]
    api_key: Secret | None = None
    username: str | None = None
    password: SecretStr | None = None
    index: IndexName = "logs-forwarder-default"
    """The data stream."""

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if bool(self.username) != bool(self.password) or (self.api_key and self.username):
            raise ValueError("give `api_key`, or `username` and `password`, or none of them")
        return self


class OtlpTarget(Target):
    type: Literal["otlp"]
    headers: dict[HeaderName, Secret] = {}


def _has_type(data: Any) -> Any:
    types = ["splunk", "elastic", "otlp"]
    if isinstance(data, dict) and data.get("type") not in types:
        hint = " OpenSearch is `elastic`." if data.get("type") == "opensearch" else suggest(data.get("type"), types)
        raise MistakeAt(["type"], f"`type` must be one of {', '.join(types)}.{hint}")
    return data


AnyTarget = Annotated[
    SplunkTarget | ElasticTarget | OtlpTarget, Field(discriminator="type"), BeforeValidator(_has_type)
]


class Token(NamedTuple):
    sender: str | None
    secret: SecretStr


def _tokens(value: object) -> list[Token]:
    tokens: list[Token] = []
    for name, text in value.items() if isinstance(value, dict) else enumerate(as_list(value)):
        if type(text) not in (str, int):
            raise MistakeAt([name], "expected a list of tokens, or a mapping from senders' names to tokens")
        try:
            token = Token(name if isinstance(name, str) else None, _header_safe(SecretStr(str(text))))
        except ValueError as mistake:
            raise MistakeAt([name], str(mistake)) from None
        tokens.append(token)
    return tokens


class Config(Section):
    listen: Listen = Address("127.0.0.1", 4318)
    """Where OTLP is received."""
    tls: Tls | None = None
    tokens: Annotated[list[Token], PlainValidator(_tokens, json_schema_input_type=list[str] | dict[str, str])] = []
    """Senders' bearer tokens: a list, or a mapping whose names are stamped on events as `sender`."""
    admin: Listen = Address("127.0.0.1", 4319)
    """Where the console and /metrics are served."""
    admin_token: Secret | None = None
    """The console's credential. By default one is generated."""
    admin_url: Url | None = None
    """Where people reach the console. Notifications link to it."""
    store: Annotated[Path | str, PlainValidator(_store, json_schema_input_type=str)] = Field(
        "forwarder-data", validate_default=True, repr=False
    )
    """A folder, or a postgresql:// URL."""
    max_size: Annotated[int, PlainValidator(_size, json_schema_input_type=str)] = 10 * GIB
    """The most that the store may hold."""
    retention: Duration = 7 * DAY
    """How long delivered events are kept, for evidence and replay."""
    rules: Annotated[list[RulePath], _OneOrMany] = [BUILTIN]
    """Rule files and folders; `builtin` is the pack."""
    agents: Annotated[list[File], _OneOrMany] = []
    """Data files, or folders of them, for further agents."""
    overrides: dict[str, Annotated[dict[str, Any] | None, BeforeValidator(_changes)]] = {}
    """Changes to rules, by id. `except` adds to the rule's own; other keys replace."""
    lists: dict[str, Annotated[list[str | int | float | bool], BeforeValidator(_list)]] = {}
    """For the `in` operator."""
    notify: dict[Identifier, Route] = {}
    forward: dict[Identifier, AnyTarget] = {}
    log_format: Annotated[Literal["text", "json"], _AnyCase] = "text"
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _AnyCase] = "info"

    @model_validator(mode="after")
    def _own_admin_token(self) -> Self:
        if self.admin_token in [token.secret for token in self.tokens]:
            raise MistakeAt(["admin_token"], "senders have this token, so they could silence alerts. Use another")
        return self
