rule_files: [../../../charts/weft/files/alerts.yaml]
tests:
  - name: a healthy cluster that is full raises nothing
    interval: 1m
    input_series:
      - { series: 'weft_rm_leader{instance="a"}', values: 1x60 }
      - { series: 'weft_rm_leader{instance="b"}', values: 0x60 }
      - { series: 'weft_rm_raft_voters{instance="a"}', values: 2x60 }
      - { series: 'weft_rm_raft_last_contact_seconds{instance="a"}', values: 0x60 }
      - { series: 'weft_rm_raft_last_contact_seconds{instance="b"}', values: 0.1x60 }
      - { series: 'weft_rm_nodes{state="RUNNING"}', values: 3x60 }
      - { series: 'weft_rm_applications{state="RUNNING"}', values: 9x60 }
      - { series: 'weft_rm_queue_memory_bytes{queue="etl", kind="used"}', values: 10x60 }
      - { series: 'weft_rm_queue_memory_bytes{queue="etl", kind="guarantee"}', values: 100x60 }
      - { series: 'weft_rm_queue_memory_bytes{queue="etl", kind="demand"}', values: 500x60 }
      - { series: 'weft_rm_queue_vcores{queue="etl", kind="used"}', values: 8x60 }
      - { series: 'weft_rm_queue_vcores{queue="etl", kind="guarantee"}', values: 8x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 40m, exp_samples: [] }

  - name: each fault raises its own alert, in its own cluster
    interval: 1m
    input_series:
      - { series: 'weft_rm_leader{namespace="leaderless"}', values: 0x60 }
      - { series: 'weft_rm_leader{namespace="short"}', values: 1x60 }
      - { series: 'weft_rm_raft_voters{namespace="short"}', values: 3x60 }
      - { series: 'weft_rm_raft_last_contact_seconds{namespace="short", instance="a"}', values: 0x60 }
      - { series: 'weft_rm_raft_last_contact_seconds{namespace="short", instance="b"}', values: 0.1x60 }
      - { series: 'weft_rm_raft_last_contact_seconds{namespace="short", instance="c"}', values: 0+60x60 }
      - { series: 'weft_rm_nodes{namespace="bare", state="RUNNING"}', values: 0x60 }
      - { series: 'weft_rm_applications{namespace="bare", state="PENDING"}', values: 1x60 }
      - { series: 'weft_rm_queue_memory_bytes{namespace="starved", queue="etl", kind="used"}', values: 10x60 }
      - { series: 'weft_rm_queue_memory_bytes{namespace="starved", queue="etl", kind="guarantee"}', values: 100x60 }
      - { series: 'weft_rm_queue_memory_bytes{namespace="starved", queue="etl", kind="demand"}', values: 500x60 }
      - { series: 'weft_rm_queue_vcores{namespace="starved", queue="etl", kind="used"}', values: 1x60 }
      - { series: 'weft_rm_queue_vcores{namespace="starved", queue="etl", kind="guarantee"}', values: 8x60 }
      - { series: 'weft_node_disk_free_bytes{namespace="full"}', values: 5x60 }
      - { series: 'weft_node_disk_size_bytes{namespace="full"}', values: 100x60 }
      - { series: 'weft_http_requests_total{namespace="erring", route="/api/v1/jobs", code="500"}', values: 0+10x60 }
      - { series: 'weft_http_requests_total{namespace="erring", route="/api/v1/jobs", code="200"}', values: 0+10x60 }
    promql_expr_test:
      - expr: count by (namespace, alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{namespace="leaderless", alertname="WeftNoLeader"}', value: 1 }
          - { labels: '{namespace="short", alertname="WeftMemberMissing"}', value: 1 }
          - { labels: '{namespace="bare", alertname="WeftNoNodes"}', value: 1 }
          - { labels: '{namespace="starved", alertname="WeftQueueStarved"}', value: 1 }
          - { labels: '{namespace="full", alertname="WeftNodeDiskFilling"}', value: 1 }
          - { labels: '{namespace="erring", alertname="WeftHTTPErrors"}', value: 1 }
