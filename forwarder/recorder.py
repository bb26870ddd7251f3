"""Times an agent's streaming model calls, and logs an envelope for each. It needs the extra `recorder`.

    prompt = Recorder.sending_to("http://127.0.0.1:4318", service="my-agent").prompt("session-1")
    with prompt.call(model) as call:
        for chunk in call.watch(client.chat.completions.create(model=model, messages=messages, stream=True)):
            ...

This runs inside other people's agents, so it imports nothing else of Forwarder's.
"""

import logging
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import reduce
from typing import Any, Literal, Self, TypeVar
from uuid import uuid4

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.logs import SeverityNumber
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource

__all__ = ["Attempt", "Call", "Prompt", "Recorder"]

_Chunk = TypeVar("_Chunk")
_Send = Callable[[dict[str, Any], bool], None]  # Takes an envelope, and whether it was rolled back.

_MAX_TEXT, _MAX_ITEMS = 1000, 128
_USAGE = {  # Where Chat Completions, Responses and Messages put each count.
    "input": "prompt_tokens input_tokens",
    "output": "completion_tokens output_tokens",
    "reasoning": "completion_tokens_details.reasoning_tokens output_tokens_details.reasoning_tokens"
    " output_tokens_details.thinking_tokens",
    "cache_read": "prompt_tokens_details.cached_tokens input_tokens_details.cached_tokens cache_read_input_tokens",
    "cache_write": "prompt_tokens_details.cache_write_tokens input_tokens_details.cache_write_tokens"
    " cache_creation_input_tokens",
    "total": "total_tokens",
}


class Recorder:
    """One for the process. `clock` measures, in seconds; `wall_clock` is read once a prompt, only to date it."""

    def __init__(
        self,
        logs: LoggerProvider,
        *,
        clock: Callable[[], float] = time.monotonic,
        wall_clock: Callable[[], float] = time.time,
    ) -> None:
        self.logs, self.clock, self.wall_clock = logs, clock, wall_clock

    @classmethod
    def sending_to(cls, url: str, *, service: str, token: str | None = None) -> Self:
        """Sends to Forwarder at `url` from a background thread, and sends what is left when the process exits."""
        headers = {"Authorization": f"Bearer {token}"} if token else None
        exporter = OTLPLogExporter(url.rstrip("/").removesuffix("/v1/logs") + "/v1/logs", headers=headers)
        logs = LoggerProvider(Resource.create({"service.name": service}))
        logs.add_log_record_processor(BatchLogRecordProcessor(exporter))
        return cls(logs)

    def prompt(self, session_id: str, attributes: Mapping[str, str | int | float | bool] | None = None) -> "Prompt":
        """Call this when a prompt arrives. Its calls all carry the `attributes`, such as `user.email`."""
        return Prompt(self, session_id, attributes or {})


class Prompt:
    """The model calls that answer one prompt. Its times are whole milliseconds since it arrived."""

    def __init__(self, recorder: Recorder, session_id: str, attributes: Mapping[str, Any]) -> None:
        self._recorder, self._session_id, self._attributes = recorder, session_id, attributes
        self._origin, self._date = recorder.clock(), datetime.fromtimestamp(recorder.wall_clock(), UTC)
        self._round = self._attempt = 1  # Of the next call.
        self._idle_since = 0
        self._send: _Send = self._emit

    def call(self, model: str | None = None, *, provider: str | None = None, aux: bool = False) -> "Call":
        """Make the request inside this `with` block. An `aux` call, such as compaction, uses up no round."""
        call = Call(self, model, provider, aux)
        self._round += not aux
        return call

    def attempt(self) -> "Attempt":
        """A `with` block whose calls are rolled back if it raises. They are sent when it ends."""
        return Attempt(self)

    def _now(self) -> int:
        return round((self._recorder.clock() - self._origin) * 1000)

    def _iso(self, moment: int) -> str:
        return (self._date + timedelta(milliseconds=moment)).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _emit(self, envelope: dict[str, Any], discarded: bool) -> None:
        with _never_raising():
            failed = envelope["stop_reason"] == "error"
            marks = {"kind": "error_response" if failed else None, "discarded_route_attempt": discarded or None}
            row = {"session_id": self._session_id, "role": "assistant", "content": ""}
            self._recorder.logs.get_logger(__name__).emit(
                event_name="llm.row",
                timestamp=round(datetime.fromisoformat(envelope["response_end_at"]).timestamp() * 1000) * 10**6,
                severity_number=SeverityNumber.ERROR if failed else SeverityNumber.INFO,
                attributes=_bounded(self._attributes),
                body=_bounded(row | {"metadata": {"llm_call": envelope, **marks}}),
            )


class Attempt:
    """Holds envelopes until their fate is known, since a receiver keeps only the first copy of each."""

    def __init__(self, prompt: Prompt) -> None:
        self._prompt, self._send, self._first_round = prompt, prompt._send, prompt._round
        self._rolled_back, self._open = False, True
        self._held: list[tuple[dict[str, Any], bool]] = []

    def __enter__(self) -> Self:
        self._prompt._send = self._hold
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        self._prompt._send = self._send
        self._rolled_back |= isinstance(error, Exception)  # Being cancelled is no fallback.
        if self._rolled_back:
            self._prompt._round = self._first_round
            self._prompt._attempt += 1
        self._release()

    def roll_back(self) -> None:
        """Discard this attempt when its block ends, though nothing was raised."""
        self._rolled_back = True

    def _hold(self, envelope: dict[str, Any], discarded: bool) -> None:
        self._held.append((envelope, discarded))
        if not self._open:  # A call in the background can outlive the attempt that began it.
            self._release()

    def _release(self) -> None:
        self._open = False
        held, self._held = self._held, []
        for envelope, discarded in held:
            self._send(envelope, discarded or self._rolled_back)


class Call:
    """One request to a model. It ends with its stream, or else with its `with` block."""

    def __init__(self, prompt: Prompt, model: str | None, provider: str | None, aux: bool) -> None:
        self._prompt, self._send, self._start = prompt, prompt._send, prompt._now()
        self._ended = False
        self._blocks: list[tuple[int, dict[str, Any]]] = []  # Each lasts until the next begins.
        self._model, self._usage = {"provider": provider, "id": model}, dict[str, int]()
        self._envelope: dict[str, Any] = {
            "v": 1,
            "call_id": uuid4().hex,  # Calls made side by side can be alike in all else, and would count as one.
            "kind": "aux" if aux else "agent",
            "round": prompt._round,
            "attempt": prompt._attempt,
            "prompt_received_at": prompt._iso(0) if prompt._round == 1 else None,
            "request_at": prompt._iso(self._start),
            "since_prev_ms": max(self._start - prompt._idle_since, 0),
            "stop_reason": None,
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        # Once there is a stream, `watch` sees the provider's errors. Any other is the caller giving up.
        if isinstance(error, Exception) and "headers_at" not in self._envelope:
            self._end(error=error)
        else:
            self._end("aborted")

    def watch(self, stream: Iterable[_Chunk]) -> Iterator[_Chunk]:
        """The stream's own chunks and errors, as they come. Closing the stream remains up to its owner."""
        self._envelope.setdefault("headers_at", self._prompt._iso(self._prompt._now()))
        return self._chunks(stream)

    def awatch(self, stream: AsyncIterable[_Chunk]) -> AsyncIterator[_Chunk]:
        """`watch`, for `async for`."""
        self._envelope.setdefault("headers_at", self._prompt._iso(self._prompt._now()))
        return self._async_chunks(stream)

    def _chunks(self, stream: Iterable[_Chunk]) -> Iterator[_Chunk]:
        try:
            for chunk in stream:
                self._see(chunk)
                yield chunk
        except Exception as error:
            self._end(error=error)
            raise
        self._end()

    async def _async_chunks(self, stream: AsyncIterable[_Chunk]) -> AsyncIterator[_Chunk]:
        try:
            async for chunk in stream:
                self._see(chunk)
                yield chunk
        except Exception as error:
            self._end(error=error)
            raise
        self._end()

    def _see(self, chunk: Any) -> None:
        with _never_raising():
            kind = _get(chunk, "type")
            chunk = _get(chunk, "chunk") if kind == "chunk" else chunk  # As `chat.completions.stream` wraps it.
            whole = _get(chunk, "response message") or chunk
            if _get(chunk, "choices") is not None:
                self._see_choices(chunk)
            elif kind:
                self._see_event(kind, chunk)
            else:
                self._add("text", chunk)
            if model := _get(whole, "model"):
                self._model |= {"response_model": model, "response_id": _get(whole, "id")}
            if usage := _get(whole, "usage"):
                self._usage |= {name: n for name, paths in _USAGE.items() if (n := _get(usage, paths)) is not None}

    def _see_choices(self, chunk: Any) -> None:
        for choice in _get(chunk, "choices"):
            if thought := _get(choice, "delta.reasoning_content delta.reasoning"):
                self._add("thinking", thought)
            if text := _get(choice, "delta.content") or _get(choice, "delta.refusal delta.audio"):
                self._add("text", text)
            for tool in _get(choice, "delta.tool_calls") or [_get(choice, "delta.function_call")]:
                if name := _get(tool, "function.name name"):
                    self._add_tool(_get(tool, "id"), name)
            self._stop(_get(choice, "finish_reason"))

    def _see_event(self, kind: str, event: Any) -> None:
        """Responses and Messages. Both announce reasoning that they go on to hide, so it can still be timed."""
        if kind in ("response.output_item.added", "content_block_start"):
            block = _get(event, "item content_block")
            block_type = _get(block, "type")
            if block_type in ("reasoning", "thinking", "redacted_thinking"):
                self._add("thinking", "")
            elif block_type.endswith(("_call", "tool_use")):
                self._add_tool(_get(block, "call_id id"), _get(block, "name type"))
        elif kind in ("response.reasoning_text.delta", "response.reasoning_summary_text.delta"):
            self._add("thinking", _get(event, "delta"))
        elif kind in ("response.output_text.delta", "response.refusal.delta"):
            self._add("text", _get(event, "delta"))
        elif kind == "content_block_delta" and (text := _get(event, "delta.text delta.thinking")):
            self._add("text" if _get(event, "delta.text") else "thinking", text)
        elif kind in ("message_delta", "response.completed", "response.incomplete"):
            self._stop(_get(event, "delta.stop_reason response.incomplete_details.reason response.status"))
        elif kind in ("error", "response.failed"):  # The client yields these, and raises nothing.
            self._envelope |= {"stop_reason": "error", "error_message": _get(event, "response.error.message message")}

    def _add(self, block_type: Literal["thinking", "text"], text: object) -> None:
        if not self._blocks or self._blocks[-1][1]["type"] != block_type:
            self._blocks.append((self._prompt._now(), {"type": block_type, "chars": 0}))
        self._blocks[-1][1]["chars"] += len(text) if isinstance(text, str) else 0

    def _add_tool(self, call_id: str | None, name: str) -> None:
        block = {"type": "tool_call", "id": call_id, "name": name}
        if not self._blocks or self._blocks[-1][1] != block:
            self._blocks.append((self._prompt._now(), block))

    def _stop(self, reason: str | None) -> None:
        self._envelope["stop_reason"] = self._envelope["stop_reason"] or reason

    def _end(self, reason: str | None = None, error: Exception | None = None) -> None:
        if self._ended:
            return
        self._ended = True
        with _never_raising():
            self._prompt._idle_since = end = self._prompt._now()
            self._stop(reason)
            if error is not None:
                # Providers' errors have a `message`. The text of others, such as a parser's, can quote the reply.
                text = ": ".join(str(part) for part in (type(error).__name__, _get(error, "message")) if part)
                self._envelope |= {"stop_reason": "error", "error_message": text}
            self._send(self._envelope | self._measured(end), False)

    def _measured(self, end: int) -> dict[str, Any]:
        iso, edges = self._prompt._iso, [*(start for start, _ in self._blocks), end]
        spans = [(start, stop, block) for (start, block), stop in zip(self._blocks, edges[1:])]
        thoughts = [(stop - start, block["chars"]) for start, stop, block in spans if block["type"] == "thinking"]
        wait, thinking, total = edges[0] - self._start, sum(ms for ms, _ in thoughts), end - self._start
        return {
            "model": self._model,
            "first_token_at": iso(edges[0]) if spans else None,
            "response_end_at": iso(end),
            "ms": {"net_ttft": wait, "thinking": thinking, "output": total - wait - thinking, "total": total},
            "blocks": [block | {"start_at": iso(start), "end_at": iso(stop)} for start, stop, block in spans],
            "usage": self._usage or None,
            "thinking_visible": any(chars for _, chars in thoughts) or not (thoughts or self._usage.get("reasoning")),
            "tool_call_ids": [block["id"] for _, block in self._blocks if block.get("id")],
        }


def _get(value: Any, paths: str) -> Any:
    """What is at the first of these dotted paths that leads anywhere, through objects and dicts alike."""

    def step(holder: Any, name: str) -> Any:
        return holder.get(name) if isinstance(holder, dict) else getattr(holder, name, None)

    found = (reduce(step, path.split("."), value) for path in paths.split())
    return next((item for item in found if item is not None), None)


def _bounded(value: Any) -> Any:
    """Small, and sure to encode: one value that the exporter cannot write would lose its whole batch."""
    if isinstance(value, Mapping):
        return {_bounded(key): _bounded(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_bounded(item) for item in value[:_MAX_ITEMS]]
    if isinstance(value, int | float) and abs(value) < 2**63:
        return value
    text = str(value).encode(errors="replace").decode()
    # Cut between words, since half a key would no longer be recognised and masked.
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT].rsplit(" ", 1)[0] + "… [clipped]"


@contextmanager
def _never_raising() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logging.getLogger(__name__).warning("Part of a model call went unrecorded: %s", type(error).__name__)
