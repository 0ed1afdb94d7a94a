{{- $name := include "weft.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" (list .) | nindent 4 }}
  annotations: {{ toJson .Values.service.annotations }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "weft.selector" (list . "resourcemanager") | nindent 4 }}
  ports:
    - {name: https, appProtocol: https, port: {{ .Values.service.port }}, targetPort: https}
{{- range $i := until (int .Values.resourceManager.replicas) }}
---
# A member's own address. A pod's name would lead to its old IP for as long as DNS caches it.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-resourcemanager-{{ $i }}
  labels: {{- include "weft.labels" (list $) | nindent 4 }}
spec:
  publishNotReadyAddresses: true
  selector:
    statefulset.kubernetes.io/pod-name: {{ $name }}-resourcemanager-{{ $i }}
  ports:
    - {name: rpc, port: 8030}
{{- end }}
{{- range $component, $port := dict "resourcemanager" 8088 "nodemanager" 8042 }}
---
# Lists every pod, for scraping.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-{{ $component }}
  labels: {{- include "weft.labels" (list $ $component) | nindent 4 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "weft.selector" (list $ $component) | nindent 4 }}
  ports:
    - {name: https, appProtocol: https, port: {{ $port }}}
{{- end }}
