"""Gemini CLI sends chunked JSON with prompts in it, logs each model call twice, and also posts traces."""

import json

from tests.agents.cases import KEY, PRIVATE, case, counter, json_log, json_logs, records
from tests.support.process import JSON
from tests.support.wire import as_json, metrics, pairs

RESOURCE = {"service.name": "gemini-cli", "service.version": "v22.11.0"}
WHO = {"session.id": "s1", "installation.id": "install-1", "prompt_id": "s1########0"}
HOOK = f"/opt/hooks/scan.sh --for {PRIVATE}"


def call(name, arguments, **more):
    ran = {"function_name": name, "function_args": json.dumps(arguments, indent=2), "metadata": PRIVATE}
    return ran | {"success": not more, "tool_type": "native"} | more


def hook_call(exit_code, *alerts, name=HOOK, **fields):
    streams = dict.fromkeys(["hook_input", "hook_output", "stdout", "stderr"], PRIVATE)
    ran = {"hook_event_name": "BeforeTool", "hook_name": name, "exit_code": exit_code, "success": exit_code == 0}
    return case("gemini_cli.hook_call", ran | streams, *alerts, body=f"Hook call BeforeTool.{name}", **fields)


def verdict(outcome):
    return {"verdict": outcome} | dict.fromkeys(["user_prompt", "policy", "tool_call", "verdict_rationale"], PRIVATE)


CASES = {
    "a prompt": case("gemini_cli.user_prompt", {"prompt": PRIVATE}, user="install-1", conversation="s1"),
    "a prompt with a key": case("gemini_cli.user_prompt", {"prompt": f"{PRIVATE} {KEY}"}, "secret-pasted"),
    "a destructive command": case(
        "gemini_cli.tool_call",
        call("run_shell_command", {"description": PRIVATE, "command": "rm -rf ~"}),
        "destructive-command",
        command="rm -rf ~",
    ),
    "a file that holds one": case("gemini_cli.tool_call", call("write_file", {"command": "rm -rf ~"})),
    "a tool fails": case("gemini_cli.tool_call", call("read_file", {}, error_type="file_not_found", error=PRIVATE)),
    "a person edits the call": case("gemini_cli.tool_call", call("replace", {}, decision="modify")),
    "a person rejects": case(
        "gemini_cli.tool_call", call("replace", {}, decision="reject"), "tool-denied", denied_by="person"
    ),
    "a hook halts the agent": case(
        "gemini_cli.tool_call", call("replace", {}, error_type="stop_execution"), "tool-denied", denied_by="hook"
    ),
    "a policy blocks a command": case(
        "gemini_cli.tool_call",
        call("run_shell_command", {"command": "make"}, error_type="policy_violation"),
        "tool-denied-by-policy",
        "shell-command-blocked",
        denied_by="policy",
        command="make",
    ),
    "a hook succeeds": hook_call(0, hook_outcome="success"),
    "a hook blocks": hook_call(2, "hook-blocked", hook_outcome="blocked"),
    "a hook fails": hook_call(1, "hook-failure", hook_outcome="failed", hook="scan.sh"),
    "a hook that starts with a variable": hook_call(
        1, "hook-failure", name=f"DIR=/{PRIVATE} scan", hook_outcome="failed", hook="BeforeTool"
    ),
    "a session with no sandbox": case("gemini_cli.config", {"approval_mode": "default", "sandbox_enabled": False}),
    "a session in yolo": case("gemini_cli.config", {"approval_mode": "yolo"}, "permissions-bypassed", bypass="yolo"),
    "yolo is left": case("gemini_cli.plan.approval_mode_switch", {"from_mode": "yolo", "to_mode": "autoEdit"}),
    "yolo is entered, as the docs name it": case(
        "plan.approval_mode_switch", {"to_mode": "yolo"}, "permissions-bypassed", bypass="yolo"
    ),
    "the checker asks": case("gemini_cli.conseca.verdict", verdict("ask_user")),
    "the checker refuses": case("gemini_cli.conseca.verdict", verdict("deny"), "guardrail-stop", guardrail="conseca"),
    "a loop": case(
        "loop_detected",
        {"loop_type": "llm_detected_loop", "analysis": PRIVATE},
        "guardrail-stop",
        event="gemini_cli.loop_detected",
        guardrail="loop_detected",
    ),
    "a request": case("gemini_cli.api_request", {"request_text": PRIVATE}),
    "a response": case(
        "gemini_cli.api_response",
        {"response_text": PRIVATE, "input_token_count": 10, "output_token_count": 5, "status_code": 200},
        tokens=15,
    ),
    "the same call again": case(
        "gen_ai.client.inference.operation.details",
        {"gen_ai.input.messages": PRIVATE, "gen_ai.usage.input_tokens": 10, "error.type": "RateLimit"},
    ),
    "failing calls": case(
        "gemini_cli.api_error",
        {"status_code": "429", "error.message": f"bad key {KEY}"},
        "api-error-burst",
        body=f"API error for big. Error: bad key {KEY}.",
        times=50,
        api_error="429",
    ),
}


def test_gemini_cli_raises_the_shared_rules_and_is_told_that_traces_are_not_taken(start, verify, hec, hook):
    def write(each, attributes):
        return json_log(WHO | attributes | {"event.name": each.name}, each.body or "Something happened.")

    service = start()
    body = json_logs(records(CASES, write), RESOURCE, "gemini-cli")
    repeats = metrics(counter("gemini_cli.tool.call.count", pairs({"decision": "reject"}), 1), resource=RESOURCE)
    traces = service.post(b'{"resourceSpans": []}', "/v1/traces", JSON)
    for _ in range(2):
        assert service.post(iter([body[:100], body[100:]]), media=JSON).status == 200
    assert service.post(as_json(repeats), "/v1/metrics", JSON).status == 200

    verify(service, "gemini_cli", CASES)
    assert "denied_by" not in hec.named("gemini_cli.tool.call.count")[0]
    assert traces.status == 404
    assert "takes no traces" in json.loads(traces.body)["message"]
    assert not hec.named("forwarder.request_refused"), "traces that cannot be switched off are no trouble of ours"
