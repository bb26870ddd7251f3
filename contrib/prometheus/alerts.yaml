# Forwarder cannot report that it is down, or that its only channel is. These rules can.
#
# They expect the job `forwarder`. Replicas all show the same totals, hence `max` and never `sum`.
# If one job scrapes several stores, as with sidecars, add `instance` to each `by`.
groups:
  - name: forwarder
    rules:
      - alert: ForwarderDown
        expr: absent(forwarder_ready{job="forwarder"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Forwarder can keep events. Read its log, and check its store.

      - alert: ForwarderReplicaDown
        expr: (up{job="forwarder"} == 0 or forwarder_ready == 0) and on (job) forwarder_ready == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot keep events, though other replicas can. Read its log."

      # Delivered events are deleted at 75%, so what lies above that cannot be. Intake stops at 95%.
      - alert: ForwarderStoreFilling
        expr: max by (job) (forwarder_store_bytes / forwarder_store_max_bytes) > 0.8
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The store is {{ $value | humanizePercentage }} full. Mend the destination that is behind.

      # Scanners cause 404 and 405, and senders try again after 503.
      - alert: ForwarderRefusingEvents
        expr: max by (job, status) (increase(forwarder_requests_refused_total{status=~"400|401|413|415"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Requests got {{ $labels.status }}, and will not be sent again. Check the sender's settings.

      - alert: ForwarderDetectionBehind
        expr: max by (job) (forwarder_unprocessed_matches) > 1000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Rule matches are piling up, so alerts are late. Look for a rule that matches too much.

      - alert: ForwarderRuleFailing
        expr: max by (job, rule) (increase(forwarder_rule_errors_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The rule {{ $labels.rule }} could not be tested on some events. Try it with `forwarder replay`.

      - alert: ForwarderChannelFailing
        expr: max by (job, channel) (forwarder_channel_failing) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Alerts are not reaching {{ $labels.channel }}. `forwarder status` says why.

      - alert: ForwarderDestinationFailing
        expr: max by (job, destination) (forwarder_destination_failing) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events for {{ $labels.destination }} wait in the store. `forwarder status` says why.

      - alert: ForwarderDestinationBehind
        expr: |
          max by (job, destination) (forwarder_destination_backlog_age_seconds) > 900
          unless max by (job, destination) (forwarder_destination_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.destination }} is {{ $value | humanizeDuration }} behind. Check its load."

      - alert: ForwarderEventsRejected
        expr: max by (job, destination) (forwarder_destination_rejects) > 0
        labels: {severity: warning}
        annotations:
          summary: Events that {{ $labels.destination }} refused were set aside. See `forwarder rejects`.
