id: forwarder-reload-failed
title: Changed settings were not loaded
severity: medium
description: The old rules and configuration still apply, and a restart would fail on the new ones.
runbook: Run `forwarder check`, and mend the line that it names.
match:
  event: forwarder.reload_failed
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.reload_failed, repeat: 3, every: 1m,
         reason: forwarder.yaml has an unknown key.}
    alerts: 1
    count: 3
    message: forwarder.yaml has an unknown key.
  - name: a report of another trouble
    events:
      - {event: forwarder.rule_failed}
    alerts: 0
