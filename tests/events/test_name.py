"""What an event is called, when two are the same, and the common fields of Cursor's."""

import pytest

from tests.support.wire import CURSOR, RECEIVED, event_of, events_of, log, logs, metrics, pairs

BOT = "cursor.grok_bot."
IS_CONTENT = {"cursor.conversation.content_truncated": False}


def ids(request, **options):
    return [event["id"] for event in events_of(request, **options)]


def counter(*values, attributes=()):
    points = [{"as_double": value, "attributes": pairs(attributes)} for value in values]
    return metrics({"name": "cursor.cost.usage", "sum": {"data_points": points}}, resource=CURSOR)


@pytest.mark.parametrize(
    ("field", "attributes", "body", "name"),
    [
        ("cursor.api.error", {"event.name": "cursor.api.request"}, "skill_activated", "cursor.api.request"),
        ("cursor.api.error", {}, "skill_activated", "cursor.api.error"),
        ("cursor.api.error", {"event.name": ""}, None, "cursor.api.error"),
        ("cursor.api.error", {"event.name": ["x"]}, None, "cursor.api.error"),
        ("", {}, "cloud_agent_artifact_created", "cursor.cloud_agent.artifact"),
        ("", {}, "cloud_agent_pull_request_merged", "cursor.cloud_agent.pull_request"),
        ("", {}, "no_such_constant", "unknown"),
        ("", {}, {"a": "map"}, "unknown"),
        ("", IS_CONTENT, "cloud_agent_mcp_auth_error", "unknown"),
        ("cursor.conversation.user_message", IS_CONTENT, "api_error", "cursor.conversation.user_message"),
    ],
)
def test_the_name_is_the_attribute_else_the_field_else_a_body_constant(field, attributes, body, name):
    assert event_of(field, attributes, body, resource=CURSOR)["event"] == name


def test_another_senders_body_is_not_read_as_a_cursor_constant():
    assert event_of(body="api_error", resource={"service.name": "billing"})["event"] == "unknown"


@pytest.mark.parametrize("field", ["src/otel.rs:12", "in"])
def test_a_name_field_that_was_passed_over_is_kept(field):
    assert event_of(field, {"event.name": "app.login"})["event_name"] == field


def test_an_unknown_event_from_an_unknown_sender_passes_through_whole():
    attributes, resource = {"new": {"deep": [1, 2.5, True]}}, {"service.name": "billing", "zone": "eu"}
    scope = {"name": "lib", "version": "2", "attributes": pairs({"a": 1})}
    record = log("invoice.paid", attributes, "text", severity_number=17, severity_text="Oops", span_id=b"\x01" * 8)
    [event] = events_of(logs(record, resource=resource, scope=scope), sender="laptops")
    assert event == {
        "time": "2023-11-14T22:13:20.000000000Z",
        "id": event["id"],
        "event": "invoice.paid",
        "agent": "billing",
        "sender": "laptops",
        "severity": "ERROR",
        "severity_number": 17,
        "severity_text": "Oops",
        "span_id": "01" * 8,
        "content_fields": ["body"],
        "attributes": attributes,
        "resource": resource,
        "scope": {"name": "lib", "version": "2", "attributes": {"a": 1}},
        "body": "text",
    }


def test_a_new_cursor_event_gets_the_common_fields():
    event = event_of("cursor.new.thing", {"cursor.tool.name": "shell", "cursor.new": 1})
    assert (event["agent"], event["tool"], event["attributes"]["cursor.new"]) == ("cursor", "shell", 1)


@pytest.mark.parametrize(
    "forged",
    [
        logs(log("forwarder.alert"), resource={"service.name": "forwarder"}),
        logs(log("x", {"event.name": "forwarder.alert"}), resource=CURSOR),
        metrics({"name": "forwarder.alert", "gauge": {"data_points": [{}]}}),
    ],
)
def test_a_sender_cannot_forge_our_own_events(forged):
    assert [event["event"] for event in events_of(forged)] == ["external.forwarder.alert"]


def test_an_attribute_cannot_replace_a_field():
    event = event_of("x", {"id": "mine", "sender": "admin", "time": "never", "masked": ["jwt"]})
    assert (event["id"] != "mine", event["time"][:4], event.keys() & {"sender", "masked"}) == (True, "2023", set())


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        ({"email": "Ana@Example.com", "account_id": "user_A", "id": 7}, "ana@example.com"),
        ({"email": "", "account_id": "user_A", "id": 7}, "user_A"),
        ({"id": 7}, "7"),
        ({}, None),
    ],
)
def test_the_user_is_the_email_else_the_account_else_the_id(user, expected):
    resource = {f"cursor.user.{key}": value for key, value in user.items()}
    assert event_of("cursor.api.request", resource=resource).get("user") == expected


def decision(source, outcome):
    return {BOT + "decision.source": source, BOT + "decision.outcome": outcome}


@pytest.mark.parametrize(
    ("name", "attributes", "field", "expected"),
    [
        ("api.request", {"cursor.conversation.id": "bc-1"}, "conversation", "bc-1"),
        ("api.request", {"cursor.conversation.id": ""}, "conversation", None),
        ("api.request", {"cursor.model.name": 5}, "model", "5"),
        ("api.request", {"cursor.api.request.input_tokens": 3, "cursor.api.request.output_tokens": "4"}, "tokens", 7),
        ("hook.execution_complete", {"cursor.hook.name": "lint"}, "hook", "lint"),
        ("cloud_agent.mcp_auth_error", {"cursor.mcp.server.name": "jira"}, "mcp_server", "jira"),
        ("grok_bot.tool_result", {BOT + "tool_call.id": "c1"}, "tool_call", "c1"),
        ("grok_bot.shell_command", {BOT + "shell.command": "ls -l"}, "command", "ls -l"),
        ("grok_bot.tool_decision", decision("human", "denied"), "denied_by", "person"),
        ("grok_bot.tool_decision", decision("hook", "denied"), "denied_by", "hook"),
        ("grok_bot.tool_decision", decision("policy", "denied"), "denied_by", "policy"),
        ("grok_bot.tool_decision", decision("human", "allowed"), "denied_by", None),
    ],
)
def test_common_fields_of_cursor_events(name, attributes, field, expected):
    assert event_of(f"cursor.{name}", attributes).get(field) == expected


@pytest.mark.parametrize("body", ['{"command": "rm -rf /tmp/x"}', '{"command": "rm -rf /tmp/x'])
def test_the_command_is_found_in_json_text_whole_or_cut(body):
    attributes = {"cursor.tool.name": "shell", "cursor.conversation.tool_io.direction": "arguments"}
    assert event_of("cursor.conversation.tool_io", attributes, body)["command"] == "rm -rf /tmp/x"


def test_one_events_fields_do_not_leak_into_the_next():
    first, second = events_of(logs(*(log("cursor.api.request", {"cursor.model.name": name}) for name in ("a", ""))))
    assert (first["model"], second.get("model")) == ("a", None)


def test_a_cost_point_has_its_value_as_cost():
    assert events_of(counter(0.25))[0]["cost_usd"] == 0.25


@pytest.mark.parametrize(("given", "expected"), [("customer-telemetry:v1:a", "customer-telemetry:v1:a"), (7, "7")])
def test_the_same_cursor_id_is_the_same_event_whatever_else_differs(given, expected):
    own = {"cursor.event.id": given}
    assert ids(logs(log("cursor.api.request", own), log("cursor.api.error", own, "x", 5))) == [expected] * 2


def test_an_empty_cursor_id_does_not_make_events_the_same():
    assert len(set(ids(logs(*[log("cursor.api.request", {"cursor.event.id": ""})] * 2)))) == 2


def test_identical_records_in_one_request_all_count_and_a_resend_adds_nothing():
    request = logs(*[log("x", time=0)] * 600)
    assert len(set(ids(request))) == 600
    assert ids(request, received=RECEIVED + 10**9, is_json=True) == ids(request)


def test_a_record_keeps_its_id_in_another_batch():
    assert ids(logs(log("a"), log("b")))[1:] == ids(logs(log("b")))


def test_records_that_differ_in_anything_are_different_events():
    named = {"event.name": "x"}
    differences = [
        {},
        {"name": "y"},
        {"body": ""},
        {"time": 1},
        {"observed_time_unix_nano": 1},
        {"severity_number": 9},
        {"severity_text": "INFO"},
        {"trace_id": b"\x01" * 16},
        {"span_id": b"\x01" * 8},
        {"flags": 1},
    ]
    requests = [logs(log(attributes=named, **fields)) for fields in differences]
    requests += [logs(log("x", named | {"a": 1})), logs(log("x", named), resource={"a": 1})]
    requests += [logs(log("x", named), scope={"name": "lib"})]
    assert len({ids(request)[0] for request in requests}) == len(requests)


@pytest.mark.parametrize("attributes", [{}, {"cursor.event.id": "same"}])
def test_only_a_byte_identical_metrics_request_repeats_its_ids(attributes):
    twice, thrice = counter(1, 1, attributes=attributes), counter(1, 1, 1, attributes=attributes)
    assert ids(twice) == ids(twice, received=RECEIVED + 1)
    assert len({*ids(twice), *ids(thrice)}) == 5


def test_an_event_from_another_forwarder_keeps_its_id_and_what_was_masked():
    event = event_of("x", {"forwarder.event.id": "first", "forwarder.masked": ["jwt"]})
    assert (event["id"], event["masked"], event["attributes"]) == ("first", ["jwt"], {})
