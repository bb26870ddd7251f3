id: hook-failure
title: Hook failed
severity: medium
description: A hook that fails is not enforcing whatever it was written to enforce.
runbook: Run the hook by hand and read its log. If it guards something, check what went past it meanwhile.
match:
  hook_outcome: failed
group_by: [agent, hook]
message: Hook ${hook} failed or timed out for ${user}
tests:
  - name: a burst from one hook is one alert
    events:
      - {event: cursor.hook.execution_complete, cursor.hook.name: lint, cursor.hook.outcome: failed, user: ana@example.com}
      - {event: cursor.hook.execution_complete, cursor.hook.name: lint, cursor.hook.outcome: timeout, at: 5m}
    alerts: 1
    count: 2
    group: {agent: cursor, hook: lint}
    message: Hook lint failed or timed out for ana@example.com
  - name: a hook that blocks has done its job
    events:
      - {event: cursor.hook.execution_complete, cursor.hook.name: lint, cursor.hook.outcome: blocked}
    alerts: 0
