id: approval-unanswered
title: An agent asked for approval and got no answer
severity: low
description: The work stopped there, and its owner may think that it was done.
runbook: Tell the person. If the agent runs unattended, allow the tool in its policy or take that step out of its task.
match:
  - {event: cursor.grok_bot.tool_decision, cursor.grok_bot.decision.outcome: timed_out}
  - {event: cursor.grok_bot.guardrail, cursor.grok_bot.guardrail.resolution: abandoned}
  - {event: codex.tool_decision, decision: timed_out}
group_by: [user]
dedupe: 24h
message: ${user} did not answer when ${agent} asked to use the tool ${tool}
tests:
  - name: both records of one unanswered question are one alert
    events:
      - &pause {event: cursor.grok_bot.guardrail, user: ana@example.com, tool: shell,
                cursor.grok_bot.guardrail.kind: pause, cursor.grok_bot.guardrail.resolution: abandoned}
      - {event: cursor.grok_bot.tool_decision, user: ana@example.com, tool: shell,
         cursor.grok_bot.decision.outcome: timed_out}
    alerts: 1
    message: ana@example.com did not answer when cursor asked to use the tool shell
  - name: a question from Codex times out
    events:
      - {event: codex.tool_decision, tool_name: shell, decision: timed_out}
    alerts: 1
  - name: a no is an answer too
    events:
      - {<<: *pause, cursor.grok_bot.guardrail.resolution: denied}
    alerts: 0
