{{- if not .Values.credentials.existingSecret }}
{{ include "weft.lastingSecret" (list . (include "weft.credentials" .) (dict "secret" (randAlphaNum 32) "token" (randAlphaNum 32))) }}
{{- end }}
{{- if not .Values.serviceAccount.existingName }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "weft.name" . }}
  labels: {{- include "weft.labels" (list .) | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
{{- end }}
