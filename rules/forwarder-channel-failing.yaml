id: forwarder-channel-failing
title: Alerts are not reaching a channel
severity: high
description: Its messages are kept and retried, but meanwhile its readers hear of nothing.
runbook: Check the channel's URL with `forwarder check --live`, and see what was missed with `forwarder alerts`.
match:
  event: forwarder.channel_failing
group_by: [channel]
message: ${reason}
tests:
  - name: a report every minute is one alert
    events:
      - {event: forwarder.channel_failing, channel: security, repeat: 3, every: 1m,
         reason: Slack answered 404.}
    alerts: 1
    count: 3
    group: {channel: security}
    message: Slack answered 404.
  - name: a report of another trouble
    events:
      - {event: forwarder.destination_stalled}
    alerts: 0
