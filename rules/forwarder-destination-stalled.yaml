id: forwarder-destination-stalled
title: A destination is taking no events
severity: high
description: Its events are kept, but the SIEM is falling behind and the store is filling.
runbook: Mend what the message names, often a token, an index or the network. Delivery then resumes by itself.
match:
  event: forwarder.destination_stalled
group_by: [destination]
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.destination_stalled, destination: splunk, repeat: 3, every: 1m,
         reason: Splunk answered 403.}
    alerts: 1
    count: 3
    group: {destination: splunk}
    message: Splunk answered 403.
  - name: a report of another trouble
    events:
      - {event: forwarder.events_rejected}
    alerts: 0
