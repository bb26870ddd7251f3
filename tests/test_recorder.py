"""The recorder around the real `openai` and `anthropic` clients. What it logs is read back through the pipeline."""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anthropic
import httpx2
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.exporter.otlp.proto.common.log_encoder import encode_logs
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor

from forwarder.events.catalog import load_catalog
from forwarder.pipeline import Pipeline
from forwarder.recorder import Recorder
from forwarder.units import parse_time
from tests.support.model_server import APIS, DROP, HANG, ModelServer, Refuse, Wait
from tests.support.process import eventually

PIPELINE = Pipeline(load_catalog(), [], lambda rule, error: None)
NOON = parse_time("2027-01-02T12:00:00Z") / 1e6
KEY = "sk-proj-" + "Ab3x" * 8
QUESTION = [{"role": "user", "content": "a private question"}]
REQUESTS = {
    "chat": {"model": "large", "messages": QUESTION},
    "responses": {"model": "large", "input": QUESTION},
    "messages": {"model": "large", "messages": QUESTION, "max_tokens": 50},
}
PROVIDER_ERRORS = (openai.APIError, anthropic.APIError, httpx2.TransportError)
CHAT = APIS["chat"]
HELLO = [*CHAT.start(), *CHAT.text("Hello"), *CHAT.end()]


def events_in(body):
    return [event for events, _ in PIPELINE.events(body, "logs", False, 0) for event in events]


class Logs(LoggerProvider):
    """Keeps what is logged, and gives it back as Forwarder would see it."""

    def __init__(self):
        super().__init__(shutdown_on_exit=False)
        self.exporter = InMemoryLogRecordExporter()
        self.add_log_record_processor(SimpleLogRecordProcessor(self.exporter))

    def wire(self):
        return encode_logs(self.exporter.get_finished_logs()).SerializeToString()

    def events(self, name="llm.call"):
        return [event for event in events_in(self.wire()) if event["event"] == name]

    def calls(self):
        calls = [{k.removeprefix("llm."): v for k, v in event["attributes"].items()} for event in self.events()]
        assert all("malformed" not in call for call in calls)
        return calls

    def table(self, *fields):
        return [tuple(call.get(field) for field in fields) for call in self.calls()]

    def parts(self):
        return self.table("ms.net_ttft", "ms.thinking", "ms.output", "ms.total")


class Agent:
    """Makes recorded calls to one API of the server, with the real client."""

    def __init__(self, server, name, is_async=False):
        self.server, self.name, self.is_async, self.api = server, name, is_async, APIS[name]

    def client(self):
        http = (httpx2.AsyncClient if self.is_async else httpx2.Client)(trust_env=False, verify=False)
        clients = (anthropic.Anthropic, anthropic.AsyncAnthropic), (openai.OpenAI, openai.AsyncOpenAI)
        make = clients[self.name != "messages"][self.is_async]
        return make(base_url=self.server.url, api_key="test", max_retries=0, http_client=http)

    def endpoint(self, client):
        return client.chat.completions if self.name == "chat" else getattr(client, self.name)

    def ask(self, prompt, *script, stop_after=None, **options):
        """The chunks that the caller got."""
        self.server.play(*script)
        chunks = []

        def took(chunk):
            chunks.append(chunk)
            self.server.took()
            return len(chunks) == stop_after

        if self.is_async:
            asyncio.run(self.ask_async(prompt, took, **options))
            return chunks
        with self.client() as client, prompt.call("large", **options) as call:
            stream = call.watch(self.endpoint(client).create(stream=True, **REQUESTS[self.name]))
            self.server.took()
            any(map(took, stream))
        return chunks

    async def ask_async(self, prompt, took, **options):
        async with self.client() as client:
            with prompt.call("large", **options) as call:
                stream = call.awatch(await self.endpoint(client).create(stream=True, **REQUESTS[self.name]))
                self.server.took()
                async for chunk in stream:
                    if took(chunk):
                        break


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ModelServer() as server:
        yield server


@pytest.fixture
def logs():
    return Logs()


@pytest.fixture
def prompt(server, logs, caplog):
    yield Recorder(logs, clock=server.clock, wall_clock=lambda: NOON).prompt("s1", {"user.email": "ana@example.com"})
    assert not [record for record in caplog.get_records("call") if record.name == "forwarder.recorder"]


@pytest.fixture(params=[f"{name}-{mode}" for name in APIS for mode in ("sync", "async")])
def agent(request, server):
    name, mode = request.param.split("-")
    return Agent(server, name, mode == "async")


@pytest.fixture
def chat(server):
    return Agent(server, "chat")


def everything(api):
    return [
        *(Wait(100), *api.start()),
        *(Wait(300), *api.thinking("a private thought")),
        *(Wait(1500), *api.text("a private reply", 1)),
        *(Wait(60), *api.tool("t1", "shell", '{"command": "private"}', 2)),
        *(Wait(40), *api.end(reasoning=12)),
    ]


def at(seconds):
    return f"2027-01-02T12:00:{seconds:06.3f}Z"


def test_a_call_is_split_into_waiting_thinking_and_output(agent, prompt, logs):
    agent.server.ms += 50
    agent.ask(prompt, *everything(agent.api), provider="acme")

    (call,) = logs.calls()
    assert re.fullmatch("[0-9a-f]{32}", call.pop("call_id"))
    assert call.pop("usage.total", None) == (None if agent.name == "messages" else 120)
    assert call == {
        "user.email": "ana@example.com",
        "session_id": "s1",
        "v": 1,
        "kind": "agent",
        "round": 1,
        "attempt": 1,
        "discarded": False,
        "model.provider": "acme",
        "model.id": "large",
        "model.response_model": "large-01",
        "model.response_id": "r1",
        "prompt_received_at": at(0),
        "request_at": at(0.05),
        "headers_at": at(0.15),
        "first_token_at": at(0.45),
        "response_end_at": at(2.05),
        "since_prev_ms": 50,
        "ms.net_ttft": 400,
        "ms.thinking": 1500,
        "ms.output": 100,
        "ms.total": 2000,
        "blocks": [
            {"type": "thinking", "chars": 17, "start_at": at(0.45), "end_at": at(1.95)},
            {"type": "text", "chars": 15, "start_at": at(1.95), "end_at": at(2.01)},
            {"type": "tool_call", "id": "t1", "name": "shell", "start_at": at(2.01), "end_at": at(2.05)},
        ],
        "usage.input": 100,
        "usage.output": 20,
        "usage.reasoning": 12,
        "usage.cache_read": 60,
        "usage.cache_write": 5,
        "stop_reason": agent.api.finished,
        "thinking_visible": True,
        "tool_call_ids": ["t1"],
    }


def test_the_caller_gets_all_the_text_and_the_log_gets_none(agent, prompt, logs):
    """Prompts, reasoning, replies and tool input never leave the process, so no reader can show them."""
    script = [step for step in everything(agent.api) if not isinstance(step, Wait)]
    assert [chunk.to_dict(warnings=False) for chunk in agent.ask(prompt, *script)] == script
    assert len(logs.calls()) == 1
    assert b"private" not in logs.wire()


def test_a_call_that_only_asks_for_tools_is_recorded(agent, prompt, logs):
    api = agent.api
    tools = [*api.tool("t1", "read", "{}"), Wait(30), *api.tool("t2", "read", "{}", 1)]
    agent.ask(prompt, *api.start(), Wait(200), *tools, *api.end())
    assert logs.parts() == [(200, 0, 30, 230)]
    assert logs.table("tool_call_ids", "thinking_visible") == [(["t1", "t2"], True)]


@pytest.mark.parametrize(
    ("name", "parts"),
    [("chat", (3200, 0, 0, 3200)), ("responses", (200, 3000, 0, 3200)), ("messages", (200, 3000, 0, 3200))],
)
def test_hidden_reasoning_is_marked_and_is_timed_where_the_api_announces_it(server, prompt, logs, name, parts):
    api = APIS[name]
    script = [*api.start(), Wait(200), *api.thinking(""), Wait(3000), *api.text("Yes.", 1), *api.end(reasoning=900)]
    Agent(server, name).ask(prompt, *script)
    assert (logs.parts(), logs.table("thinking_visible")) == ([parts], [(False,)])


@pytest.mark.parametrize("name", APIS)
def test_the_clients_stream_helpers_can_be_watched(server, prompt, logs, name):
    agent, api = Agent(server, name), APIS[name]
    server.play(*api.start(), *api.thinking("Hmm"), *api.text("Hello", 1), *api.end())
    with agent.client() as client, prompt.call() as call, agent.endpoint(client).stream(**REQUESTS[name]) as stream:
        assert list(call.watch(stream))

    (call,) = logs.calls()
    assert [(block["type"], block["chars"]) for block in call["blocks"]] == [("thinking", 3), ("text", 5)]
    assert (call["stop_reason"], call["usage.output"], call["model.response_id"]) == (api.finished, 20, "r1")


def test_a_call_that_fails_before_any_message_has_a_row(agent, prompt, logs):
    """The wait for a refusal is recorded, the caller gets the client's own error, and an echoed key is masked."""
    with pytest.raises((openai.AuthenticationError, anthropic.AuthenticationError), match=KEY):
        agent.ask(prompt, Wait(700), Refuse(401, f"Incorrect API key {KEY}"))

    (row,), (call,) = logs.events("llm.row"), logs.events()
    assert logs.parts() == [(700, 0, 0, 700)]
    assert (row["attributes"]["llm.row.kind"], call["api_error"], call.get("ttft_ms")) == (
        "error_response",
        "error",
        None,
    )
    assert re.match(r"AuthenticationError: .*401.*API key \[masked:model_key]", call["attributes"]["llm.error_message"])
    assert "Ab3x" not in json.dumps([row, call])


def test_an_error_in_the_stream_fails_the_call(agent, prompt, logs):
    api = agent.api
    with suppress(*PROVIDER_ERRORS):  # Responses yields the failure instead of raising it.
        agent.ask(prompt, *api.start(), Wait(100), *api.text("Half"), Wait(900), *api.error("Overloaded"))
    (call,) = logs.calls()
    assert (logs.parts(), call["stop_reason"]) == ([(100, 0, 900, 1000)], "error")
    assert "Overloaded" in call["error_message"]


def test_a_dropped_connection_fails_the_call(agent, prompt, logs):
    with pytest.raises(PROVIDER_ERRORS) as caught:
        agent.ask(prompt, *agent.api.start(), Wait(250), DROP)
    assert logs.table("stop_reason", "ms.total") == [("error", 250)]
    assert logs.calls()[0]["error_message"].startswith(caught.type.__name__)


def test_leaving_the_stream_early_cancels_the_call(agent, prompt, logs):
    script = [*agent.api.start(), *agent.api.text("Half")]
    agent.ask(prompt, Wait(80), *script, HANG, stop_after=len(script))
    assert logs.table("stop_reason", "ms.total", "error_message") == [("aborted", 80, None)]


@pytest.mark.parametrize("name", APIS)
def test_a_cancelled_task_records_its_call_and_stays_cancelled(server, prompt, logs, name):
    server.play(Wait(80), *APIS[name].start(), HANG)

    async def cancelled_while_reading():
        with prompt.attempt():
            await Agent(server, name, is_async=True).ask_async(prompt, lambda _: not asyncio.current_task().cancel())

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancelled_while_reading())
    assert logs.table("stop_reason", "ms.total", "discarded") == [("aborted", 80, False)]
    assert "api_error" not in logs.events()[0]


def test_a_call_ends_with_its_stream_and_keeps_a_stop_reason_that_it_saw(server, prompt, logs):
    with prompt.call() as call:
        list(call.watch(HELLO))
        server.ms += 5000
    with prompt.call() as call:
        next(chunk for chunk in call.watch(HELLO) if chunk["choices"][0]["finish_reason"])
    assert logs.table("stop_reason", "ms.total", "since_prev_ms") == [("stop", 0, 0), ("stop", 0, 5000)]


def test_a_fallback_repeats_the_round_under_the_next_attempt_number(chat, prompt, logs):
    """Rolled-back calls are each sent once, as discarded, and the attempt number never falls back to 1."""
    chat.ask(prompt, *HELLO)
    with pytest.raises(openai.InternalServerError), prompt.attempt():
        chat.ask(prompt, *HELLO)
        chat.ask(prompt, *HELLO, aux=True)
        chat.ask(prompt, Refuse(503, "Busy"))
    with prompt.attempt() as attempt:
        chat.ask(prompt, *HELLO)
        attempt.roll_back()
    with prompt.attempt():
        chat.ask(prompt, *HELLO)
    chat.ask(prompt, *HELLO)

    assert logs.table("kind", "round", "attempt", "discarded", "stop_reason") == [
        ("agent", 1, 1, False, "stop"),
        ("agent", 2, 1, True, "stop"),
        ("aux", 3, 1, True, "stop"),
        ("agent", 3, 1, True, "error"),
        ("agent", 2, 2, True, "stop"),
        ("agent", 2, 3, False, "stop"),
        ("agent", 3, 3, False, "stop"),
    ]


def test_rolling_back_an_attempt_discards_those_inside_it_and_calls_that_outlive_it(prompt, logs):
    with prompt.attempt() as outer:
        with prompt.attempt(), prompt.call() as call:
            list(call.watch(HELLO))
        slow = prompt.call(aux=True)
        outer.roll_back()
    with slow:
        list(slow.watch(HELLO))
    assert logs.table("kind", "discarded") == [("agent", True), ("aux", True)]


def test_an_aux_call_after_the_last_round_is_sent_at_once(chat, prompt, logs):
    """It waits for no later round to carry it, and uses none up."""
    for aux in (True, False, False, True):
        chat.ask(prompt, *HELLO, aux=aux)
    assert logs.table("kind", "round") == [("aux", 1), ("agent", 1), ("agent", 2), ("aux", 3)]


def test_calls_and_gaps_add_up_to_the_whole_turn(server, chat, prompt, logs):
    """From the prompt's arrival to the last response, each millisecond is in one call or in the gap before one."""
    server.ms += 30
    with suppress(openai.APIError), prompt.attempt():
        chat.ask(prompt, Wait(2000), Refuse(529, "Overloaded"))
    for gap, aux in [(500, False), (4000, True), (0, False)]:
        server.ms += gap
        chat.ask(prompt, Wait(100), *HELLO, aux=aux)

    calls = logs.calls()
    assert logs.table("since_prev_ms", "ms.total") == [(30, 2000), (500, 100), (4000, 100), (0, 100)]
    assert (calls[0]["prompt_received_at"], calls[-1]["response_end_at"]) == (at(0), at(6.83))


def test_calls_alike_in_every_measure_still_count_apart(prompt, logs):
    with prompt.call(aux=True) as one, prompt.call(aux=True) as other:
        list(zip(one.watch(HELLO), other.watch(HELLO)))
    assert len({event["id"] for event in logs.events()}) == 2


@settings(max_examples=30, deadline=None, database=None)
@given(st.lists(st.tuples(st.floats(0, 100), st.sampled_from([CHAT.thinking("a"), CHAT.text("abc"), CHAT.start()]))))
def test_the_parts_add_up_while_the_wall_clock_steps_back(steps):
    """Only the monotonic clock measures, and no rounding of it leaves a millisecond over."""
    logs, now = Logs(), 0.0

    def stream():
        nonlocal now
        for delay, chunks in steps:
            now += delay
            yield from chunks

    with Recorder(logs, clock=lambda: now, wall_clock=lambda: NOON - 60 * now).prompt("s1").call() as call:
        list(call.watch(stream()))

    ((*parts, total),), ((start, end),) = logs.parts(), logs.table("request_at", "response_end_at")
    assert min(parts) >= 0
    assert sum(parts) == total == round(now * 1000) == (parse_time(end) - parse_time(start)) / 1000


def test_the_default_clock_measures_real_delays(server, chat, logs):
    server.really_sleeps = True
    script = [*CHAT.start(), Wait(20), *CHAT.thinking("Hmm"), Wait(30), *CHAT.text("Yes"), Wait(10), *CHAT.end()]
    chat.ask(Recorder(logs).prompt("s1"), *script)
    assert all(measured >= least for measured, least in zip(logs.parts()[0], (19, 29, 9, 59)))


def test_an_envelope_is_bounded_and_always_encodes(chat, prompt, logs):
    """Errors and lists are clipped, never inside a character or a key, and the durations still cover everything."""
    with pytest.raises(openai.APIError):
        chat.ask(prompt, *CHAT.error("\ud83d" + "🙂" * 970 + f" {KEY} " + "more " * 20_000))
    turns = (step for _ in range(100) for step in (*CHAT.thinking("a"), Wait(1), *CHAT.text("ab")[:1]))
    chat.ask(prompt, *turns, CHAT.end()[1] | {"usage": {"prompt_tokens": 2**70}})

    failed, long = logs.calls()
    assert failed["error_message"] == "APIError: ?" + "🙂" * 970 + "… [clipped]"
    assert (len(long["blocks"]), long["ms.thinking"]) == (128, 100)
    assert len(logs.wire()) < 30_000


def test_a_failed_write_does_not_end_the_turn(chat, logs, caplog):
    """The caller gets its whole stream, a warning says what happened, and the next call is recorded."""
    prompt = Recorder(logs).prompt("s1")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SimpleLogRecordProcessor, "on_emit", lambda *_: 1 / 0)
        assert len(chat.ask(prompt, *HELLO)) == len(HELLO)
    chat.ask(prompt, *HELLO)
    assert logs.table("round") == [(2,)]
    assert "ZeroDivisionError" in caplog.text


def test_chunks_of_any_shape_pass_through_untouched_and_unread_ahead(logs):
    chunks = ["plain", None, {"choices": 5}, {"type": "content_block_start"}, {"type": "new"}, object()]
    source = iter(chunks)
    with Recorder(logs).prompt("s1").call() as call:
        stream = call.watch(source)
        assert next(stream) is chunks[0]
        assert source.__length_hint__() == len(chunks) - 1
        assert all(got is sent for got, sent in zip(stream, chunks[1:], strict=True))
    assert [(block["type"], block["chars"]) for block in logs.calls()[0]["blocks"]] == [("text", 5)]


@dataclass(frozen=True)
class Unparsable(Exception):
    reply: str


def test_errors_that_are_not_the_providers_pass_through_and_are_not_quoted(prompt, logs):
    error = Unparsable("a private reply")

    def parsed():
        yield "a"
        raise error

    with pytest.raises(Unparsable) as in_stream, prompt.attempt(), prompt.call() as call:
        list(call.watch(parsed()))
    with pytest.raises(Unparsable) as in_caller, prompt.call() as call:
        next(call.watch(HELLO))
        raise error

    assert in_stream.value is in_caller.value is error
    assert logs.table("stop_reason", "error_message") == [("error", "Unparsable"), ("aborted", None)]


@pytest.mark.parametrize("path", ["", "/", "/v1/logs"])
def test_it_sends_over_otlp_with_a_token(server, chat, path):
    recorder = Recorder.sending_to(server.url + path, service="helpdesk", token="letmein")
    chat.ask(recorder.prompt("s1"), *HELLO)
    recorder.logs.shutdown()

    ((headers, body),) = server.logs
    assert headers["Authorization"] == "Bearer letmein"
    assert [(e["event"], e["agent"]) for e in events_in(body)] == [("llm.row", "helpdesk"), ("llm.call", "helpdesk")]


def test_it_imports_nothing_else_of_forwarders_and_sends_what_is_left_at_exit(server):
    code = f"""
import sys
from forwarder.recorder import Recorder
with Recorder.sending_to("{server.url}", service="short-lived").prompt("s1").call(aux=True) as call:
    list(call.watch(["text"]))
print(*sorted(name for name in sys.modules if name.startswith(("forwarder", "openai", "anthropic"))))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("forwarder forwarder.recorder\n", "")
    assert events_in(server.logs[0][1])[1]["attributes"]["llm.kind"] == "aux"


def test_a_slow_turn_reaches_the_siem_and_raises_an_alert_that_names_its_cause(server, serve, hec, hook):
    team = hook.route(min_severity="low", match={"rule": ["long-reasoning", "long-answer"]})
    service = serve(tokens=["letmein"], forward={"splunk": hec.target()}, notify={"team": team})
    recorder = Recorder.sending_to(service.url, service="helpdesk", token="letmein")
    recorder.clock = server.clock
    prompt, agent = recorder.prompt("s1"), Agent(server, "messages")
    api = agent.api

    with suppress(anthropic.APIError), prompt.attempt():
        agent.ask(prompt, Wait(300), Refuse(401, f"Bad key {KEY}"))
    agent.ask(prompt, *api.start(), *api.thinking("private"), Wait(90_000), *api.text("private", 1), *api.end())
    recorder.logs.shutdown()

    eventually(lambda: len(hec.named("llm.call")) == 2 and hook.about("long-reasoning"))
    calls = [event["attributes"] for event in hec.named("llm.call")]
    assert [(c["llm.attempt"], c["llm.discarded"], c["llm.ms.total"]) for c in calls] == [
        (1, True, 300),
        (2, False, 90_000),
    ]
    assert not hook.about("long-answer")
    assert not re.search("private|Ab3x", json.dumps([calls, hec.named("llm.row"), hook.about("long-reasoning")]))


def test_the_example_in_the_manual_runs(server, monkeypatch, capsys):
    manual = (Path(__file__).parent.parent / "docs/model-calls.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    for name, value in {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "test", "FORWARDER_URL": server.url}.items():
        monkeypatch.setenv(name, value)
    server.play(Refuse(404, "No such model"))
    server.play(*HELLO)

    names = {}
    exec(example, names)
    names["recorder"].logs.shutdown()

    calls = [event for _, body in server.logs for event in events_in(body) if event["event"] == "llm.call"]
    assert capsys.readouterr().out == "Hello"
    assert [(c["model"], c["attributes"]["llm.attempt"], c["attributes"]["llm.discarded"]) for c in calls] == [
        ("large-model", 1, True),
        ("small-model", 2, False),
    ]
