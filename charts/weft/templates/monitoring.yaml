{{- $name := include "weft.name" . }}
{{- with .Values.monitoring }}
{{- $labels := merge (include "weft.labels" (list $) | fromYaml) .labels }}
{{- if .serviceMonitor.enabled }}
{{- $secret := required "monitoring.serviceMonitor.existingSecret is missing: scraping needs a token" .serviceMonitor.existingSecret }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "weft.selector" (list $) | nindent 6 }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [resourcemanager, nodemanager]}
  endpoints:
    - port: https
      scheme: https
      interval: {{ quote .serviceMonitor.interval }}
      # The alert rules know the daemons by these job names, whatever the release is called.
      relabelings:
        - {sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component], targetLabel: job, replacement: weft-$1}
      authorization:
        credentials: {name: {{ quote $secret }}, key: token}
      tlsConfig:
        ca:
          secret: {name: {{ quote $secret }}, key: ca.pem}
{{- end }}
{{- if .alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec: {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels: {{ merge (dict "grafana_dashboard" "1") $labels | toJson }}
data:
  weft.json: {{ $.Files.Get "files/dashboard.json" | toJson }}
{{- end }}
{{- end }}
