{{- $name := printf "%s-nodemanager" (include "weft.name" .) }}
{{- $self := list . "nodemanager" }}
{{- $values := .Values.nodeManager }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  {{- if not $values.autoscaling.enabled }}
  replicas: {{ $values.replicas }}
  {{- end }}
  strategy:
    # One may go before its successor is ready, or a full cluster could never be upgraded.
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 1}
  selector:
    matchLabels: {{- include "weft.selector" $self | nindent 6 }}
  template:
    metadata: {{- include "weft.podMetadata" (append $self $values) | nindent 6 }}
    spec:
      {{- include "weft.pod" (list . $values) | nindent 6 }}
      {{- include "weft.spread" (append $self $values) | nindent 6 }}
      # After the drain, it stops what is left and uploads the logs.
      terminationGracePeriodSeconds: {{ add $values.drainSeconds 60 }}
      # The pod's pause process then reaps orphans.
      shareProcessNamespace: true
      containers:
        - name: nodemanager
          {{- include "weft.container" (list . $values.image) | nindent 10 }}
          command: [weft, nodemanager]
          args:
            - --dir=/var/lib/weft
            - --listen=:8042
            - --advertise=$(POD_IP)
            - --resourcemanagers={{ include "weft.members" . }}
            - --secret-file=/etc/weft/secret
            - --private=/var/run/secrets
            - --drain-timeout={{ int $values.drainSeconds }}s
            {{- range $values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            {{- include "weft.store.env" . | nindent 12 }}
            {{- range $values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 8042}
          {{- include "weft.probes" . | nindent 10 }}
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - {name: scratch, mountPath: /var/lib/weft}
            - {name: tmp, mountPath: /tmp}
            # With subPath the secret has this one name, which jobs are kept from.
            - {name: credentials, mountPath: /etc/weft/secret, subPath: secret}
            {{- include "weft.store.mounts" . | nindent 12 }}
            {{- range $values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {{ merge (dict "name" "scratch") ($values.scratch | default (dict "emptyDir" dict)) | toJson }}
        - {name: tmp, emptyDir: {}}
        - name: credentials
          secret:
            secretName: {{ include "weft.credentials" . | quote }}
            items: [{key: secret, path: secret}]
        {{- include "weft.store.volumes" . | nindent 8 }}
        {{- range $values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  maxUnavailable: {{ $values.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "weft.selector" $self | nindent 6 }}
{{- if $values.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}}
  minReplicas: {{ $values.autoscaling.minReplicas }}
  maxReplicas: {{ $values.autoscaling.maxReplicas }}
  metrics:
    - type: External
      external:
        metric:
          name: {{ quote $values.autoscaling.metric }}
          selector:
            matchLabels: {service: {{ include "weft.name" . }}-resourcemanager}
        # The metric counts workers, so the target is one for each pod.
        target: {type: AverageValue, averageValue: "1"}
  {{- with $values.autoscaling.behavior }}
  behavior: {{ toJson . }}
  {{- end }}
{{- end }}
