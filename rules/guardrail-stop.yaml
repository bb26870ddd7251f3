id: guardrail-stop
title: Guardrail stopped an agent
severity: medium
description: The agent was stopped for good, by a loop detector, a site's block or a policy. It did not merely ask a person.
runbook: Read the conversation's last steps, to tell a stuck task from one that should never have been started.
match:
  guardrail: {exists: true}
group_by: [user]
message: A guardrail (${guardrail}) stopped ${agent} for ${user}
tests:
  - name: a loop is stopped
    events:
      - &stop {event: cursor.grok_bot.guardrail, user: ana@example.com,
               cursor.grok_bot.guardrail.kind: loop_detected, cursor.grok_bot.guardrail.action: stopped}
    alerts: 1
    message: A guardrail (loop_detected) stopped cursor for ana@example.com
  - name: a kind that is not published yet is a stop too
    events:
      - {<<: *stop, cursor.grok_bot.guardrail.kind: some_new_kind}
    alerts: 1
  - name: a warning, and asking a person, are no stops
    events:
      - {<<: *stop, cursor.grok_bot.guardrail.action: warned}
      - {<<: *stop, cursor.grok_bot.guardrail.kind: tool_escalation}
      - {<<: *stop, cursor.grok_bot.guardrail.kind: pause}
      - {<<: *stop, cursor.grok_bot.guardrail.kind: interrupted}
    alerts: 0
