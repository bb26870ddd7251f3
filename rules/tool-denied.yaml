id: tool-denied
title: Tool call denied
severity: medium
description: >-
  A person or a hook refused something that an agent wanted to do. Developers say no all day, so there is one alert
  for each agent and kind of refusal, and its count is what to watch.
runbook: Look at what was asked for. If the count is far above the usual, find the prompt or the hook behind it.
match:
  denied_by: [person, hook]
group_by: [agent, denied_by]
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
