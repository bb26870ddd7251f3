id: forwarder-destination-removed
title: A removed destination left events undelivered
severity: medium
description: They stay in the store, and take up its room, until someone decides where they go.
runbook: Put the destination back in the configuration, or drop or move its backlog. `forwarder status` shows it.
match:
  event: forwarder.destination_removed
group_by: [destination]
dedupe: 24h
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.destination_removed, destination: splunk, repeat: 3, every: 1m,
         reason: 120 events still wait for splunk.}
    alerts: 1
    count: 3
    group: {destination: splunk}
    message: 120 events still wait for splunk.
  - name: a report of another trouble
    events:
      - {event: forwarder.destination_stalled}
    alerts: 0
