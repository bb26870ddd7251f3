"""How each agent reports the things that happen in a simulated conversation."""

import json
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar

from forwarder.fields import Event
from forwarder.units import DAY, MINUTE, SECOND, iso_from_nanos

DAWN = 20_000 * DAY  # When the simulated day starts.
TOOLS = ("shell", "shell", "shell", "edit", "edit", "read", "fetch")
COMMANDS = ("git status", "git diff --stat", "pytest -x tests/api", "npm run build", "rg -n TODO src", "ls -la")


@dataclass
class Session:
    """One conversation. A subclass says how its agent reports each thing, and stays silent where the agent does."""

    user: str
    name: str
    random: Random
    now: int = DAWN
    events: list[Event] = field(default_factory=list)

    service: ClassVar[str]
    keys: ClassVar[tuple[str, str]] = ("user.email", "session.id")
    shell: ClassVar[str] = "shell"

    def log(self, name: str, attributes: dict[str, Any], **more: Any) -> None:
        self.now += SECOND
        if self.now >= DAWN + DAY:  # That is tomorrow's.
            return
        known = {self.keys[0]: self.user, self.keys[1]: self.name}
        event = {"event": name, "time": iso_from_nanos(self.now * 1000), "resource": {"service.name": self.service}}
        self.events.append(event | {"attributes": known | self.identity(name) | attributes} | more)

    def identity(self, name: str) -> dict[str, Any]:
        return {"event.name": name}

    def use(self, command: str = "", verdict: str = "allowed") -> None:
        """`verdict` is allowed, approved, unanswered, or who denied it: person, hook or policy."""
        tool = "shell" if command else self.random.choice(TOOLS)
        command = command or (self.random.choice(COMMANDS) if tool == "shell" else "")
        self.tool(self.shell if command else tool, command, verdict, f"{self.name}-{len(self.events)}")

    def deny(self, by: str, retry: float = 0.3) -> None:
        """An agent that is denied often tries something like it."""
        self.use(verdict=by)
        while self.random.random() < retry:
            self.now += 20 * SECOND
            self.use(verdict=by)

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None: ...
    def model_call(self, dollars: float, ttft_ms: int = 1500) -> None: ...
    def api_error(self) -> None: ...
    def prompt(self, text: str) -> None: ...
    def hook(self, name: str, outcome: str) -> None: ...
    def mcp(self, server: str, ok: bool) -> None: ...
    def connect(self, server: str) -> None: ...
    def guardrail(self) -> None: ...
    def site_block(self) -> None: ...
    def bypass(self) -> None: ...
    def send(self, to: str) -> None: ...
    def look_up_credentials(self) -> None: ...


class Cursor(Session):
    service, keys = "cursor", ("cursor.user.email", "cursor.conversation.id")

    def identity(self, name: str) -> dict[str, Any]:
        return {"cursor.event.id": f"customer-telemetry:v1:{self.name}-{len(self.events)}"}

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None:
        io = {"cursor.tool.name": tool, "cursor.conversation.tool_io.direction": "arguments"}
        self.log("cursor.conversation.tool_io", io, body=json.dumps({"command": command}))

    def model_call(self, dollars: float, ttft_ms: int = 1500) -> None:
        self.log("cursor.api.request", {"cursor.api.request.input_tokens": tokens(dollars)})
        self.log("cursor.cost.usage", {}, value=dollars, metric={"type": "sum", "temporality": "delta"})

    def api_error(self) -> None:
        self.log("cursor.api.error", {"cursor.model.name": "large"})

    def prompt(self, text: str) -> None:
        self.log("cursor.conversation.user_message", {}, body=text)

    def hook(self, name: str, outcome: str) -> None:
        self.log("cursor.hook.execution_complete", {"cursor.hook.name": name, "cursor.hook.outcome": outcome})


class CloudAgent(Cursor):
    def connect(self, server: str) -> None:
        self.log("cursor.cloud_agent.mcp_auth_error", {"cursor.mcp.server.name": server})


class Bot(Cursor):
    def act(self, name: str, prefix: str, call: dict[str, str] | None = None, **values: Any) -> None:
        attributes = {f"cursor.grok_bot.{prefix}.{key}": value for key, value in values.items()}
        self.log(f"cursor.grok_bot.{name}", attributes | (call or {}))

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None:
        ids = {"cursor.tool.name": tool, "cursor.grok_bot.tool_call.id": call}
        ran = verdict in ("allowed", "approved")
        if verdict in ("approved", "person", "unanswered"):
            answers = {"approved": ("resumed", "allowed"), "person": ("denied", "denied")}
            resolution, outcome = answers.get(verdict, ("abandoned", "timed_out"))
            self.act("tool_decision", "decision", ids, source="policy", outcome="denied")
            self.act("guardrail", "guardrail", ids, kind="tool_escalation", action="stopped")
            self.now += round(self.random.expovariate(1 / (3 * MINUTE)))
            action = "continued" if ran else "stopped"
            self.act("guardrail", "guardrail", ids, kind="pause", action=action, resolution=resolution)
            self.act("tool_decision", "decision", ids, source="human", outcome=outcome)
        else:
            source, outcome = ("automatic", "allowed") if ran else (verdict, "denied")
            self.act("tool_decision", "decision", ids, source=source, outcome=outcome)
        if command:
            self.act("shell_command", "shell", command=command, target="box", allowed=ran)

    def mcp(self, server: str, ok: bool) -> None:
        call = {"cursor.mcp.server.name": server, "cursor.tool.status": "success" if ok else "failure"}
        self.act("mcp_tool_call", "mcp", call)

    def guardrail(self) -> None:
        self.act("guardrail", "guardrail", kind="loop_detected", action="stopped")

    def site_block(self) -> None:
        self.act("guardrail", "guardrail", kind="bot_blocked", action="continued", target_host="shop.example.com")

    def send(self, to: str) -> None:
        self.act("message_delivery", "message_delivery", destination_type=to, result="sent")

    def look_up_credentials(self) -> None:
        self.act("tool_result", "tool_result", {"cursor.tool.name": "list_credentials"}, outcome="success")


class ClaudeCode(Session):
    service, shell = "claude-code", "Bash"

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None:
        ran = verdict in ("allowed", "approved")
        source = {"approved": "user_temporary", "person": "user_reject", "hook": "hook"}.get(verdict, "config")
        used = {"tool_name": tool, "tool_use_id": call, "tool_parameters": json.dumps({"full_command": command})}
        if verdict != "unanswered":
            self.log("tool_decision", used | {"decision": "accept" if ran else "reject", "source": source})
        if ran:
            self.log("tool_result", used | {"success": "true"})

    def model_call(self, dollars: float, ttft_ms: int = 1500) -> None:
        usage = {"cost_usd": dollars, "input_tokens": tokens(dollars), "ttft_ms": ttft_ms}
        self.log("api_request", {"model": "large"} | usage)

    def api_error(self) -> None:
        self.log("api_error", {"model": "large", "status_code": 529})

    def prompt(self, text: str) -> None:
        self.log("user_prompt", {"prompt": text})

    def hook(self, name: str, outcome: str) -> None:
        occasion = {"lint": "PostToolUse:Edit", "format": "PostToolUse:Write", "secret-scan": "PreToolUse:Bash"}
        counted = {"success": "num_success", "blocked": "num_blocking"}.get(outcome, "num_non_blocking_error")
        self.log("hook_execution_complete", {"hook_name": occasion.get(name, "Stop"), "num_hooks": "1", counted: "1"})

    def connect(self, server: str) -> None:
        self.log("mcp_server_connection", {"server_name": server, "status": "failed", "error_code": "ENOENT"})

    def guardrail(self) -> None:
        self.log("api_refusal", {"server_fallback_hop": False})

    def bypass(self) -> None:
        self.log("permission_mode_changed", {"to_mode": "bypassPermissions"})


class Codex(Session):
    service, keys = "codex_exec", ("user.email", "conversation.id")

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None:
        decision = {"allowed": "approved", "approved": "approved", "unanswered": "timed_out"}.get(verdict, "denied")
        used, source = {"tool_name": tool, "call_id": call}, "User" if verdict in ("approved", "person") else "Config"
        self.log("codex.tool_decision", used | {"decision": decision, "source": source})
        if decision == "approved":
            self.log("codex.tool_result", used | {"arguments": json.dumps({"command": ["bash", "-lc", command]})})

    def model_call(self, dollars: float, ttft_ms: int = 1500) -> None:
        self.log("codex.turn_ttft", {"model": "large", "duration_ms": str(ttft_ms)})
        self.log("codex.sse_event", {"event.kind": "response.completed", "input_token_count": str(tokens(dollars))})

    def api_error(self) -> None:
        self.log("codex.api_request", {"model": "large", "http.response.status_code": 500})

    def mcp(self, server: str, ok: bool) -> None:
        self.log("codex.tool_result", {"mcp_server": server, "success": str(ok).lower()})

    def guardrail(self) -> None:
        self.log("codex.guardian_assessment", {"status": "denied"})

    def site_block(self) -> None:
        denied = {"network.policy.decision": "deny", "server.address": "cdn.example.com"}
        self.log("codex.network_proxy.policy_decision", denied)

    def bypass(self) -> None:
        self.log("codex.conversation_starts", {"sandbox_policy": "danger-full-access"})


class Gemini(Session):
    service, shell = "gemini-cli", "run_shell_command"

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None:
        errors = {"policy": "policy_violation", "hook": "stop_execution"}
        decision = {"allowed": "auto_accept", "approved": "accept"}.get(verdict, "reject")
        outcome = {"error_type": errors[verdict]} if verdict in errors else {"decision": decision}
        used = {"function_name": tool, "function_args": json.dumps({"command": command})}
        if verdict != "unanswered":
            self.log("gemini_cli.tool_call", used | outcome)

    def model_call(self, dollars: float, ttft_ms: int = 1500) -> None:
        self.log("gemini_cli.api_response", {"model": "large", "input_token_count": tokens(dollars)})

    def api_error(self) -> None:
        self.log("gemini_cli.api_error", {"model": "large", "status_code": 429})

    def prompt(self, text: str) -> None:
        self.log("gemini_cli.user_prompt", {"prompt": text})

    def hook(self, name: str, outcome: str) -> None:
        code = {"success": 0, "blocked": 2}.get(outcome, 1)
        self.log("gemini_cli.hook_call", {"hook_name": name, "success": not code, "exit_code": code})

    def mcp(self, server: str, ok: bool) -> None:
        self.log("gemini_cli.tool_call", {"mcp_server_name": server, "success": ok})

    def guardrail(self) -> None:
        self.log("loop_detected", {"count": 5})

    def bypass(self) -> None:
        self.log("gemini_cli.config", {"approval_mode": "yolo"})


class Copilot(Session):
    service, keys = "copilot-chat", ("user.name", "session.id")

    def tool(self, tool: str, command: str, verdict: str, call: str) -> None:
        self.log("copilot_chat.tool.call", {"gen_ai.tool.name": tool, "success": verdict in ("allowed", "approved")})

    def model_call(self, dollars: float, ttft_ms: int = 1500) -> None:
        self.log("gen_ai.client.inference.operation.details", {"gen_ai.usage.input_tokens": tokens(dollars)})

    def api_error(self) -> None:
        self.log("gen_ai.client.inference.operation.details", {"error.type": "timeout"})


def tokens(dollars: float) -> int:
    return round(dollars * 500_000)
