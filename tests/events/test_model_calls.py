"""Chat rows, sent as OTLP, and the `llm.call` events that come of them."""

import base64
import json
import re
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToJson
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from forwarder.author.replay import replaying
from forwarder.events.catalog import load_catalog
from forwarder.events.content import shown, without_content
from forwarder.events.model_calls import MAX_ITEMS, MAX_MALFORMED, MAX_TEXT
from forwarder.fields import getter
from forwarder.otlp.encode import encode
from forwarder.pipeline import Pipeline

PIPELINE = Pipeline(load_catalog(), [], lambda rule, error: None)
RECEIVED = 1_800_000_000_000_000
ROW_TIME = "2027-01-02T10:05:00.000000000Z"
KEY = "sk-ant-api03-" + "Ab3x" * 8
MS = {"net_ttft": 400, "thinking": 1500, "output": 100, "total": 2000}

# The ways to send one row.
FORMS = {
    "map": lambda row: row,
    "text": json.dumps,
    "text metadata": lambda row: row | {"metadata": json.dumps(row["metadata"])},
    "text in text": lambda row: json.dumps(row | {"metadata": json.dumps(row["metadata"])}),
}
in_every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def envelope(name="main", **changes):
    return {
        "v": 1,
        "kind": "agent",
        "round": 1,
        "attempt": 1,
        "model": {"provider": "anthropic", "id": "large", "response_id": name},
        "request_at": "2027-01-02T10:00:00.250Z",
        "response_end_at": "2027-01-02T10:00:02.250Z",
        "ms": MS,
        "blocks": [{"type": "tool_call", "id": "t1", "name": "shell"}],
        "usage": {"input": 100, "output": 20, "reasoning": 15},
        "thinking_visible": True,
        "tool_call_ids": ["t1"],
    } | changes


def row(content="", role="assistant", session="s1", **metadata):
    return {"session_id": session, "role": role, "content": content, "metadata": metadata or None}


def request(*bodies, **log):
    return encode({"time": ROW_TIME, "resource": {"service.name": "helpdesk"}, "body": body} | log for body in bodies)


def receive(*bodies, **log):
    return [
        event for events, _ in PIPELINE.events(request(*bodies, **log), "logs", False, RECEIVED) for event in events
    ]


def stored(*requests):
    """The events that remain once known ids are dropped."""
    with replaying(load_catalog(), []) as replay:
        chunks = (chunk for body in requests for chunk in PIPELINE.events(body, "logs", False, RECEIVED))
        return [event for chunk in chunks for event in replay.feed(*chunk)]


def calls(events):
    return [event for event in events if event["event"] == "llm.call"]


def discarded_by_name(events):
    return sorted((c["attributes"]["llm.model.response_id"], c["attributes"]["llm.discarded"]) for c in calls(events))


@in_every_form
def test_an_envelope_becomes_a_flat_event_beside_its_row(form):
    body = form(row("Hello", llm_call=envelope()))
    kept, call = receive(body, attributes={"user.email": "Ana@example.com"})

    assert (kept["event"], kept["time"], kept["body"], kept["conversation"]) == ("llm.row", ROW_TIME, body, "s1")
    assert call["attributes"] == {
        "user.email": "Ana@example.com",
        "llm.session_id": "s1",
        "llm.v": 1,
        "llm.kind": "agent",
        "llm.round": 1,
        "llm.attempt": 1,
        "llm.model.provider": "anthropic",
        "llm.model.id": "large",
        "llm.model.response_id": "main",
        "llm.request_at": "2027-01-02T10:00:00.250Z",
        "llm.response_end_at": "2027-01-02T10:00:02.250Z",
        **{f"llm.ms.{part}": ms for part, ms in MS.items()},
        "llm.blocks": [{"type": "tool_call", "id": "t1", "name": "shell"}],
        "llm.usage.input": 100,
        "llm.usage.output": 20,
        "llm.usage.reasoning": 15,
        "llm.thinking_visible": True,
        "llm.tool_call_ids": ["t1"],
        "llm.discarded": False,
    }
    common = ("event", "time", "agent", "user", "conversation", "model", "tokens", "ttft_ms", "api_error", "body")
    assert {name: call[name] for name in common if name in call} == {
        "event": "llm.call",
        "time": "2027-01-02T10:00:00.250000000Z",
        "agent": "helpdesk",
        "user": "ana@example.com",
        "conversation": "s1",
        "model": "large",
        "tokens": 120,
        "ttft_ms": 400,
    }
    assert not {"tokens", "ttft_ms"} & kept.keys()


def test_the_row_in_the_manual_is_well_formed():
    manual = (Path(__file__).parents[2] / "docs/model-calls.md").read_text()
    _, call = receive(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert (call["ttft_ms"], call["attributes"].get("llm.malformed")) == (400, None)


def test_a_request_in_json_gives_the_same_events():
    body = request(row(llm_call=envelope(aux_calls=[envelope("aux")])))
    as_json = MessageToJson(ExportLogsServiceRequest.FromString(body)).encode()
    assert list(PIPELINE.events(as_json, "logs", True, RECEIVED)) == list(
        PIPELINE.events(body, "logs", False, RECEIVED)
    )


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ({"event": "llm.row"}, "llm.row"),
        ({"event": "chat.message"}, "chat.message"),
        ({"attributes": {"event.name": "chat.message"}}, "chat.message"),
        ({"attributes": {"llm.session_id": "s1"}}, "llm.row"),
    ],
)
def test_a_row_is_known_by_its_body_and_keeps_a_name_of_its_own(log, name):
    assert [event["event"] for event in receive(row(llm_call=envelope()), **log)] == [name, "llm.call"]


@pytest.mark.parametrize(
    "body",
    [
        'the "session_id" is missing',
        '{"session_id": "s1", "role": "assistant", "metadata": {"llm_call": {"v"',
        '{"session_id": "s1", "metadata": ' + "[" * 5000 + "]" * 5000 + "}",
        {"session_id": "s1"},
        [row(llm_call=envelope())],
    ],
    ids=["prose", "cut short", "too deep", "no role", "a list"],
)
def test_any_other_body_is_kept_as_it_is(body):
    (event,) = receive(body)
    assert (event["event"], event["body"]) == ("unknown", body)


def test_a_row_pasted_into_a_prompt_is_not_a_call():
    pasted = json.dumps(row(llm_call=envelope()))
    (event,) = receive(pasted, attributes={"event.name": "cursor.conversation.user_message"})
    assert "llm.session_id" not in event["attributes"]


def test_a_rows_attributes_cannot_pass_for_its_envelopes():
    (call,) = calls(receive(row(llm_call=envelope()), attributes={"llm.error_message": "no", "team": "support"}))
    assert "api_error" not in call
    assert call["attributes"]["team"] == "support"


def test_envelopes_are_found_at_any_depth():
    nested = envelope("0")
    for depth in range(1, 100):
        nested = envelope(str(depth), aux_calls=[nested])
    assert len(calls(receive(json.dumps(row(llm_call=nested))))) == 100


def test_a_second_forwarder_does_not_expand_a_row_again():
    first = receive(row(llm_call=envelope()))
    second = stored(encode(first))
    assert [event["attributes"] for event in second] == [event["attributes"] for event in first]


def test_copies_of_an_envelope_count_once():
    """A call is known by its values: not by its row, its encoding, its key order or what is attached to it."""
    original = envelope()
    copies = [
        dict(reversed(original.items())) | {"ms": dict(reversed(MS.items()))},
        original | {"round": 1.0, "stop_reason": None},
        original | {"thinking_row_id": "r7", "aux_calls": []},
        json.dumps(original),
    ]
    requests = [request(form(row("text", llm_call=copy))) for copy in copies for form in FORMS.values()]
    events = stored(request(row(llm_call=original), row(kind="thinking", llm_call=original)), *requests)
    assert len(calls(events)) == 1
    assert len(events) == 1 + 2 + len(requests)


def test_a_copy_still_brings_its_aux_calls():
    rows = row(llm_call=envelope()), row(llm_call=envelope(aux_calls=[envelope("aux")]))
    assert discarded_by_name(stored(*map(request, rows))) == [("aux", False), ("main", False)]


def test_calls_that_differ_in_session_or_any_value_all_count():
    long = "s" * 400
    rows = [row(session=session, llm_call=envelope()) for session in ("s1", "s2", long + "1", long + "2", 0, None)]
    rows += [row(llm_call=envelope(attempt=2)), row(llm_call=envelope(usage={"input": 101}))]
    assert len(calls(stored(request(*rows)))) == len(rows)


@in_every_form
def test_failed_discarded_and_aux_calls_each_count_once(form):
    """Someone waited for each of them, so each is an event, and both ways to say "rolled back" give the same one."""
    lost = envelope("lost", aux_calls=[envelope("lost aux", kind="aux")])
    rows = [
        row(kind="model_route_notice", discarded_llm_calls=[lost]),
        row(discarded_route_attempt=True, llm_call=lost),
        row(kind="error_response", llm_call=envelope("failed", stop_reason="error")),
        row(llm_call=envelope(aux_calls=[envelope("aux", kind="aux")])),
    ]
    for order in (rows, rows[::-1]):
        assert discarded_by_name(stored(*(request(form(each)) for each in order))) == [
            ("aux", False),
            ("failed", False),
            ("lost", True),
            ("lost aux", True),
            ("main", False),
        ]


def test_a_call_that_its_own_row_lists_as_rolled_back_is_discarded():
    events = receive(row(llm_call=envelope(), discarded_llm_calls=[envelope()]))
    assert discarded_by_name(events) == [("main", True)]


@in_every_form
def test_a_key_in_an_error_text_is_masked_in_every_copy(form):
    """The row's text, its metadata, and the main, nested and discarded calls all lose the key, and only the key."""
    failed = {"error_message": f'401 {{"error": "invalid key {KEY}"}}', "stop_reason": "error"}
    nested = envelope("aux", **failed)
    lost = envelope("lost", aux_calls=[envelope("lost aux", **failed)], **failed)
    body = row(failed["error_message"], llm_call=envelope(aux_calls=[nested], **failed), discarded_llm_calls=[lost])
    events = receive(form(body))

    assert "Ab3x" not in json.dumps(events)
    assert [event["masked"] for event in events] == [["model_key"]] * 5
    assert {call["attributes"]["llm.error_message"] for call in calls(events)} == {
        '401 {"error": "invalid key [masked:model_key]"}'
    }


@pytest.mark.parametrize("call", [envelope(stop_reason=f"refused {KEY}"), envelope(error={"text": KEY}), f"bad {KEY}"])
def test_a_key_is_masked_wherever_else_an_envelope_has_it(call):
    events = receive(row(llm_call=call))
    assert "Ab3x" not in json.dumps(events)
    assert events[1]["masked"] == ["model_key"]


@in_every_form
def test_reasoning_is_content_and_its_row_says_so(form):
    """No reader needs teaching to hide reasoning, and one can leave it out of a page without opening the body."""
    blocks = [{"type": "thinking", "chars": 14, "text": "private musing"}]
    events = receive(form(row("private musing", kind="thinking", llm_call=envelope(blocks=blocks))))

    assert "private musing" in json.dumps(events[0])
    assert "private musing" not in json.dumps([without_content(event) for event in events])
    assert shown(getter("$.body.content"), events[0]) == "[content]"
    assert without_content(events[0])["attributes"]["llm.row.kind"] == "thinking"


def test_a_tool_row_is_joined_to_its_call():
    _, call, tool = receive(row(llm_call=envelope()), row("stopped", role="tool", llm_round=1, tool_call_id="t1"))
    assert [tool["tool_call"]] == call["attributes"]["llm.tool_call_ids"]
    assert tool["attributes"]["llm.row.round"] == call["attributes"]["llm.round"]


@in_every_form
def test_huge_metadata_is_bounded_in_the_call_and_costs_no_other_event(form):
    """What is copied out of a row is clipped between characters, after masking; the row and its neighbours stay."""
    text = "🙂" * (MAX_TEXT - 40) + f" {KEY} " + "🙂" * 20_000
    huge = envelope(error_message=text, tool_call_ids=["t"] * 1000)
    body = form(row(role="x" * 5000, llm_call=huge))
    kept, call, _, neighbour = receive(body, row(llm_call=envelope("next")))

    message = call["attributes"]["llm.error_message"]
    assert len(message) == MAX_TEXT
    assert message.endswith("🙂 [masked:model_key] " + "🙂" * 9 + "… [clipped]")
    assert (len(call["attributes"]["llm.tool_call_ids"]), call["attributes"]["llm.clipped"]) == (MAX_ITEMS, True)
    assert len(json.dumps(kept["attributes"])) < 500 < 20_000 < len(str(kept["body"]))
    assert "llm.clipped" not in neighbour["attributes"]


@pytest.mark.parametrize("flaw", [{"content": "cut \ud83d"}, {"cost": float("nan")}], ids=["half an emoji", "NaN"])
def test_a_flaw_elsewhere_in_the_json_text_does_not_lose_the_call(flaw):
    assert discarded_by_name(receive(json.dumps(row(llm_call=envelope()) | flaw))) == [("main", False)]


def test_a_flood_of_malformed_envelopes_is_counted_rather_than_expanded():
    kept, *found = receive(json.dumps(row(discarded_llm_calls=[*range(5000), envelope()])))
    assert (len(found), kept["attributes"]["llm.row.left_out"]) == (MAX_MALFORMED + 1, 5000 - MAX_MALFORMED)
    assert found[-1]["model"] == "large"


def test_durations_are_the_senders_own_whatever_any_clock_says():
    """No duration comes from subtracting times, so a clock that stepped back, or is years off ours, changes none."""
    stepped = envelope(request_at="2019-06-01T12:00:00+02:00", response_end_at="2019-06-01T09:00:00Z")
    _, call = receive(row(llm_call=stepped))
    assert (call["time"], call["ttft_ms"]) == ("2019-06-01T10:00:00.000000000Z", 400)
    assert {part: call["attributes"][f"llm.ms.{part}"] for part in MS} == MS
    assert "llm.malformed" not in call["attributes"]


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (envelope(ms=MS | {"total": 2003}), "the parts do not add up"),
        (envelope(ms=MS | {"thinking": -100, "output": 1700}), "a duration is missing or negative"),
        (envelope(ms=MS | {"output": "soon"}), "a duration is missing or negative"),
        (envelope(ms=None), "a duration is missing or negative"),
        (envelope(v=2), "unknown version"),
        (envelope(request_at="yesterday"), "no request_at"),
        (envelope(request_at="9999-01-01T00:00:00Z"), "no request_at"),
        (envelope(request_at=17), "no request_at"),
        ({}, "unknown version"),
        ("not JSON", "not a map"),
        ([1, 2], "not a map"),
    ],
)
def test_a_malformed_envelope_is_kept_and_marked_but_gives_no_first_token_time(call, fault):
    _, event = receive(row(llm_call=call))
    assert event["attributes"]["llm.malformed"] == fault
    assert "ttft_ms" not in event
    assert fault != "no request_at" or event["time"] == ROW_TIME


@pytest.mark.parametrize("ms", [MS | {"total": 2002}, {k: str(v) for k, v in MS.items()}, json.dumps(MS)])
def test_rounding_and_numbers_as_text_are_not_malformed(ms):
    _, call = receive(row(llm_call=envelope(ms=ms)))
    assert (call["ttft_ms"], call["attributes"].get("llm.malformed")) == (400, None)


def test_calls_with_no_message_have_events():
    """A call that failed before any reply, and an `aux` call after the last round, need no text to be kept."""
    waited = {"net_ttft": 9000, "thinking": 0, "output": 0, "total": 9000}
    failed = row(kind="error_response", llm_call=envelope(ms=waited, blocks=[], usage=None))
    empty, failure, _, trailing = receive(
        failed, {"session_id": "s1", "metadata": {"aux_calls": [envelope(kind="aux")]}}
    )

    assert (empty["attributes"]["llm.row.kind"], empty["attributes"]["llm.row.empty"]) == ("error_response", True)
    assert (failure["api_error"], failure["attributes"]["llm.ms.total"], failure.get("ttft_ms")) == (
        "error",
        9000,
        None,
    )
    assert (trailing["attributes"]["llm.kind"], trailing.get("api_error")) == ("aux", None)


@pytest.mark.parametrize(
    ("ending", "api_error", "ttft_ms"),
    [
        ({"stop_reason": "end_turn"}, None, 400),
        ({"stop_reason": "end_turn", "error_message": ""}, None, 400),
        ({"error_message": "Overloaded"}, "error", None),
        ({"stop_reason": "error", "first_token_at": "2027-01-02T10:00:00.650Z"}, "error", 400),
        ({"stop_reason": "aborted", "error_message": "Request was aborted"}, None, None),
    ],
)
def test_only_a_failure_is_an_error_and_only_a_token_gives_a_first_token_time(ending, api_error, ttft_ms):
    _, call = receive(row(llm_call=envelope(**ending)))
    assert (call.get("api_error"), call.get("ttft_ms")) == (api_error, ttft_ms)


def test_a_fallback_keeps_its_attempt_number():
    """Round and attempt are the sender's, though the fallback repeats a round and its row nests the first try."""
    events = receive(row(llm_call=envelope("fallback", attempt=2), discarded_llm_calls=[envelope("first")]))
    assert [(c["attributes"]["llm.round"], c["attributes"]["llm.attempt"]) for c in calls(events)] == [(1, 2), (1, 1)]


@pytest.mark.parametrize("metadata", [None, {}, "null", "not JSON", {"llm_call": None}, {"timing": {"ttft_ms": 5}}])
def test_a_row_without_an_envelope_is_kept_with_no_timing(metadata):
    """Rows from before there were envelopes stay visible, and nothing is guessed for them."""
    old = row("An old answer") | {"metadata": metadata}
    (event,) = receive(old)
    assert (event["event"], event["body"], event["conversation"]) == ("llm.row", old, "s1")
    assert event["attributes"] == {"llm.session_id": "s1", "llm.row.role": "assistant", "llm.row.empty": False}
    assert "ttft_ms" not in event


def test_bytes_in_an_envelope_are_kept_as_base64():
    _, call = receive(row(llm_call=envelope(signature=b"\x00\xff")))
    assert base64.b64decode(call["attributes"]["llm.signature"]) == b"\x00\xff"


KEYS = st.sampled_from([*envelope(), *MS, "aux_calls", "discarded_llm_calls", "error_message", "raw", "stop_reason"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, database=None)
@given(st.dictionaries(KEYS, JUNK, max_size=4), JUNK, st.sampled_from(list(FORMS)))
def test_no_value_in_an_envelope_fails_the_request(changes, session, form):
    body = request(FORMS[form](row(session=session, llm_call=envelope() | changes)))
    (batch,) = PIPELINE.batches(body, "logs", False, RECEIVED, None)
    assert [json.loads(line)["event"] for line in batch.lines.splitlines()][:2] == ["llm.row", "llm.call"]
