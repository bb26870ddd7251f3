"""Copilot's local agent sends JSON, with the session and the user on the resource."""

from tests.agents.cases import KEY, PRIVATE, case, json_log, json_logs, records
from tests.support.process import JSON

RESOURCE = {"service.name": "copilot-chat", "session.id": "s1", "process.user.name": "ana"}
CALL = "gen_ai.client.inference.operation.details"
MESSAGES = {"gen_ai.request.model": "big", "gen_ai.input.messages": f'[{{"content": "{PRIVATE} {KEY}"}}]'}
USAGE = {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 5}

CASES = {
    "a model call": case(CALL, MESSAGES | USAGE, event=CALL, tokens=15, model="big", user="ana", conversation="s1"),
    "the turn repeats its tokens": case("copilot_chat.agent.turn", USAGE),
    "failing calls": case(CALL, MESSAGES | {"error.type": "timeout"}, "api-error-burst", times=50, api_error="timeout"),
    "a failing tool is no failing model": case(
        "copilot_chat.tool.call",
        {"gen_ai.tool.name": "readFile", "success": False, "error.type": "Error", "gen_ai.tool.call.result": PRIVATE},
        tool="readFile",
    ),
    "an undone edit is no denial": case("copilot_chat.edit.feedback", {"outcome": "rejected"}),
}


def test_copilot_raises_the_shared_rules(start, verify):
    def write(each, attributes):
        return json_log(attributes | {"event.name": each.name}, f"{each.name}: done")

    service = start()
    for _ in range(2):
        assert service.post(json_logs(records(CASES, write), RESOURCE, "copilot-chat"), media=JSON).status == 200
    verify(service, "copilot", CASES)
