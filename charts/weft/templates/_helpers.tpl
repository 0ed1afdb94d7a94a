{{/* The prefix of every name. It leaves room for a StatefulSet's suffixes. */}}
{{- define "weft.name" -}}
{{- $name := ternary .Release.Name (printf "%s-weft" .Release.Name) (contains "weft" .Release.Name) -}}
{{- if gt (len $name) 36 -}}
{{- $name = printf "%s-%s" (trunc 29 $name) (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* weft.selector and weft.labels take a list: the root, and optionally a component. */}}
{{- define "weft.selector" -}}
app.kubernetes.io/name: weft
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- range rest . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "weft.labels" -}}
{{- $root := first . -}}
{{ include "weft.selector" . }}
app.kubernetes.io/version: {{ $root.Values.image.tag | default $root.Chart.AppVersion | splitList "@" | first | trunc 63 | quote }}
app.kubernetes.io/managed-by: {{ $root.Release.Service }}
{{- end }}

{{- define "weft.credentials" -}}
{{ .Values.credentials.existingSecret | default (printf "%s-credentials" (include "weft.name" .)) }}
{{- end }}

{{/* The ResourceManagers' RPC addresses. */}}
{{- define "weft.members" -}}
{{- range $i := until (int .Values.resourceManager.replicas) -}}
{{ if $i }},{{ end }}{{ include "weft.name" $ }}-resourcemanager-{{ $i }}:8030
{{- end -}}
{{- end }}

{{/* A pod template's metadata. Takes the root, a component and its values. */}}
{{- define "weft.podMetadata" -}}
{{- $values := last . -}}
labels:
  {{- merge (include "weft.selector" (initial .) | fromYaml) $values.podLabels | toYaml | nindent 2 }}
{{- with $values.podAnnotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* What every pod's spec has. Takes the root and a component's values. */}}
{{- define "weft.pod" -}}
{{- $root := first . -}}
serviceAccountName: {{ $root.Values.serviceAccount.existingName | default (include "weft.name" $root) }}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext: {{ toJson $root.Values.podSecurityContext }}
{{- with $root.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $field, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with $value }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* Takes the root, a component and its values. */}}
{{- define "weft.spread" -}}
topologySpreadConstraints:
{{- with (last .).topologySpreadConstraints }}
  {{- toYaml . | nindent 2 }}
{{- else }}
{{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "weft.selector" (initial $) | nindent 8 }}
{{- end }}
{{- end }}
{{- end }}

{{/* What every container has. Takes the root, and fields that override those of `image`. */}}
{{- define "weft.container" -}}
{{- $root := first . -}}
{{- $image := merge (dict) (last .) $root.Values.image -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default $root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
securityContext: {{ toJson $root.Values.securityContext }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- define "weft.probes" -}}
startupProbe:
  httpGet: {scheme: HTTPS, port: https, path: /healthz}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 600
livenessProbe:
  httpGet: {scheme: HTTPS, port: https, path: /healthz}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {scheme: HTTPS, port: https, path: /readyz}
  periodSeconds: 2
  timeoutSeconds: 5
{{- end }}

{{/* Takes a `persistence` value. */}}
{{- define "weft.claim" -}}
volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      {{- with .storageClass }}
      storageClassName: {{ quote . }}
      {{- end }}
      resources:
        requests: {storage: {{ quote .size }}}
{{- end }}

{{/* Quotes an argument in which Kubernetes must not expand $(NAME). */}}
{{- define "weft.literal" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}

{{/* A Secret that keeps the values it was first given. Takes the root, a name and fresh values. */}}
{{- define "weft.lastingSecret" -}}
{{- $root := first . -}}
{{- $name := index . 1 -}}
{{- $kept := (lookup "v1" "Secret" $root.Release.Namespace $name).data | default dict -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" (list $root) | nindent 4 }}
  annotations:
    # The volumes outlive `helm uninstall` too, and what they hold is sealed with it.
    helm.sh/resource-policy: keep
data:
  {{- range $key, $fresh := last . }}
  {{ $key }}: {{ get $kept $key | default (b64enc $fresh) | quote }}
  {{- end }}
{{- end }}
