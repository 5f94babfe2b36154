# Alert rules for `tenure serve`. Name this file under rule_files in prometheus.yml.
# A rule stays silent for a runtime that does not give its figures.
groups:
  - name: tenure
    rules:
      - alert: TenureTimeInGcHigh
        expr: rate(tenure_gc_stopped_seconds_total[5m]) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.program }} is stopped for collection {{ $value | humanizePercentage }} of the time'

      - alert: TenureLongPauses
        expr: histogram_quantile(0.99, rate(tenure_gc_pause_seconds_bucket[10m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The slowest 1% of the pauses of {{ $labels.program }} are over 250 ms'

      - alert: TenureCollectionStuck
        expr: tenure_gc_running_seconds > 30
        labels: {severity: critical}
        annotations:
          summary: 'A collection has stopped {{ $labels.program }} for {{ $value | humanizeDuration }}'

      # The floor of what survives full collections has risen in each of three hours.
      - alert: TenureHeapLeak
        expr: |
          min_over_time(tenure_heap_live_bytes[1h]) > 100e6
          and min_over_time(tenure_heap_live_bytes[1h]) > 1.05 * min_over_time(tenure_heap_live_bytes[1h] offset 1h)
          and min_over_time(tenure_heap_live_bytes[1h] offset 1h) > 1.05 * min_over_time(tenure_heap_live_bytes[1h] offset 2h)
          and min_over_time(tenure_heap_live_bytes[1h] offset 2h) > 1.05 * min_over_time(tenure_heap_live_bytes[1h] offset 3h)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'The live heap of {{ $labels.program }} has grown for three hours'

      - alert: TenureHeapNearLimit
        expr: tenure_heap_live_bytes / tenure_heap_limit_bytes > 0.85
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'Live objects fill {{ $value | humanizePercentage }} of the heap limit of {{ $labels.program }}'

      - alert: TenureLohFragmented
        expr: |
          tenure_heap_free_bytes{generation="loh"} / tenure_heap_size_bytes{generation="loh"} > 0.5
          and tenure_heap_free_bytes{generation="loh"} > 100e6
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value | humanizePercentage }} of the large object heap of {{ $labels.program }} is holes'

      - alert: TenureFinalizerBacklog
        expr: |
          min_over_time(tenure_finalizer_queue_objects[5m]) > 1000
          and deriv(tenure_finalizer_queue_objects[10m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.program }} queues finalizers faster than it runs them'

      - alert: TenureFinalizerStuck
        expr: tenure_finalizer_running_seconds > 60
        labels: {severity: critical}
        annotations:
          summary: 'A finalizer in {{ $labels.program }} has been running for {{ $value | humanizeDuration }}'

      - alert: TenureRecordsLost
        expr: rate(tenure_lost_records_total[5m]) > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: 'Records of {{ $labels.program }} are being lost, so its pause histogram is incomplete'
