{{- $name := printf "%s-resourcemanager" (include "weft.name" .) }}
{{- $self := list . "resourcemanager" }}
{{- $values := deepCopy .Values.resourceManager }}
{{- if .Values.queues }}
{{- $_ := set $values.podAnnotations "checksum/queues" (toJson .Values.queues | sha256sum) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
data:
  queues.yaml: {{ dict "queues" .Values.queues | toYaml | toJson }}
{{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  replicas: {{ $values.replicas }}
  serviceName: {{ $name }}
  # None is ready before there is a quorum. Updates still go one at a time.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "weft.selector" $self | nindent 6 }}
  template:
    metadata: {{- include "weft.podMetadata" (append $self $values) | nindent 6 }}
    spec:
      {{- include "weft.pod" (list . $values) | nindent 6 }}
      {{- include "weft.spread" (append $self $values) | nindent 6 }}
      containers:
        - name: resourcemanager
          {{- include "weft.container" (list . dict) | nindent 10 }}
          command: [weft, resourcemanager]
          args:
            - --dir=/var/lib/weft
            - --listen=:8088
            - --rpc-listen=:8030
            - --advertise=$(POD_NAME):8030
            - --peers={{ include "weft.members" . }}
            - --secret-file=/etc/weft/credentials/secret
            - --token-file=/etc/weft/credentials/token
            - {{ include "weft.literal" (print "--store=" (include "weft.store.url" .)) }}
            - --store-wait=5m
            {{- if eq .Values.store.type "volume" }}
            - {{ include "weft.literal" (print "--shared-root=" .Values.store.volume.mountPath) }}
            {{- end }}
            {{- if .Values.queues }}
            - --queues=/etc/weft/config/queues.yaml
            {{- end }}
            {{- range $key, $value := .Values.settings }}
            - {{ include "weft.literal" (printf "--define=%s=%s" $key (kindIs "string" $value | ternary $value (toJson $value))) }}
            {{- end }}
            {{- range $values.extraArgs }}
            - {{ toJson . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- include "weft.store.env" . | nindent 12 }}
            {{- include "weft.store.key" (list . "STORE_DATA_") | nindent 12 }}
            {{- range $values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: https, containerPort: 8088}
            - {name: rpc, containerPort: 8030}
          {{- include "weft.probes" . | nindent 10 }}
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/weft}
            - {name: tmp, mountPath: /tmp}
            - {name: credentials, mountPath: /etc/weft/credentials}
            {{- if .Values.queues }}
            - {name: config, mountPath: /etc/weft/config}
            {{- end }}
            {{- include "weft.store.mounts" . | nindent 12 }}
            {{- range $values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: credentials
          secret: {secretName: {{ include "weft.credentials" . | quote }}}
        {{- if .Values.queues }}
        - name: config
          configMap: {name: {{ $name }}}
        {{- end }}
        {{- include "weft.store.volumes" . | nindent 8 }}
        {{- range $values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
  {{- include "weft.claim" $values.persistence | nindent 2 }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "weft.selector" $self | nindent 6 }}
{{- end }}
