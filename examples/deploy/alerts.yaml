# Prometheus alert rules. Every replica reports the same gauges, hence max; counters are each replica's own.
groups:
  - name: berth
    rules:
      - alert: BerthClusterStalled
        expr: max by (reason) (berth_clusters{condition="Stalled", status="True"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} clusters wait for a person: {{ $labels.reason }}. See berth get --unhealthy."
      - alert: BerthClusterNotReady
        expr: max by (reason) (berth_clusters{condition="Ready", status="False", reason!~"Progressing|Deleting|Cancelled|ResourceMissing"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} clusters keep failing: {{ $labels.reason }}."
      - alert: BerthResourceMissing
        expr: max(berth_clusters{condition="Ready", status="False", reason="ResourceMissing"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} clusters have lost a resource. See berth get --unhealthy."
      - alert: BerthDeletionBlocked
        expr: max by (reason) (berth_clusters{condition="DeletionBlocked", status="True"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} deletions keep failing: {{ $labels.reason }}. See berth get --unhealthy."
      - alert: BerthAdditions
        expr: max(berth_clusters_with_additions) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} clusters have had access widened, or have strays. See berth get NAME and berth trust NAME."
      - alert: BerthOrphans
        expr: max(berth_orphaned_clusters) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Deleted clusters have left resources, which may be billed. See berth orphans.
      - alert: BerthCleanupTimedOut
        expr: sum(increase(berth_cleanup_timeouts_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A deletion gave up waiting for an endpoint or an endpoint service to go.
      - alert: BerthDrift
        expr: max(berth_drifted_clusters) > 0
        for: 3h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} clusters differ from their spec."
      - alert: BerthQueueIsSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(berth_queue_wait_seconds_bucket{kind="up"}[15m]))) > 300 or min_over_time(berth_queue_depth[1h]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Work waits for workers. Raise --workers, or add a replica.
      - alert: BerthKeepsCrashing
        expr: sum(increase(berth_recoveries_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: Runs keep dying. Look for a server that is short of memory.
      - alert: BerthWebhookIsFailing
        expr: sum(increase(berth_webhook_deliveries_total{result="failed"}[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A webhook's receiver keeps failing, so its events wait. The server's log says which.
