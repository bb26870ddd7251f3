id: forwarder-store-unavailable
title: Forwarder cannot store events
severity: critical
description: Senders get 503. Cursor resends its logs for about 7 days, but never its metrics.
runbook: Free disk space, raise `max_size` or bring the database back. Intake then resumes by itself.
match:
  event: forwarder.store_unavailable
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.store_unavailable, repeat: 3, every: 1m,
         reason: The disk is full.}
    alerts: 1
    count: 3
    message: The disk is full.
  - name: a report of another trouble
    events:
      - {event: forwarder.store_filling}
    alerts: 0
