# The image made by the Dockerfile.
image:
  repository: localhost/weft
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

credentials:
  # A Secret with the keys "secret" and "token", as `weft credentials` makes them.
  # Without one they are generated once, and outlive upgrades and `helm uninstall`.
  existingSecret: ""

# Defaults for every job, such as mapreduce.map.memory.mb: 2048.
settings: {}

# The tree of queues, as in `weft resourcemanager --queues`. Without it there is one, "default".
#   - {name: etl, guaranteePercent: 60}
#   - {name: default}
queues: []

resourceManager:
  # 1, 3 or 5. To change it later, see docs/kubernetes.md.
  replicas: 3
  # Each one's volume, for its Raft log. An empty class means the cluster's default.
  persistence:
    size: 1Gi
    storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  # More flags, such as --retention=720h.
  extraArgs: []
  # These go into the pod as they are.
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # The default prefers different machines and zones.
  topologySpreadConstraints: []

nodeManager:
  replicas: 2
  # Overrides fields of `image`. Streaming needs a shell, as in localhost/weft-python.
  image: {}
  # A worker offers its limits to jobs, less a reserve of memory. These fit a laptop.
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {cpu: "2", memory: 1Gi}
  # How long a terminating worker waits for the jobs that use it. What is left then runs again elsewhere.
  drainSeconds: 600
  # How many workers Kubernetes may evict at a time.
  maxUnavailable: 1
  # The volume source for spills, map output and caches. The default is an emptyDir.
  scratch: {}
  autoscaling:
    # Needs an adapter that serves the metric through external.metrics.k8s.io.
    enabled: false
    minReplicas: 1
    maxReplicas: 10
    metric: weft_rm_nodes_wanted
    # The HorizontalPodAutoscaler's `behavior`.
    behavior: {}
  # More flags, such as --label=ssd or --resource=gpu=1.
  extraArgs: []
  # These go into the pod as they are. Jobs do not inherit extraEnv.
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  # The default prefers different machines and zones.
  topologySpreadConstraints: []

# The store holds artifacts, history, logs and weft:///.
store:
  # bundled, s3, hdfs or volume. Only the section of that name is read.
  type: bundled
  # One SeaweedFS pod. Jobs ride out its restart, and its volume is the only copy.
  bundled:
    image:
      repository: chrislusf/seaweedfs
      tag: "4.18"
    # A Secret with the four keys of s3.existingSecret, and tls.crt, tls.key and ca.crt.
    # Without one they are generated once.
    existingSecret: ""
    persistence:
      size: 20Gi
      storageClass: ""
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 2Gi}
    podAnnotations: {}
    podLabels: {}
    nodeSelector: {}
    tolerations: []
    affinity: {}
    priorityClassName: ""
  s3:
    # s3://BUCKET[/PREFIX]. The bucket must exist.
    url: ""
    # Empty for AWS.
    endpoint: ""
    region: ""
    # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY for the daemons. Leave those out to
    # use the service account's role. STORE_DATA_AWS_ACCESS_KEY_ID and STORE_DATA_AWS_SECRET_ACCESS_KEY
    # go to every job, and must reach only PREFIX/data/.
    existingSecret: ""
  hdfs:
    # hdfs://NAMENODE:PORT/PATH, or a name service of the ConfigMap.
    url: ""
    user: weft
    # A ConfigMap with core-site.xml and hdfs-site.xml.
    configMap: ""
  volume:
    # A ReadWriteMany claim. Jobs may use plain paths under mountPath.
    existingClaim: ""
    mountPath: /mnt/weft

# REST and the pages, over HTTPS.
service:
  type: ClusterIP
  port: 8088
  annotations: {}

ingress:
  enabled: false
  className: ""
  host: ""
  # The Secret with the host's certificate. The default is the controller's own.
  tlsSecret: ""
  # The controller must speak HTTPS to the service, and pass large uploads.
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-body-size: "0"

networkPolicy:
  # Closes all ports but REST and the workers' HTTPS port to pods of other releases.
  enabled: true
  # The peers that may reach those two. The default is any.
  clients: []

monitoring:
  # Labels by which the Prometheus Operator selects these objects.
  labels: {}
  serviceMonitor:
    enabled: false
    # A Secret with "token", of the role metrics, and the cluster's "ca.pem".
    existingSecret: ""
    interval: 30s
  # A PrometheusRule with files/alerts.yaml.
  alerts:
    enabled: false
  # A ConfigMap with files/dashboard.json, labelled for Grafana's sidecar.
  dashboard:
    enabled: false

serviceAccount:
  # The account to use. The default is one of the chart's own, which has no rights.
  existingName: ""
  annotations: {}

# Both pass the "restricted" Pod Security level.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

test:
  # The queue for the job of `helm test`.
  queue: default
