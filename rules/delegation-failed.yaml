id: delegation-failed
title: Work that a Bot handed on failed
severity: low
description: The Bot may carry on, and report success, without the part that it gave to another agent.
runbook: Open the agent that the message names, and check the Bot's result for the missing part.
match:
  event: cursor.grok_bot.delegation
  cursor.grok_bot.delegation.outcome: error
group_by: [user]
dedupe: 24h
message: The ${cursor.grok_bot.delegation.target} ${cursor.grok_bot.delegation.target_id} failed a Bot of ${user}
tests:
  - name: an error that is recorded twice is one alert
    events:
      - &done {event: cursor.grok_bot.delegation, user: ana@example.com, repeat: 2,
               cursor.grok_bot.delegation.direction: completed, cursor.grok_bot.delegation.outcome: error,
               cursor.grok_bot.delegation.target: subagent, cursor.grok_bot.delegation.target_id: s1}
    alerts: 1
    message: The subagent s1 failed a Bot of ana@example.com
  - name: one that was stopped, and one with no record of its end
    events:
      - {<<: *done, cursor.grok_bot.delegation.outcome: stopped}
      - {event: cursor.grok_bot.delegation, cursor.grok_bot.delegation.direction: dispatched}
    until: 24h
    alerts: 0
