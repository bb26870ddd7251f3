id: policy-overridden
title: A person allowed what a policy had denied
severity: low
description: This is how an ordinary approval looks. The alert is a record of who lets what through, and how often.
runbook: If one tool is approved all day, allow it in the policy, so that the remaining questions get read.
match:
  event: cursor.grok_bot.tool_decision
  cursor.grok_bot.decision.source: human
  cursor.grok_bot.decision.outcome: allowed
after:
  match: {event: cursor.grok_bot.tool_decision, denied_by: policy}
  same: [tool_call]
  within: 24h
group_by: [user]
dedupe: 24h
message: ${user} allowed the tool ${tool} after a policy had denied it
tests:
  - name: a policy denies, and a person allows
    events:
      - &denied {event: cursor.grok_bot.tool_decision, user: ana@example.com, tool: shell, tool_call: c1,
                 cursor.grok_bot.decision.source: policy, cursor.grok_bot.decision.outcome: denied}
      - &allowed {<<: *denied, cursor.grok_bot.decision.source: human, cursor.grok_bot.decision.outcome: allowed, at: 3m}
    alerts: 1
    message: ana@example.com allowed the tool shell after a policy had denied it
  - name: the person agrees with the policy, and allows another call
    events:
      - *denied
      - {<<: *allowed, cursor.grok_bot.decision.outcome: denied}
      - {<<: *allowed, tool_call: c2}
    alerts: 0
