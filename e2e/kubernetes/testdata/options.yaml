# Everything that is off by default.
imagePullSecrets: [{name: registry}]
credentials: {existingSecret: own}
settings:
  mapreduce.job.ubertask.maxbytes: 20000000
  note: $(POD_NAME) "stays" text
resourceManager:
  replicas: 5
  persistence: {storageClass: fast}
  extraArgs: [--retention=720h]
  podLabels: {team: data}
  tolerations: [{key: batch, operator: Exists}]
nodeManager:
  autoscaling:
    enabled: true
    behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  maxUnavailable: 10%
  scratch: {emptyDir: {sizeLimit: 100Gi}}
  extraEnv: [{name: LANG, value: C.UTF-8}]
  extraVolumes: [{name: models, emptyDir: {}}]
  extraVolumeMounts: [{name: models, mountPath: /models}]
  podAnnotations: {note: "yes"}
  nodeSelector: {pool: batch}
  topologySpreadConstraints: [{topologyKey: rack, maxSkew: 2, whenUnsatisfiable: ScheduleAnyway}]
store:
  type: hdfs
  hdfs: {url: "hdfs://nameservice/weft", configMap: hadoop}
ingress: {enabled: true, className: nginx, host: weft.example.org, tlsSecret: weft-tls}
networkPolicy:
  clients: [{namespaceSelector: {matchLabels: {team: data}}}]
monitoring:
  labels: {release: prometheus}
  serviceMonitor: {enabled: true, existingSecret: scraper}
  alerts: {enabled: true}
  dashboard: {enabled: true}
