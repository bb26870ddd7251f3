"""Reading the console as a browser would, and the events that its tests share."""

import html
import json
import re
from urllib.parse import urlencode, urljoin

from forwarder.units import SECOND, iso, iso_from_nanos
from tests.support.process import cursor_event, eventually, fetch

START = 20_800 * 86_400 * SECOND


class Page:
    def __init__(self, status, headers, body):
        self.status, self.headers, self.html = status, headers, body.decode()

    @property
    def text(self):
        return _text(self.html)

    def part(self, name):
        """The section with this id."""
        return Page(self.status, {}, re.search(f'(?s)<section[^>]* id="{name}">.*?</section>', self.html)[0].encode())

    def rows(self):
        """What each record says before it is opened, less its time."""
        return [_text(row)[9:] for row in re.findall("(?s)<summary>(.*?)</summary>", self.html)]

    def link(self, rel):
        found = re.search(f'rel="{rel}" href="([^"#]*)', self.html)
        return found and html.unescape(found[1])

    @property
    def form_key(self):
        return re.search('name="form_key" value="([^"]*)', self.html)[1]


def _text(markup):
    return " ".join(html.unescape(re.sub(r"(?s)<svg.*?</svg>|<[^>]*>", " ", markup)).split())


class Browser:
    def __init__(self, service, **headers):
        self.service, self.headers = service, headers

    def sign_in(self):
        link = self.service.run("console", "--admin", self.service.admin_url.removeprefix("http://")).stdout.strip()
        self.headers["Cookie"] = self.get(link).headers["Set-Cookie"].partition(";")[0]
        return self

    def get(self, path, **headers):
        return Page(*fetch(urljoin(self.service.admin_url, path), headers=self.headers | headers))

    def post(self, path, form, **headers):
        return Page(*fetch(self.service.admin_url + path, urlencode(form), self.headers | headers))

    def alert_about(self, text):
        """The path of the alert that has this in its message, once there is one."""
        pattern = rf'(?s)href="\.(/alerts/\w+)"(?:(?!</li>).)*{re.escape(html.escape(text))}'
        return eventually(lambda: re.search(pattern, self.get("/").html))[1]


def at(seconds):
    return iso_from_nanos(int(START + seconds * SECOND) * 1000)


def in_conversation(conversation, name, seconds, attributes=(), **fields):
    return cursor_event(name, {"cursor.conversation.id": conversation, **dict(attributes)}, time=at(seconds), **fields)


def failed_hook(conversation, seconds=0):
    """It raises an alert of its own, about a hook that is named after the conversation."""
    hook = {"cursor.hook.name": conversation, "cursor.hook.outcome": "failed"}
    return in_conversation(conversation, "hook.execution_complete", seconds, hook)


def command(conversation, seconds, text, **place):
    attributes = {f"cursor.grok_bot.{key.replace('__', '.')}": value for key, value in place.items()}
    attributes["cursor.grok_bot.shell.command"] = text
    return in_conversation(conversation, "grok_bot.shell_command", seconds, attributes)


def row(conversation, seconds, content="", role="assistant", **metadata):
    body = {"session_id": conversation, "role": role, "content": content, "metadata": metadata}
    return {"time": at(seconds), "body": json.dumps(body), "resource": {"service.name": "helpdesk"}}


def envelope(model, seconds, wait, reasoning, output, prompt=None, **changes):
    total = wait + reasoning + output
    return {
        "v": 1,
        "kind": "agent",
        "round": 2 if prompt is None else 1,
        "attempt": 1,
        "model": {"id": model},
        "prompt_received_at": None if prompt is None else iso(START + prompt * SECOND),
        "request_at": iso(START + seconds * SECOND),
        "response_end_at": iso(START + seconds * SECOND + total * 1000),
        "ms": {"net_ttft": wait, "thinking": reasoning, "output": output, "total": total},
    } | changes
