"""A model provider on loopback that plays scripts, and the events of three streaming APIs to write them with.

A script is a list of events to stream, of `Wait`s between them, and perhaps a `Refuse`, `HANG` or `DROP`.
A wait advances the server's clock instead of sleeping. So that the client reads that clock at the right moment, it
first waits for the client to say, by calling `took`, that it has the headers and each event sent so far.
"""

import json
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

HANG, DROP = "hang until the client leaves", "drop the connection"
PATIENCE = 10


class Wait(NamedTuple):
    ms: int


class Refuse(NamedTuple):
    status: int
    message: str


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.ms, self.really_sleeps = 0, False
        self.scripts = deque()
        self.logs = []  # The headers and body of each OTLP request, which it also takes.
        self._taken = threading.Semaphore(0)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.002], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def play(self, *script):
        """Answer the next request with this."""
        self.scripts.append(script)

    def clock(self):
        return 5000 + self.ms / 1000

    def took(self):
        self._taken.release()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = PATIENCE

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/logs":
            self.server.logs.append((self.headers, body))
            self._answer(200, b"")
        else:
            with suppress(ConnectionError):
                self._play(self.server.scripts.popleft())

    def _play(self, script):
        self.server._taken = taken = threading.Semaphore(0)
        started, untaken = False, 0
        for step in script:
            if isinstance(step, Wait):
                assert all(taken.acquire(timeout=PATIENCE) for _ in range(untaken))
                untaken = 0
                self.server.ms += step.ms
                time.sleep(step.ms / 1000 if self.server.really_sleeps else 0)
            elif isinstance(step, Refuse):
                return self._answer(step.status, json.dumps({"error": {"message": step.message}}).encode())
            elif step in (HANG, DROP):
                self.close_connection = True
                return self.rfile.read(1) if step == HANG else None
            else:
                if not started:
                    self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
                    started, untaken = True, 1
                name = f"event: {step['type']}\n" if "type" in step else ""
                self._chunk(f"{name}data: {json.dumps(step)}\n\n")
                untaken += 1
        if self.path.endswith("/chat/completions"):
            self._chunk("data: [DONE]\n\n")
        return self._chunk("")

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def _answer(self, status, body):
        self._start(status, {"Content-Type": "application/json", "Content-Length": len(body)})
        self.wfile.write(body)

    def _chunk(self, text):
        self.wfile.write(f"{len(text.encode()):x}\r\n{text}\r\n".encode())

    def log_message(self, *_):
        pass


class Chat:
    """OpenAI's Chat Completions. `reasoning_content` is not OpenAI's own; the client passes it on."""

    finished = "stop"

    def _chunk(self, finish_reason=None, **delta):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return {"id": "r1", "object": "chat.completion.chunk", "created": 1, "model": "large-01", "choices": choices}

    def start(self):
        return [self._chunk(role="assistant", content="")]

    def thinking(self, text, index=0):
        return [self._chunk(reasoning_content=text)]

    def text(self, text, index=0):
        return [self._chunk(content=text[:2]), self._chunk(content=text[2:])]

    def tool(self, call_id, name, arguments, index=0):
        first = {"index": index, "id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        rest = {"index": index, "function": {"arguments": arguments}}
        return [self._chunk(tool_calls=[first]), self._chunk(tool_calls=[rest])]

    def end(self, reasoning=0):
        usage = {
            "prompt_tokens": 100,
            "completion_tokens": 20,
            "total_tokens": 120,
            "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 5},
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }
        return [self._chunk("stop"), self._chunk() | {"choices": [], "usage": usage}]

    def error(self, message):
        return [{"error": {"message": message}}]


class Responses:
    """OpenAI's Responses."""

    finished = "completed"

    def _whole(self, name, status, **more):
        response = {"id": "r1", "object": "response", "model": "large-01", "status": status, "output": [], **more}
        return {"type": f"response.{name}", "response": response}

    def _item(self, index, item, *parts):
        place = {"output_index": index, "item": {"id": f"item{index}", **item}}
        return [{"type": "response.output_item.added", **place}, *parts, {"type": "response.output_item.done", **place}]

    def _part(self, name, index, **more):
        return {"type": f"response.{name}", "item_id": f"item{index}", "output_index": index, **more}

    def start(self):
        return [self._whole("created", "in_progress")]

    def thinking(self, text, index=0):
        summary = [self._part("reasoning_summary_text.delta", index, summary_index=0, delta=text)]
        return self._item(index, {"type": "reasoning", "summary": []}, *(summary if text else []))

    def text(self, text, index=0):
        place = {"content_index": 0, "sequence_number": 0, "logprobs": []}
        return self._item(
            index,
            {"type": "message", "role": "assistant", "content": []},
            self._part("content_part.added", index, **place, part={"type": "output_text", "text": ""}),
            *(self._part("output_text.delta", index, **place, delta=piece) for piece in (text[:2], text[2:])),
        )

    def tool(self, call_id, name, arguments, index=0):
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": ""}
        return self._item(index, item, self._part("function_call_arguments.delta", index, delta=arguments))

    def end(self, reasoning=0):
        usage = {
            "input_tokens": 100,
            "output_tokens": 20,
            "total_tokens": 120,
            "input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 5},
            "output_tokens_details": {"reasoning_tokens": reasoning},
        }
        return [self._whole("completed", "completed", usage=usage)]

    def error(self, message):
        return [self._whole("failed", "failed", error={"code": "server_error", "message": message})]


class Messages:
    """Anthropic's Messages."""

    finished = "end_turn"

    def _block(self, index, block, *deltas):
        return [
            {"type": "content_block_start", "index": index, "content_block": block},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]

    def start(self):
        usage = {"input_tokens": 100, "output_tokens": 1, "cache_read_input_tokens": 60}
        usage["cache_creation_input_tokens"] = 5
        message = {"id": "r1", "type": "message", "role": "assistant", "model": "large-01", "content": []}
        return [{"type": "message_start", "message": message | {"usage": usage}}]

    def thinking(self, text, index=0):
        deltas = {"type": "thinking_delta", "thinking": text}, {"type": "signature_delta", "signature": "abc"}
        return self._block(index, {"type": "thinking", "thinking": "", "signature": ""}, *deltas)

    def text(self, text, index=0):
        deltas = ({"type": "text_delta", "text": piece} for piece in (text[:2], text[2:]))
        return self._block(index, {"type": "text", "text": ""}, *deltas)

    def tool(self, call_id, name, arguments, index=0):
        block = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        return self._block(index, block, {"type": "input_json_delta", "partial_json": arguments})

    def end(self, reasoning=0):
        usage = {"output_tokens": 20, "output_tokens_details": {"thinking_tokens": reasoning}}
        return [
            {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]

    def error(self, message):
        return [{"type": "error", "error": {"type": "overloaded_error", "message": message}}]


APIS = {"chat": Chat(), "responses": Responses(), "messages": Messages()}
