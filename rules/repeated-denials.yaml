id: repeated-denials
title: An agent keeps being denied
severity: medium
description: One refusal is ordinary. An agent that tries again and again is stuck, or is looking for a way round.
runbook: Read what the conversation asked for, in order. If it is one goal by different means, stop the agent.
match:
  denied_by: {exists: true}
  conversation: {exists: true}
# Cursor records a policy's denial before each question. Only the person's answer counts.
unless:
  match:
    - {event: cursor.grok_bot.tool_decision, cursor.grok_bot.decision.source: human}
    - {event: cursor.grok_bot.tool_decision, cursor.grok_bot.decision.outcome: timed_out}
  same: [tool_call]
  within: 24h
  wait: 5m
threshold: {at_least: 10, within: 10m}
group_by: [agent, conversation]
dedupe: 24h
message: ${total} tool calls were denied within 10 minutes in the conversation ${conversation} of ${user}
tests:
  - name: a policy denies call after call
    events:
      - &denied {event: cursor.grok_bot.tool_decision, user: ana@example.com, conversation: bot-1, tool_call: "c${n}",
                 cursor.grok_bot.decision.source: policy, cursor.grok_bot.decision.outcome: denied, repeat: 10, every: 30s}
    alerts: 1
    message: 10 tool calls were denied within 10 minutes in the conversation bot-1 of ana@example.com
  - name: a person refuses question after question, and each counts once
    events:
      - *denied
      - {<<: *denied, cursor.grok_bot.decision.source: human, at: 10s}
    alerts: 1
    count: 10
  - name: as many questions, all approved
    events:
      - *denied
      - {<<: *denied, cursor.grok_bot.decision.source: human, cursor.grok_bot.decision.outcome: allowed, at: 10s}
    alerts: 0
  - name: as many denials, in different conversations
    events:
      - {<<: *denied, conversation: "bot-${n}"}
    alerts: 0
  - name: a hook keeps denying Claude Code
    events:
      - {event: claude_code.tool_decision, session.id: s1, decision: reject, source: hook, repeat: 10, every: 30s}
    alerts: 1
