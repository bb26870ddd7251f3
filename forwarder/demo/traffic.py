"""Everyday Cursor traffic. The mix is a guess: mostly model calls, hooks and Bot tools, and 1% worth a second look."""

from collections.abc import Iterator
from random import Random
from typing import Any
from uuid import UUID

from forwarder.fields import Event
from forwarder.units import Clock, iso_from_nanos, system_clock

SCOPE = {"name": "cursor.telemetry", "version": "0.1.0"}
INFO, WARN, ERROR = 9, 13, 17
_MODELS = ("Auto", "composer-2", "claude-sonnet", "gpt-5")
_HOOKS = (("format", "post_tool_use"), ("secret-scan", "pre_tool_use"), ("audit-log", "stop"))
_TOOLS = ("read", "edit", "shell", "web_search", "task", "send_to_user")
_COMMANDS = ("git diff --stat {}", "pytest -x -k case_{}", "make build TAG={}", "grep -rn {} app/", "cat notes/{}.md")
_SERVERS = ("github", "jira", "sentry", "linear")


class Traffic:
    """An endless stream of events to `encode`, the same for the same seed and clock."""

    def __init__(self, seed: int, developers: int = 500, clock: Clock = system_clock) -> None:
        self._random, self._developers, self._clock = Random(seed), developers, clock

    def __iter__(self) -> Iterator[Event]:
        while True:
            draw, developer = self._random.random(), self._random.randrange(self._developers)
            turn = self._in_the_editor if draw < 0.55 else self._as_a_bot if draw < 0.9 else self._in_the_cloud
            yield from turn(developer)

    def uuid(self) -> str:
        return str(UUID(int=self._random.getrandbits(128)))

    def event(self, name: str, resource: dict[str, Any], attributes: dict[str, Any], severity: int = INFO) -> Event:
        """`name` and the attributes' keys leave out `cursor.`."""
        ids = {"event.id": f"customer-telemetry:v1:{self._random.randbytes(32).hex()}", "source_event.id": self.uuid()}
        return {
            "event": f"cursor.{name}",
            "time": iso_from_nanos(self._clock() * 1000),
            "severity_number": severity,
            "body": name.replace(".", "_"),
            "attributes": {f"cursor.{key}": value for key, value in (ids | attributes).items()},
            "resource": resource,
            "scope": SCOPE,
        }

    def _model_call(self, resource: dict[str, Any], context: dict[str, Any]) -> Event:
        call = context | {
            "usage_event.id": self.uuid(),
            "model.name": self._random.choice(_MODELS),
            "api.billable": True,
        }
        if self._random.random() < 0.005:
            return self.event("api.error", resource, call, ERROR)
        ceilings = {"input": 80_000, "output": 5_000, "cache_read": 180_000, "cache_creation": 10_000}
        usage = {f"api.request.{kind}_tokens": self._random.randrange(most) for kind, most in ceilings.items()}
        return self.event("api.request", resource, call | usage)

    def _in_the_editor(self, developer: int) -> Iterator[Event]:
        resource, conversation = resource_of(developer, "desktop"), self.uuid()
        for _ in range(self._random.randint(1, 8)):
            context = {"conversation.id": conversation, "request.id": self.uuid()}
            yield self._model_call(resource, context)
            name, moment = self._random.choice(_HOOKS)
            outcome = self._random.choices(["success", "blocked", "failed", "timeout"], [297, 1, 1, 1])[0]
            hook = {"name": name, "type": moment, "outcome": outcome, "duration_ms": self._random.randrange(2500)}
            severity = INFO if outcome in ("success", "blocked") else ERROR
            yield self.event("hook.execution_complete", resource, context | _under("hook", hook), severity)

    def _in_the_cloud(self, developer: int) -> Iterator[Event]:
        resource, context = resource_of(developer, "cloud_agent"), {"conversation.id": f"bc-{self.uuid()}"}
        for _ in range(self._random.randint(2, 12)):
            yield self._model_call(resource, context | {"request.id": self.uuid()})
        if self._random.random() < 0.05:
            server = {"mcp.server.name": self._random.choice(_SERVERS)}
            yield self.event("cloud_agent.mcp_auth_error", resource, context | server, ERROR)

    def _as_a_bot(self, developer: int) -> Iterator[Event]:
        resource = resource_of(developer, "grok_bot")
        turn = {"conversation.id": f"bot-{developer}", "grok_bot.turn.id": self.uuid()}
        acting = turn | _under(
            "grok_bot", {"provenance": "client", "box.id": f"box-{developer}", "initiated_by": "user"}
        )
        for step in range(self._random.randint(1, 6)):
            yield self._model_call(resource, turn)
            yield from self._tool_call(resource, acting, step)
        if self._random.random() < 0.02:
            stop = {
                "kind": "loop_detected",
                "detector": "multi_message",
                "action": "stopped",
                "source": "runtime",
                "count": 4,
            }
            yield self.event("grok_bot.guardrail", resource, acting | _under("grok_bot.guardrail", stop), WARN)

    def _tool_call(self, resource: dict[str, Any], acting: dict[str, Any], step: int) -> Iterator[Event]:
        tool, refused = self._random.choice(_TOOLS), self._random.random() < 0.02
        call = acting | {"grok_bot.tool_call.id": self.uuid(), "tool.name": tool}
        source, mode, outcome = ("human", "ask_human", "denied") if refused else ("automatic", "auto_allow", "allowed")
        decision = {"id": self.uuid(), "source": source, "approval_mode": mode, "outcome": outcome}
        result = {"outcome": "denied" if refused else "success", "duration_ms": self._random.randrange(15_000)}
        sequence, severity = "grok_bot.event.sequence", WARN if refused else INFO
        decided = call | {sequence: 2 * step} | _under("grok_bot.decision", decision)
        yield self.event("grok_bot.tool_decision", resource, decided, severity)
        ended = call | {sequence: 2 * step + 1} | _under("grok_bot.tool_result", result)
        yield self.event("grok_bot.tool_result", resource, ended, severity)
        if tool == "shell" and not refused:
            shell = {
                "command": self._random.choice(_COMMANDS).format(self._random.randbytes(4).hex()),
                "command_truncated": False,
                "kind": "foreground",
                "target": "box",
                "allowed": True,
                "classification_reasons": ["read_only"],
                "exit_code": 0,
            }
            yield self.event("grok_bot.shell_command", resource, acting | _under("grok_bot.shell", shell))


def resource_of(developer: int, surface: str) -> dict[str, Any]:
    user = {"id": developer, "account_id": f"user_{developer:020}", "email": f"dev{developer}@example.com"}
    place = {"team.id": 7, "surface": surface, "entrypoint": "desktop" if surface == "desktop" else "web"}
    return {"service.name": "cursor"} | _under("cursor", place | _under("user", user))


def _under(prefix: str, values: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{key}": value for key, value in values.items()}
