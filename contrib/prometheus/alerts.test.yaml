# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a healthy service is quiet, whatever it refused long ago
    interval: 1m
    input_series:
      - {series: 'up{job="forwarder", instance="a"}', values: 1x60}
      - {series: 'forwarder_ready{job="forwarder", instance="a"}', values: 1x30 0 1x29}
      - {series: 'forwarder_store_bytes{job="forwarder", instance="a"}', values: 75x60}
      - {series: 'forwarder_store_max_bytes{job="forwarder", instance="a"}', values: 100x60}
      - {series: 'forwarder_unprocessed_matches{job="forwarder"}', values: 0x30 9000 0x29}
      - {series: 'forwarder_requests_refused_total{job="forwarder", status="401"}', values: 7x60}
      - {series: 'forwarder_requests_refused_total{job="forwarder", status="404"}', values: 0+5x60}
      - {series: 'forwarder_requests_refused_total{job="forwarder", status="503"}', values: 0+5x60}
      - {series: 'forwarder_destination_failing{job="forwarder", destination="splunk"}', values: 0x25 1x5 0x28}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 1h, exp_samples: []}

  - name: one replica goes, and then the other
    interval: 1m
    input_series:
      - {series: 'up{job="forwarder", instance="a"}', values: 1 0x30}
      - {series: 'up{job="forwarder", instance="b"}', values: 1x30}
      - {series: 'forwarder_ready{job="forwarder", instance="a"}', values: 1 stale}
      - {series: 'forwarder_ready{job="forwarder", instance="b"}', values: 1x19 0x10}
    promql_expr_test:
      - expr: &firing count by (alertname, instance, status, rule, channel, destination) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="ForwarderReplicaDown", instance="a"}', value: 1}]
      - expr: *firing
        eval_time: 25m
        exp_samples: [{labels: '{alertname="ForwarderDown"}', value: 1}]

  - name: a dead destination is one alert from two replicas, and fills the store
    interval: 1m
    input_series:
      - {series: 'forwarder_ready{job="forwarder", instance="a"}', values: 1x60}
      - {series: 'forwarder_destination_failing{job="forwarder", instance="a", destination="splunk"}', values: 1x60}
      - {series: 'forwarder_destination_failing{job="forwarder", instance="b", destination="splunk"}', values: 1x60}
      - {series: 'forwarder_destination_backlog_age_seconds{job="forwarder", destination="splunk"}', values: 0+60x60}
      - {series: 'forwarder_store_bytes{job="forwarder"}', values: 40+1x60}
      - {series: 'forwarder_store_max_bytes{job="forwarder"}', values: 100x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="ForwarderDestinationFailing", destination="splunk"}', value: 1}]
    alert_rule_test:
      - alertname: ForwarderStoreFilling
        eval_time: 50m
        exp_alerts:
          - exp_labels: {job: forwarder, severity: critical}
            exp_annotations: {summary: The store is 90% full. Mend the destination that is behind.}

  - name: each refusal counts, and a new replica's old total does not
    interval: 1m
    input_series:
      - {series: 'forwarder_ready{job="forwarder", instance="a"}', values: 1x90}
      - series: forwarder_requests_refused_total{job="forwarder", instance="a", status="401"}
        values: 0x19 1x29 2x29
      - series: forwarder_requests_refused_total{job="forwarder", instance="b", status="401"}
        values: _x80 2x10
    promql_expr_test:
      - expr: *firing
        eval_time: 21m
        exp_samples: &refused [{labels: '{alertname="ForwarderRefusingEvents", status="401"}', value: 1}]
      - {expr: *firing, eval_time: 45m, exp_samples: []}
      - {expr: *firing, eval_time: 51m, exp_samples: *refused}
      - {expr: *firing, eval_time: 85m, exp_samples: []}

  - name: lesser troubles
    interval: 1m
    input_series:
      - {series: 'forwarder_ready{job="forwarder", instance="a"}', values: 1x30}
      - {series: 'forwarder_unprocessed_matches{job="forwarder"}', values: 0+500x30}
      - {series: 'forwarder_rule_errors_total{job="forwarder", rule="mine"}', values: 0x24 1x5}
      - {series: 'forwarder_channel_failing{job="forwarder", channel="slack"}', values: 1x30}
      - {series: 'forwarder_destination_failing{job="forwarder", destination="elastic"}', values: 0x30}
      - {series: 'forwarder_destination_backlog_age_seconds{job="forwarder", destination="elastic"}', values: 1200x30}
      - {series: 'forwarder_destination_rejects{job="forwarder", destination="elastic"}', values: 2x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ForwarderDetectionBehind"}', value: 1}
          - {labels: '{alertname="ForwarderRuleFailing", rule="mine"}', value: 1}
          - {labels: '{alertname="ForwarderChannelFailing", channel="slack"}', value: 1}
          - {labels: '{alertname="ForwarderDestinationBehind", destination="elastic"}', value: 1}
          - {labels: '{alertname="ForwarderEventsRejected", destination="elastic"}', value: 1}
