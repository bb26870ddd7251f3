"""Masking secrets, at any depth and in linear time. Only the secret itself is replaced."""

import re
from functools import partial
from typing import Any

import re2

from forwarder.fields import as_number, bytes_as_base64
from forwarder.memo import Memo
from forwarder.operators import pattern_set

# The start of a word; in JSON text and URLs that can be right after `\n` or `%20`.
_START = r"(?:\b|_|\\[nrt]|%[0-9A-F]{2})"
_QUOTE = r"""\\*["']"""
_CREDENTIAL_KEY = (
    r"(?:passw(?:or)?d|passphrase|[_.-]pwd?|[_.-]pass|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private|account|signing|encryption|license)[_. -]?key)"
)
_ASSIGNED = rf"{_CREDENTIAL_KEY}(?:{_QUOTE})?[ \t]{{0,8}}(?::=|=>|[:=])[ \t]{{0,8}}"
_FLAG = rf"--[a-z-]{{0,24}}{_CREDENTIAL_KEY} +"
_BARE = r"""[^\s"'\\;&|,<>(){}\[\]`]"""

# (kind, pattern), the most specific first. In each, the one group that takes part is the secret.
_SECRETS = [
    ("private_key", r"(-----BEGIN[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,6}-----(?:[\w\s+/=:,]|\\+[nr/]|-[\w])*(?:-----END[A-Z ]{0,50}-----)?)"),  # noqa: E501
    ("aws_key", rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})\b"),
    ("google_key", rf"{_START}(AIza[\w-]{{35}}|ya29\.[\w.-]{{20,}}|GOCSPX-[\w-]{{20,}})"),
    ("github_token", rf"{_START}(gh[pousr]_[A-Za-z0-9]{{20,}}|github_pat_\w{{22,}})"),
    ("gitlab_token", rf"{_START}(glpat-[\w-]{{20,}})"),
    ("slack_token", rf"{_START}(xox[a-z]-[A-Za-z0-9-]{{10,}}|xapp-\d-[A-Za-z0-9-]{{10,}})"),
    ("slack_token", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    ("model_key", r"(?:^|[^\w-]|\\[nrt])(sk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|sk-[A-Za-z0-9]{20,})"),
    ("model_key", rf"{_START}((?:xai-|gsk_|hf_|pplx-)[A-Za-z0-9]{{30,}}|key_[0-9a-f]{{64}})"),
    ("service_key", rf"{_START}([sr]k_(?:live|test)_[A-Za-z0-9]{{16,}}|npm_[A-Za-z0-9]{{36}}|pypi-Ag[\w-]{{50,}})"),
    ("jwt", rf"{_START}(eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]*)"),
    ("url_password", r"""://[^\s/:"'\\]*:([^\s/"'\\]+)@"""),
    ("authorization", rf"(?i)authorization(?:{_QUOTE})? ?[:=] *(?:{_QUOTE})?(?:[a-z]{{3,10}} +)?({_BARE}{{4,}})"),
    ("authorization", r"\b[Bb]earer +([\w.~+/=-]{16,})"),
    ("credential", rf"""\bcurl\b[^\n]{{0,200}}? (?:-u|--user) ?(?:{_QUOTE})?[^\s:"'\\]*:({_BARE}+)"""),
    ("credential", rf"""(?i)(?:{_ASSIGNED}|{_FLAG})(?:"((?:[^"\\\n]|\\.)+)"|\\+"([^"\\\n]+)|'([^'"\n]+)|({_BARE}+[(\[]?))"""),  # noqa: E501
]  # fmt: skip
_present_in = pattern_set([pattern for _, pattern in _SECRETS]).Match
_PATTERNS = [re2.compile(pattern.encode()) for _, pattern in _SECRETS]
# What follows `token =` in code and prose: a variable, a call, a type, a count, or a mask.
_NO_SECRET = re.compile(
    rb"[$<{=]|\[masked:|\*+$|[\w.]+[(\[]$|(?i:true|false|null|none|nil|str|string|undefined|bearer|basic|\[redacted\])$"
)
_is_credential_key = Memo[str, bool](lambda key: re.search(rf"(?i){_CREDENTIAL_KEY}$", "_" + key[-40:]) is not None)


def mask(key: str, value: Any, found: set[str], secret: bool = False) -> Any:
    """`value`, which sits under `key`, with its secrets masked. Their kinds are added to `found`."""
    secret = secret or _is_credential_key[key]
    if isinstance(value, dict):
        # Under `credentials` all is secret; under `token`, a map is more likely counts.
        inherited = secret and not key.lower().endswith("token")
        return {mask_text(name, found): mask(name, item, found, inherited) for name, item in value.items()}
    if isinstance(value, list):
        return [mask(key, item, found, secret) for item in value]
    if isinstance(value, bytes):
        return _label("credential", found) if secret else bytes_as_base64(_mask_bytes(value, found))
    masked = mask_text(value, found) if isinstance(value, str) else value
    if secret and masked == value and not _is_harmless(key, value):
        return _label("credential", found)
    return masked


def mask_text(text: str, found: set[str]) -> str:
    if len(text) < 6:
        return text
    data = text.encode()
    masked = _mask_bytes(data, found)
    return text if masked is data else masked.decode(errors="replace")


def _mask_bytes(data: bytes, found: set[str]) -> bytes:
    for index in sorted(_present_in(data) or ()):
        data = _PATTERNS[index].sub(partial(_replace, _SECRETS[index][0], found), data)
    return data


def _replace(kind: str, found: set[str], match: Any) -> bytes:
    whole: bytes = match[0]
    start, end = (position - match.start() for position in match.span(match.lastindex))
    secret, lead = whole[start:end], whole[:start].lower()
    # Masking a command substitution would hide it from the rules.
    if _NO_SECRET.match(secret) or b"$(" in secret or (b"token" in lead and _is_count(secret.decode("latin-1"))):
        return whole
    label = _label(kind, found)
    is_json_number = lead.rstrip().endswith(b'":')  # JSON text must stay JSON.
    return whole[:start] + (f'"{label}"' if is_json_number else label).encode() + whole[end:]


def _is_count(value: Any) -> bool:
    number = as_number(value)
    return number is not None and number < 10**10


def _is_harmless(key: str, value: Any) -> bool:
    if value is None or value == "" or isinstance(value, bool):
        return True
    return (
        str(value).startswith("[masked:") or value in ("true", "false") or ("token" in key.lower() and _is_count(value))
    )


def _label(kind: str, found: set[str]) -> str:
    found.add(kind)
    return f"[masked:{kind}]"
