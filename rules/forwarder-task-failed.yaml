id: forwarder-task-failed
title: One of Forwarder's tasks failed
severity: medium
description: It was restarted. If it keeps failing, alerts or forwarding are held up.
runbook: Read the error in Forwarder's log, and check with `forwarder status` that nothing is falling behind.
match:
  event: forwarder.task_failed
group_by: [task]
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.task_failed, task: detect, repeat: 3, every: 1m,
         reason: The task detect was restarted.}
    alerts: 1
    count: 3
    group: {task: detect}
    message: The task detect was restarted.
  - name: a report of another trouble
    events:
      - {event: forwarder.rule_failed}
    alerts: 0
