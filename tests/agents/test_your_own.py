"""The data file in the docs adds an agent, with no code."""

import re
from pathlib import Path

from tests.agents.cases import NOW, PRIVATE, case, records, text
from tests.support.authoring import write
from tests.support.wire import log, logs

PAGE = Path(__file__).parents[2] / "docs/agents/your-own.md"


def tool(name, verdict):
    return {"acme.tool": name, "acme.verdict": verdict, "acme.input": text(script="rm -rf /", why=PRIVATE)}


CASES = {
    "a command": case(
        "tool_call",
        tool("terminal", "allowed"),
        "destructive-command",
        event="acme.tool_call",
        user="ana@example.com",
        command="rm -rf /",
    ),
    "another tool": case("tool_call", tool("editor", "allowed"), tool="editor"),
    "a refusal": case("tool_call", tool("editor", "refused"), "tool-denied", denied_by="person"),
    "a model call": case("model_call", {"acme.tokens.in": "10", "acme.tokens.out": 5}, body=PRIVATE, tokens=15),
}


def test_a_users_data_file_puts_a_new_agent_under_the_built_in_rules(start, verify, tmp_path):
    write(tmp_path, "service/agents/acme.yaml", re.search(r"```yaml\n(agent: .*?)```", PAGE.read_text(), re.S)[1])
    service = start(agents=["./agents"])
    written = records(CASES, lambda each, attributes: log(each.name, attributes, each.body, NOW))
    request = logs(*written, resource={"service.name": "acme-agent", "acme.user": "Ana@Example.com"})
    assert service.post(request.SerializeToString()).status == 200
    verify(service, "acme", CASES)
