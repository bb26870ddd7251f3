id: forwarder-rule-failed
title: A rule could not be tested on an event
severity: medium
description: The event was kept and forwarded, but that rule may be missing what it was written to catch.
runbook: >-
  Try the rule on recent events with `forwarder replay --since 1h --explain`, and look first at any JSONPath in it.
match:
  event: forwarder.rule_failed
group_by: [rule]
dedupe: 24h
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.rule_failed, rule: my-rule, repeat: 3, every: 1m,
         reason: my-rule failed on an event.}
    alerts: 1
    count: 3
    group: {rule: my-rule}
    message: my-rule failed on an event.
  - name: a report of another trouble
    events:
      - {event: forwarder.task_failed}
    alerts: 0
