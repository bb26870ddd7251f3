id: forwarder-events-rejected
title: A destination refused some events
severity: medium
description: They were set aside, and are missing from the SIEM until they are retried.
runbook: Read the reasons with `forwarder rejects`, mend the cause, and retry them.
match:
  event: forwarder.events_rejected
group_by: [destination]
dedupe: 6h
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.events_rejected, destination: elastic, repeat: 3, every: 1m,
         reason: Elastic could not index 3 events.}
    alerts: 1
    count: 3
    group: {destination: elastic}
    message: Elastic could not index 3 events.
  - name: a report of another trouble
    events:
      - {event: forwarder.destination_stalled}
    alerts: 0
