# Prometheus rules for Weft. Where one Prometheus scrapes several clusters, a
# "namespace" label on their targets tells them apart.
groups:
  - name: weft-resourcemanager
    rules:
      - alert: WeftDaemonDown
        expr: up{job=~"weft-.+"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} cannot be scraped"
          description: Start the daemon, or check the token that Prometheus presents.
      - alert: WeftNoLeader
        expr: max by (namespace) (weft_rm_leader) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No ResourceManager leads
          description: Running tasks go on, but nothing starts or finishes. Bring back a majority of the members.
      - alert: WeftMemberMissing
        expr: count by (namespace) (weft_rm_raft_last_contact_seconds < 30) < max by (namespace) (weft_rm_raft_voters)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Only {{ $value }} ResourceManagers are in touch with the leader
          description: The cluster has less margin for the next failure. Restart or replace the missing member.
      - alert: WeftFrequentElections
        expr: max by (namespace) (changes(weft_rm_raft_term[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: The ResourceManagers keep holding elections
          description: Look for lost packets between the members, a slow disk, or a member that is starved of CPU.
      - alert: WeftSlowRaft
        expr: histogram_quantile(0.99, sum by (namespace, le) (rate(weft_rm_raft_commit_duration_seconds_bucket[10m]))) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Raft takes {{ $value | humanizeDuration }} to commit
          description: Every job waits for several commits. Give the members faster disks.
      - alert: WeftHTTPErrors
        expr: |
          sum by (namespace) (rate(weft_http_requests_total{code=~"5..", route!="/readyz"}[5m]))
            / sum by (namespace) (rate(weft_http_requests_total{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail"
          description: The ResourceManagers log each failure with its cause, which is often the cluster store.

  - name: weft-work
    rules:
      - alert: WeftApplicationStuckPending
        expr: max by (namespace) (weft_rm_longest_pending_seconds) > 1800
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: An application has waited {{ $value | humanizeDuration }} to start
          description: Its page, or `weft job status`, says what it waits for.
      - alert: WeftApplicationStuckFinishing
        expr: max by (namespace) (weft_rm_applications{state="FINISHING"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: An application cannot finish
          description: Its output cannot be published or removed. Its page names the storage error.
      - alert: WeftQueueStarved
        expr: |
          max by (namespace, queue) (weft_rm_queue_memory_bytes{kind="used"}) < max by (namespace, queue) (weft_rm_queue_memory_bytes{kind="guarantee"}) / 2
          and max by (namespace, queue) (weft_rm_queue_vcores{kind="used"}) < max by (namespace, queue) (weft_rm_queue_vcores{kind="guarantee"}) / 2
          and max by (namespace, queue) (weft_rm_queue_memory_bytes{kind="demand"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Queue {{ $labels.queue }} wants more, and holds under half of its guarantee
          description: Its containers may fit no node, or a user's limit may hold them back. Its jobs' pages say which.
      - alert: WeftSlowAllocation
        expr: histogram_quantile(0.9, sum by (namespace, le) (rate(weft_rm_allocation_duration_seconds_bucket{container="appmaster"}[30m]))) > 300
        for: 30m
        labels: { severity: info }
        annotations:
          summary: A tenth of the applications wait over {{ $value | humanizeDuration }} to start
          description: The cluster is full for long spells. Add nodes, or guarantee a share to the queues that matter.
      - alert: WeftAppMastersFailing
        expr: sum by (namespace) (increase(weft_rm_appmaster_failures_total[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: AppMasters keep failing
          description: The pages of the failed applications give each AppMaster's node and cause.

  - name: weft-nodes
    rules:
      - alert: WeftNoNodes
        expr: max by (namespace) (weft_rm_nodes{state="RUNNING"}) == 0 and max by (namespace) (weft_rm_applications{state=~"PENDING|RUNNING"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: There is work, and no node in service
          description: "`weft node list` says what is wrong with each node."
      - alert: WeftNodeLost
        expr: sum by (namespace) (increase(weft_rm_nodes_lost_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A node timed out
          description: Its work is run again elsewhere. Drain a node before you stop it.
      - alert: WeftNodeUnhealthy
        expr: weft_node_healthy == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The disk of node {{ $labels.instance }} is full or failing
          description: The node gets no work until its disk is fit again.
      - alert: WeftNodeDisconnected
        expr: weft_node_connected == 0 and weft_node_draining == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Node {{ $labels.instance }} cannot reach a leader
          description: Check its network, its list of ResourceManagers and its copy of the cluster secret.
      - alert: WeftNodeDiskFilling
        expr: weft_node_disk_free_bytes / weft_node_disk_size_bytes < 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Node {{ $labels.instance }} has {{ $value | humanizePercentage }} of its disk free
          description: Map output stays on it until its job ends. `mapreduce.map.output.compress` makes that smaller.
      - alert: WeftShuffleErrors
        expr: sum by (namespace, instance) (rate(weft_node_service_requests_total{service="shuffle", code!="200"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Node {{ $labels.instance }} refuses reducers' requests
          description: A job's binary may speak a version of the shuffle that the node does not.
      - alert: WeftLogUploadsFailing
        expr: increase(weft_node_log_upload_failures_total[10m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Node {{ $labels.instance }} cannot store logs
          description: They stay on its disk meanwhile. Check the cluster store.
