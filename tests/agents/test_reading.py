"""The corners of reading an agent's records, which need no running service."""

import json

import pytest

from forwarder.events.content import without_content
from tests.agents.cases import PRIVATE, text
from tests.support.wire import event_of, events_of, log, logs


def command_in(arguments):
    attributes = {"event.name": "codex.tool_result", "tool_name": "shell", "arguments": arguments}
    return event_of("", attributes).get("command")


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ('{"command":"rm -rf /', "rm -rf /"),
        ('{"command":"rm -rf /\\u00', "rm -rf /"),
        ('{"command":"rm -rf /\\…[truncated]', "rm -rf /"),
        ('{"command":"rm -rf /\n[truncated]', "rm -rf /"),
        ('{"command":"rm -rf /","timeout":12…[truncated]', "rm -rf /"),
        ('{"why":"half an emoji \\ud83d…","command":"rm -rf /"}', "rm -rf /"),
        ('{"command":["rm","-rf","/', "rm -rf /"),
        ('{"command":["zsh","-c","cd /\\nrm -rf ."]}', "cd /\nrm -rf ."),
        ('{"comm', None),
        ('{"command":[]}', None),
        ('["command"]', None),
        ("rm -rf /", None),
        pytest.param("[" * 100_000, None, id="deep"),
        pytest.param('{"n":' + "9" * 10_000 + ",…", None, id="huge number"),
    ],
)
def test_a_command_is_read_from_whatever_is_sound_of_json_text(arguments, command):
    assert command_in(arguments) == command


def test_a_password_in_an_argument_of_its_own_is_masked_in_the_command():
    command = command_in(text(command=["deploy", "--password", "tr0ub4dor-3"]))
    assert command == "deploy --password [masked:credential]"


@pytest.mark.parametrize(
    ("service", "attributes", "event", "agent"),
    [
        ("claude-code-desktop", {"event.name": "auth"}, "claude_code.auth", "claude_code"),
        ("renamed", {"event.name": "gemini_cli.config"}, "gemini_cli.config", "gemini_cli"),
        ("renamed", {"event.name": "copilot_chat.tool.call"}, "copilot_chat.tool.call", "copilot"),
        ("shop", {"event.name": "tool_decision"}, "tool_decision", "shop"),
    ],
)
def test_an_agent_is_known_by_its_service_or_by_its_events_names(service, attributes, event, agent):
    found = event_of("", attributes, resource={"service.name": service})
    assert (found["event"], found["agent"]) == (event, agent)


@pytest.mark.parametrize(("message", "error"), [("idle timeout", "error"), ("", None)])
def test_a_codex_stream_has_failed_if_it_has_an_error_text(message, error):
    assert event_of("", {"event.name": "codex.sse_event", "error.message": message}).get("api_error") == error


@pytest.mark.parametrize(("field", "name"), [("codex.turn_ttft", "codex.turn_ttft"), ("event lib.rs:12", "unknown")])
def test_codexs_name_field_counts_only_if_it_holds_a_known_name(field, name):
    assert event_of(field, resource={"service.name": "codex_exec"})["event"] == name


def test_claude_codes_body_names_a_record_that_has_no_other_name():
    event = event_of("", {"status_code": "undefined"}, "claude_code.api_error", resource={"service.name": "cowork"})
    assert (event["event"], event["api_error"]) == ("claude_code.api_error", "error")


@pytest.mark.parametrize(
    ("service", "key"),
    [
        ("cursor", "cursor.grok_bot.shell.command"),
        ("claude-code", "prompt"),
        ("codex_exec", "arguments"),
        ("gemini-cli", "response_text"),
        ("copilot-chat", "gen_ai.input.messages"),
    ],
)
def test_an_agents_content_is_still_content_on_the_model_calls_of_its_rows(service, key):
    row = json.dumps({"session_id": "s1", "role": "assistant", "metadata": {"llm_call": {"v": 1}}})
    events = events_of(logs(log("", {key: PRIVATE}, row), resource={"service.name": service}))
    assert [(event["event"], event["attributes"][key]) for event in events] == [
        ("llm.row", PRIVATE),
        ("llm.call", PRIVATE),
    ]
    assert PRIVATE not in str(list(map(without_content, events)))
