{{- if .Values.networkPolicy.enabled }}
{{- $inside := dict "podSelector" (dict "matchLabels" (include "weft.selector" (list .) | fromYaml)) }}
{{- $clients := .Values.networkPolicy.clients }}
{{- /* AppMasters listen on any port of a worker. */}}
{{- $rules := dict
  "resourcemanager" (list (dict "from" (list $inside)) (dict "from" $clients "ports" (list (dict "port" 8088))))
  "nodemanager" (list (dict "from" (list $inside)) (dict "from" $clients "ports" (list (dict "port" 8042)))) }}
{{- if eq .Values.store.type "bundled" }}
{{- $_ := set $rules "store" (list (dict "from" (list $inside) "ports" (list (dict "port" 8333)))) }}
{{- end }}
{{- range $component, $ingress := $rules }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "weft.name" $ }}-{{ $component }}
  labels: {{- include "weft.labels" (list $ $component) | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "weft.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress: {{- toYaml $ingress | nindent 4 }}
{{- end }}
{{- end }}
