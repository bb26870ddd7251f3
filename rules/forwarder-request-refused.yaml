id: forwarder-request-refused
title: Forwarder refused a request
severity: medium
description: A sender does not repeat a request that was refused, so the events in it are lost.
runbook: Mend what the message names at the sender, often its protocol or the size of its batches.
match:
  event: forwarder.request_refused
# Not by `client`: outsiders could open an alert for every address that they have.
group_by: [status]
dedupe: 6h
message: ${reason} The latest came from ${client}.
tests:
  - name: reports about many addresses are one alert
    events:
      - {event: forwarder.request_refused, status: 413, client: "192.0.2.${n}", repeat: 3, every: 1m,
         reason: A request was too large.}
    alerts: 1
    count: 3
    group: {status: 413}
    message: A request was too large. The latest came from 192.0.2.1.
  - name: a report of another trouble
    events:
      - {event: forwarder.auth_failed}
    alerts: 0
