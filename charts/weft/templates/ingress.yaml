{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "ingress.host is missing" .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "weft.name" $ }}
  labels: {{- include "weft.labels" (list $) | nindent 4 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "weft.name" $ }}, port: {name: https}}
{{- end }}
{{- end }}
