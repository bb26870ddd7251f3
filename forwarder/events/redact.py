"""Masking secrets, at any depth and in linear time. Only the secret itself is replaced.

A secret with a known form is masked wherever it stands. One known only by what precedes it, as in `password=...`,
is first told apart from the variables, types and prose that stand there in source code and its documentation.
"""

import re
from typing import Any

import re2

from forwarder.fields import as_number, bytes_as_base64
from forwarder.memo import Memo
from forwarder.operators import pattern_set

# The start of a word; in JSON text and URLs that can be right after `\n` or `%20`.
_ESCAPE = r"\\[nrt]|\\u00[0-9a-f]{2}|%[0-9A-F]{2}"
_START = rf"(?:\b|_|{_ESCAPE})"
_QUOTE = r"""\\*["']"""
_PASSWORD_KEY = r"passw(?:or)?d|passphrase|[_.;-]pwd?|[_.-]pass"
_CREDENTIAL_KEY = (
    rf"(?:{_PASSWORD_KEY}|secret|token|credentials?|authorization|cookie|secret_key_base"
    r"|(?:api|access|secret|private|account|signing|encryption|license|master|subscription)[_. -]?key)"
)
_ASSIGNED = rf"{_CREDENTIAL_KEY}(?:{_QUOTE}\]?)?[ \t]*(?::=|=>|[:=])[ \t]*"
_FLAG = rf"--[a-z-]*{_CREDENTIAL_KEY}(?: +|{_QUOTE}, ?)"  # Also in a list of arguments, as JSON text.
_BARE = r"""[^\s"'\\;&|,<>(){}\[\]`]"""
# In quotes, which a cut may have left open; in escaped quotes; or bare.
_VALUE = (
    r"""(?:"((?:[^"\\\n]|\\.)+)(?:"|\\?$)|\\"((?:[^"\\\n]|\\\\\\.|\\\\[^"\\]|\\u)+)|\\+"([^"\\\n]+)"""
    rf"""|'([^'"\n]+)|({_BARE}+))"""
)
_MASK = r"\[masked:\w+\]"
# Between the lines of a key: line ends, however written, and the quotes, numbers and marks of code and listings.
_PEM_GAP = r"""(?:[\s\d"',+|>#:→]|\\+[nrt"]|(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.-]*)*"""
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\+/)"
_PEM_END = rf"(?:{_PEM_GAP}{_BASE64}*){{2}}{_PEM_GAP}-----END[A-Z ]*-----|(?:\n|\\+n){_BASE64}+$"

# (kind, pattern), the most specific first. In each, the one group that takes part is the secret.
_BY_FORM = [
    ("private_key", rf"(-----BEGIN[A-Z ]*PRIVATE KEY[A-Z ]*-----(?:{_PEM_GAP}{_BASE64}{{16,}})+(?:{_PEM_END})?)"),
    ("aws_key", rf"{_START}((?:AKIA|ASIA)[A-Z0-9]{{16}})\b"),
    ("google_key", rf"{_START}(AIza[\w-]{{35,}}|ya29\.[\w.-]{{20,}}|GOCSPX-[\w-]{{20,}})"),
    ("github_token", rf"{_START}(gh[pousr]_[A-Za-z0-9]{{20,}}|github_pat_\w{{22,}})"),
    ("gitlab_token", rf"{_START}(glpat-[\w-]{{20,}})"),
    ("slack_token", rf"{_START}((?:xox[a-z]|xapp)-\d[A-Za-z0-9-]{{9,}})"),
    ("slack_token", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    ("model_key", rf"(?:^|[^\w-]|{_ESCAPE})(sk-(?:ant|proj|or|svcacct|admin)-[\w-]{{16,}}|sk-[A-Za-z0-9]{{20,}})"),
    ("model_key", rf"(?:\b|{_ESCAPE})((?:xai-|gsk_|hf_|pplx-)[A-Za-z0-9]{{30,}}|key_[0-9a-f]{{64}})"),
    ("service_key", rf"{_START}([sr]k_(?:live|test)_[A-Za-z0-9]{{16,}}|npm_[A-Za-z0-9]{{36}}|pypi-Ag[\w-]{{50,}})"),
    ("jwt", rf"{_START}(eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]*)"),
]
_BY_PLACE = [
    ("url_password", rf""":(?:\\*/){{2}}(?:{_MASK}|[^\s/:"'\\\[])*:([^\s/"'\\]+)@"""),
    ("url_password", r"[?&](?:sig|X-Amz-Signature|X-Goog-Signature)=([\w%+/=-]{20,})"),
    ("authorization", rf"(?i)authorization(?:{_QUOTE})? ?[:=] *(?:{_QUOTE})?(?:bearer|basic) +({_BARE}+)"),
    ("credential", rf"""\bcurl\b[^\n|;&]*? (?:-u|--user)[ =]?(?:{_QUOTE})?[^\s:"'\\\[]*:({_MASK}|{_BARE}+)"""),
    ("credential", rf"\b(?:mysql(?:dump)?\b[^\n|;&]*? -p|sshpass -p ?)(?:{_QUOTE})?({_MASK}|{_BARE}+)"),
    ("credential", r"""(?i)\bcookie: *([\w-]+=[^\s"'\\;]+(?:; *[\w-]+=[^\s"'\\;]*)*)"""),
]
_BY_NAME = [
    ("authorization", rf"(?i)authorization(?:{_QUOTE})? ?[:=] *(?:{_QUOTE})?(?:[a-z]{{3,10}} +)?({_BARE}{{8,}})"),
    ("authorization", r"\b[Bb]earer +([\w.~+/=-]{16,})"),
    ("credential", rf"(?i)(?:{_ASSIGNED}|{_FLAG}){_VALUE}"),
]
_SECRETS = [*_BY_FORM, *_BY_PLACE, *_BY_NAME]
_present_in = pattern_set([pattern for _, pattern in _SECRETS]).Match
_PATTERNS = [re2.compile(pattern.encode()) for _, pattern in _SECRETS]

_JUDGED = 200  # The start of a value, or the end of what leads up to it, says enough.
_is_masked = re.compile(rf"(?:\w+ )?{_MASK}").fullmatch
_is_stand_in = re.compile(
    r"(?:\w+ )?(?:\$(?:[A-Z_\d]*|[A-Za-z_:.-]+|[({].*)|[$#%]?\{.*|<.*>|%\w+%|%(?:\(\w+\))?[srdv]|[*.…•]+|[xX]{3,})"
    r"|(?i:true|false|null|none|nil|undefined|\[?redacted\]?|your[\w -]*)|.*\.\.\.|--[a-z-]+"
    r"|(?:~|\.\.?|/(?:home|Users|root|etc|var|run|tmp|opt|usr|srv|mnt|app|work\w*))/.*"
).fullmatch
# Words, joined as in prose or in a name. Random text soon has a digit, or capitals and small letters out of turn.
_is_words = re.compile(
    r"(?:[A-Z]?[a-z]{2,15}+(?![a-z])|[A-Z]{2,15}+(?![A-Z])|Id|Or|To|Of|Is|By|^[a-z]|[A-Za-z](?![A-Za-z])|[\W_])++"
).fullmatch
_is_code = re.compile(r"=.*|[*!@:]*[A-Za-z_]\w{0,19}(?:(?:[?!]?\.|::)[A-Za-z_]\w{0,19})+[!?:-]?").fullmatch
_is_numbered_name = re.compile(r"_*[a-z]{1,12}\d{0,3}(?:(?:_[a-z]|[A-Z][a-z])[a-z]{1,12}\d{0,3})*").fullmatch
_is_label = re.compile(rf"[A-Z_]+_[A-Z]+|(?i:(?:[a-z]+ )+{_CREDENTIAL_KEY}\W*)|#[0-9A-Fa-f]{{6}}").fullmatch
_names_password = re.compile(rf"(?i)(?:{_PASSWORD_KEY})\W*$").search
_names_credential = re.compile(rf"(?i){_CREDENTIAL_KEY}$").search
_is_setting = re.compile(r"(?:[A-Z]=|--[a-z-]+=)\W*$").search  # As in a shell or an .env file.
_NOT_PASSWORDS = {"str", "string", "bytes", "bool", "boolean", "int", "any", "text", "optional", "required", "value"}
_is_credential_key = Memo[str, bool](lambda key: _names_credential("_" + key[-40:]) is not None)


def mask(key: str, value: Any, found: set[str], secret: bool = False) -> Any:
    """`value`, which sits under `key`, with its secrets masked. Their kinds are added to `found`."""
    secret = secret or _is_credential_key[key]
    if isinstance(value, dict):
        # Under `credentials` all is secret; under `token`, a map is more likely counts.
        inherited = secret and key[-5:].lower() != "token"
        return {mask_text(name, found): mask(name, item, found, inherited) for name, item in value.items()}
    if isinstance(value, list):
        # In a list of arguments, a flag is the key of what follows it.
        flags = (
            item if type(item) is str and item.startswith("--") and len(item) < 40 else "" for item in ["", *value]
        )
        return [mask(flag or key[-40:], item, found, secret) for flag, item in zip(flags, value)]
    if isinstance(value, bytes):
        return _label("credential", found) if secret else bytes_as_base64(_mask_bytes(value, found))
    masked = mask_text(value, found) if isinstance(value, str) else value
    return _label("credential", found) if secret and not _is_harmless(key, masked) else masked


def mask_text(text: str, found: set[str]) -> str:
    if len(text) < 6:
        return text
    data = text.encode()
    masked = _mask_bytes(data, found)
    return text if masked is data else masked.decode(errors="replace")


def _mask_bytes(data: bytes, found: set[str]) -> bytes:
    for index in sorted(_present_in(data) or ()):
        masked, done, position = bytearray(), 0, 0
        while match := _PATTERNS[index].search(data, position):
            start, end = match.span(match.lastindex)
            lead = data[max(match.start(), start - _JUDGED) : start].decode(errors="replace")
            if index < len(_BY_FORM) or _is_secret(index, lead, data[start:end], data[end : end + 2]):
                # JSON text must stay JSON, so a number's mask gets the quotes that its key has.
                quote = re.search(r'(\\*")\s*:\s*$', lead)
                label = _label(_SECRETS[index][0], found)
                masked += data[done:start] + (f"{quote[1]}{label}{quote[1]}" if quote else label).encode()
                done = position = end
            else:
                position = max(start, end - _JUDGED)  # What was passed over may hold a secret of its own.
        if done:
            data = b"".join([masked, data[done:]])
    return data


def _is_secret(index: int, lead: str, value: bytes, after: bytes) -> bool:
    text = value[:_JUDGED].decode(errors="replace")
    # Masking a command substitution would hide it from the rules.
    if _is_masked(text) or _is_stand_in(text) or b"$(" in value or value.count(b"`") > 1:
        return False
    if index < len(_BY_FORM) + len(_BY_PLACE):
        return not re.match(r"\d{2,5}[?#,]|[A-Z_]*(?:TOKEN|KEY)$|token$", text)  # A port, or a name for the secret.
    if len(text) < 4 or _letters(lead).endswith(_letters(text) or "\n") or text.lower() in _NOT_PASSWORDS:
        return False  # As in `api_key=api_key`.
    if _is_count(text):
        return "token" not in lead.lower()
    return _is_quoted_secret(lead, text) if lead.endswith(("'", '"')) else _is_bare_secret(lead, text, after)


def _is_quoted_secret(lead: str, text: str) -> bool:
    if re.match(r"[\s,:;)\]}]|\+.*\+$|\.\w+\(", text):  # The quote closed a string, as in `"token: " + token`.
        return False
    if _is_setting(lead):
        return True
    if _is_label(text) or _names_password(lead):
        return not _is_label(text)
    if len(text) < 6 or " " in text or "://" in text:
        return False
    # Words can make a secret or a key, as in `my-signing-phrase`; a token made of words is a lexer's.
    return not _is_words(text) or _letters(lead).endswith(("secret", "key"))


def _is_bare_secret(lead: str, text: str, after: bytes) -> bool:
    if after[:1] in (b"(", b"[", b"<") or (after[:1] in (b",", b")") and _is_words(text)):
        return False
    if _is_setting(lead):
        return text[0] != "=" and not (text.isupper() and _names_credential(text))
    if _is_code(text):
        return False
    if not _is_words(text):
        is_variable = _is_numbered_name(text) and (lead.endswith(" = ") or after[:1] in (b",", b")", b";"))
        return not (is_variable and ("_" in text or not _names_password(lead))) and len(text) >= 6
    # A word is a variable or prose, unless it is all that a password's line holds.
    is_last = after[:1] in b"\r\n\\\"'&" or after == b" -" or lead.endswith("=")
    return bool(_names_password(lead) and is_last and text.isalpha() and text.islower() and not lead.endswith(" = "))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _is_count(value: Any) -> bool:
    number = as_number(value)
    return number is not None and number < 10**10


def _is_harmless(key: str, value: Any) -> bool:
    if value is None or value == "" or isinstance(value, bool):
        return True
    if isinstance(value, str) and len(value) <= _JUDGED and (_is_masked(value) or _is_stand_in(value)):
        return True
    return "token" in key[-40:].lower() and _is_count(value)


def _label(kind: str, found: set[str]) -> str:
    found.add(kind)
    return f"[masked:{kind}]"
