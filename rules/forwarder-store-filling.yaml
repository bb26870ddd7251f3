id: forwarder-store-filling
title: Forwarder's store is nearly full
severity: high
description: Once it is full, senders are turned away, and not all of them try again.
runbook: Find the destination that is behind with `forwarder status` and mend it, or raise `max_size`.
match:
  event: forwarder.store_filling
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.store_filling, repeat: 3, every: 1m,
         reason: The store is 85% full.}
    alerts: 1
    count: 3
    message: The store is 85% full.
  - name: a report of another trouble
    events:
      - {event: forwarder.store_unavailable}
    alerts: 0
