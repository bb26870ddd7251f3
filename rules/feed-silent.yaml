id: feed-silent
title: An agent has sent nothing for a day
severity: low
description: No other rule can fire without events, so a broken export looks like a quiet day. So does a weekend.
runbook: If people were working, check the agent's export settings and token, and that it can reach Forwarder.
silent_for: 24h
group_by: [agent]
message: Nothing has come from ${agent} for a day
tests:
  - name: a day without events
    events:
      - {event: cursor.api.request}
    until: 25h
    alerts: 1
    message: Nothing has come from cursor for a day
  - name: a quiet night
    events:
      - {event: cursor.api.request, repeat: 3, every: 16h}
    until: 48h
    alerts: 0
