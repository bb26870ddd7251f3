"""Hiding content leaves no copy of it behind."""

import copy
import json

import pytest

from forwarder.events.content import HIDDEN, shown, without_content
from forwarder.fields import getter
from tests.support.wire import CURSOR, event_of, events_of, log, logs

PRIVATE = "the merger closes friday"
SHELL = {"cursor.tool.name": "shell", "cursor.conversation.tool_io.direction": "arguments"}
ARGUMENTS = json.dumps({"command": "ls", "reason": PRIVATE})


@pytest.mark.parametrize(
    ("record", "resource"),
    [
        (log("cursor.conversation.user_message", body=PRIVATE), CURSOR),
        (log("cursor.conversation.assistant_message", body={"parts": [PRIVATE]}), CURSOR),
        (log("cursor.conversation.tool_io", SHELL, json.dumps({"command": PRIVATE})), CURSOR),
        (log("cursor.grok_bot.shell_command", {"cursor.grok_bot.shell.command": PRIVATE}), CURSOR),
        (log("cursor.api.request", {"cursor.grok_bot.shell.command": PRIVATE}), CURSOR),
        (log("cursor.api.request", {"cursor.conversation.content_truncated": True}, PRIVATE), CURSOR),
        (log("cursor.new.thing", body=PRIVATE), CURSOR),
        (log(body=PRIVATE), {}),
        (log("chat", {"gen_ai.input.messages": [{"content": PRIVATE}]}), {}),
        (log("chat"), {"gen_ai.system_instructions": PRIVATE}),
    ],
)
def test_no_copy_of_content_is_left_and_the_event_itself_is_untouched(record, resource):
    [event] = events_of(logs(record, resource=resource))
    before = copy.deepcopy(event)
    assert PRIVATE not in json.dumps(without_content(event))
    assert event == before
    assert PRIVATE in json.dumps(event)


def test_an_event_without_content_is_left_whole():
    event = event_of("cursor.hook.execution_complete", {"cursor.hook.name": "lint"}, "hook_execution_complete")
    assert without_content(event) == event


def test_a_body_that_was_never_there_is_not_made_up():
    assert "body" not in without_content(event_of("new.thing"))


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("body", HIDDEN),
        ("$.body", HIDDEN),
        ("$.body.reason", HIDDEN),
        ("$..reason", HIDDEN),
        ("$.*", HIDDEN),
        ("gen_ai.prompt", HIDDEN),
        ("attributes", HIDDEN),
        ("$.attributes['gen_ai.prompt']", HIDDEN),
        ("command", "ls"),
        ("tool", "shell"),
        ("$.attributes['cursor.tool.name']", "shell"),
        ("$.body.missing", None),
    ],
)
def test_an_alert_shows_the_command_but_no_other_content_however_it_is_reached(key, expected):
    event = event_of("cursor.conversation.tool_io", SHELL | {"gen_ai.prompt": PRIVATE}, ARGUMENTS)
    assert shown(getter(key), event) == expected
