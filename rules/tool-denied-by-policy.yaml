id: tool-denied-by-policy
title: Tool call denied by policy
severity: medium
description: >-
  A policy refused a tool call, and no person was asked. Cursor also records a denial before each question to a
  person, so the rule waits five minutes for a sign of one. Policies say no all day, so all denials share an alert.
runbook: Look at what was asked for. Either the agent was going where it should not, or the policy is too tight.
match:
  denied_by: policy
unless:
  match:
    - {event: cursor.grok_bot.guardrail, cursor.grok_bot.guardrail.kind: [tool_escalation, pause, interrupted]}
    - {event: cursor.grok_bot.tool_decision, cursor.grok_bot.decision.source: human}
  same: [tool_call]
  within: 24h
  wait: 5m
dedupe: 24h
message: A policy denied ${agent} the tool ${tool} for ${user}, and nobody was asked
tests:
  - name: a denial with no question, though another call has one
    events:
      - &denied {event: cursor.grok_bot.tool_decision, user: ana@example.com, tool: shell, tool_call: c1,
                 cursor.grok_bot.decision.source: policy, cursor.grok_bot.decision.outcome: denied}
      - {event: cursor.grok_bot.guardrail, tool_call: c2, cursor.grok_bot.guardrail.kind: tool_escalation}
    alerts: 1
    message: A policy denied cursor the tool shell for ana@example.com, and nobody was asked
  - name: a person is asked, and takes an hour to answer
    events:
      - *denied
      - {event: cursor.grok_bot.guardrail, tool_call: c1, at: 1s, cursor.grok_bot.guardrail.kind: tool_escalation}
      - {<<: *denied, cursor.grok_bot.decision.source: human, cursor.grok_bot.decision.outcome: allowed, at: 1h}
    alerts: 0
  - name: only the person's answer arrives
    events:
      - *denied
      - {<<: *denied, cursor.grok_bot.decision.source: human, at: 1m}
    alerts: 0
  - name: Claude Code's settings reject a tool
    events:
      - {event: claude_code.tool_decision, tool_name: Bash, tool_use_id: t1, decision: reject, source: config}
    alerts: 1
  - name: Codex's settings deny a tool
    events:
      - {event: codex.tool_decision, tool_name: shell, call_id: c1, decision: denied, source: Config}
    alerts: 1
  - name: Gemini CLI's policy refuses a tool
    events:
      - {event: gemini_cli.tool_call, function_name: run_shell_command, success: false, error_type: policy_violation}
    alerts: 1
