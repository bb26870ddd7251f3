id: forwarder-auth-failed
title: A sender has a wrong token
severity: medium
description: If it is one of your agents, its events are being lost. On a public address it may be only a scanner.
runbook: If the address is an agent's, give it a current token. While you rotate tokens, list the old and the new.
match:
  event: forwarder.auth_failed
# Not grouped by `client`: outsiders could open an alert for every address that they have.
dedupe: 24h
message: ${reason} The latest came from ${client}.
tests:
  - name: reports about many addresses are one alert
    events:
      - {event: forwarder.auth_failed, client: "192.0.2.${n}", repeat: 3, every: 1m,
         reason: A request had a wrong token.}
    alerts: 1
    count: 3
    message: A request had a wrong token. The latest came from 192.0.2.1.
  - name: a report of another trouble
    events:
      - {event: forwarder.request_refused}
    alerts: 0
