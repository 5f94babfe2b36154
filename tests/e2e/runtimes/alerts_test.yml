# For `promtool test rules`: each alert fires for the sick process, and never for the healthy one.
rule_files: [../../../storage/export/prometheus-alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'tenure_gc_stopped_seconds_total{program="sick"}', values: 0+18x270}
      - {series: 'tenure_gc_stopped_seconds_total{program="well"}', values: 0+3x270}
      - {series: 'tenure_gc_pause_seconds_bucket{program="sick",le="0.25"}', values: 0+90x270}
      - {series: 'tenure_gc_pause_seconds_bucket{program="sick",le="1"}', values: 0+100x270}
      - {series: 'tenure_gc_pause_seconds_bucket{program="sick",le="+Inf"}', values: 0+100x270}
      - {series: 'tenure_gc_pause_seconds_bucket{program="well",le="0.25"}', values: 0+999x270}
      - {series: 'tenure_gc_pause_seconds_bucket{program="well",le="1"}', values: 0+1000x270}
      - {series: 'tenure_gc_pause_seconds_bucket{program="well",le="+Inf"}', values: 0+1000x270}
      - {series: 'tenure_gc_running_seconds{program="sick"}', values: 0+60x270}
      - {series: 'tenure_gc_running_seconds{program="well"}', values: 1+0x270}
      - {series: 'tenure_heap_live_bytes{program="sick"}', values: 200e6+1e6x270}
      # A cache that fills for an hour and a half.
      - {series: 'tenure_heap_live_bytes{program="well"}', values: 200e6+1e6x90 290e6+0x180}
      - {series: 'tenure_heap_limit_bytes{program="sick"}', values: 500e6+0x270}
      - {series: 'tenure_heap_limit_bytes{program="well"}', values: 500e6+0x270}
      - {series: 'tenure_heap_size_bytes{program="sick",generation="loh"}', values: 300e6+0x270}
      - {series: 'tenure_heap_free_bytes{program="sick",generation="loh"}', values: 200e6+0x270}
      - {series: 'tenure_heap_size_bytes{program="well",generation="loh"}', values: 3e6+0x270}
      - {series: 'tenure_heap_free_bytes{program="well",generation="loh"}', values: 2e6+0x270}
      - {series: 'tenure_finalizer_queue_objects{program="sick"}', values: 0+100x270}
      - {series: 'tenure_finalizer_queue_objects{program="well"}', values: 90000-100x270}
      - {series: 'tenure_finalizer_running_seconds{program="sick"}', values: 0+60x270}
      - {series: 'tenure_finalizer_running_seconds{program="well"}', values: 0+0x270}
      - {series: 'tenure_lost_records_total{program="sick"}', values: 0+10x270}
      - {series: 'tenure_lost_records_total{program="well"}', values: 0+0x100 50+0x170}
    promql_expr_test:
      - expr: count by (alertname, program) (max_over_time(ALERTS{alertstate="firing"}[5h]))
        eval_time: 270m
        exp_samples:
          - {labels: '{alertname="TenureTimeInGcHigh",program="sick"}', value: 1}
          - {labels: '{alertname="TenureLongPauses",program="sick"}', value: 1}
          - {labels: '{alertname="TenureCollectionStuck",program="sick"}', value: 1}
          - {labels: '{alertname="TenureHeapLeak",program="sick"}', value: 1}
          - {labels: '{alertname="TenureHeapNearLimit",program="sick"}', value: 1}
          - {labels: '{alertname="TenureLohFragmented",program="sick"}', value: 1}
          - {labels: '{alertname="TenureFinalizerBacklog",program="sick"}', value: 1}
          - {labels: '{alertname="TenureFinalizerStuck",program="sick"}', value: 1}
          - {labels: '{alertname="TenureRecordsLost",program="sick"}', value: 1}
