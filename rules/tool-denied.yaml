id: tool-denied
title: Tool call denied
severity: medium
description: >-
  A person or a hook refused something that an agent wanted to do. Developers say no all day, so there is one alert
  a day for each agent and kind of refusal, and its count is what to watch.
runbook: Look at what was asked for. If the count is far above the usual, find the prompt or the hook behind it.
match:
  denied_by: [person, hook]
group_by: [agent, denied_by]
dedupe: 24h
message: A ${denied_by} denied the tool ${tool} for ${user}
tests:
  - name: a refused card is in four records, and is one hit
    events:
      - &asked {event: cursor.grok_bot.tool_decision, tool: shell, tool_call: c1,
                cursor.grok_bot.decision.source: policy, cursor.grok_bot.decision.outcome: denied}
      - &card {event: cursor.grok_bot.guardrail, tool_call: c1,
               cursor.grok_bot.guardrail.kind: tool_escalation, cursor.grok_bot.guardrail.action: stopped}
      - {event: cursor.grok_bot.guardrail, tool_call: c1, cursor.grok_bot.guardrail.kind: pause,
         cursor.grok_bot.guardrail.action: stopped, cursor.grok_bot.guardrail.resolution: denied}
      - {<<: *asked, cursor.grok_bot.decision.source: human, user: ana@example.com}
    alerts: 1
    count: 1
    message: A person denied the tool shell for ana@example.com
  - name: an ordinary approval pages nobody
    events:
      - *asked
      - *card
      - {<<: *asked, cursor.grok_bot.decision.source: human, cursor.grok_bot.decision.outcome: allowed}
    alerts: 0
  - name: a person and a hook refuse Claude Code, and Cowork repeats a refusal
    events:
      - &claude {event: claude_code.tool_decision, tool_name: Bash, decision: reject, source: user_reject}
      - {event: claude_code.tool_result, tool_name: Bash, decision_type: reject}
      - {<<: *claude, source: hook, at: 1m}
    alerts: 2
    count: 1
    group: {agent: claude_code, denied_by: person}
  - name: a person refuses Codex
    events:
      - &codex {event: codex.tool_decision, tool_name: shell, decision: denied, source: User}
    alerts: 1
  - name: a person and a hook refuse Gemini CLI
    events:
      - &gemini {event: gemini_cli.tool_call, function_name: write_file, decision: reject}
      - {event: gemini_cli.tool_call, function_name: write_file, error_type: stop_execution}
    alerts: 2
  - name: approvals and policies of the other agents
    events:
      - {<<: *claude, decision: accept, source: user_temporary}
      - {<<: *claude, source: config}
      - {<<: *codex, decision: approved_for_session}
      - {<<: *gemini, decision: accept}
    alerts: 0
