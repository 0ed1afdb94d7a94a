{{- $name := include "weft.name" . }}
{{- $resources := dict "requests" (dict "cpu" "10m" "memory" "32Mi") "limits" (dict "memory" "128Mi") }}
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-test
  labels: {{- include "weft.labels" (list . "test") | nindent 4 }}
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  {{- include "weft.pod" (list . (omit .Values.resourceManager "affinity")) | nindent 2 }}
  initContainers:
    # Derives ca.pem from the secret.
    - name: credentials
      {{- include "weft.container" (list . dict) | nindent 6 }}
      command: [weft, credentials, /tmp]
      resources: {{ toJson $resources }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
        - {name: credentials, mountPath: /tmp/secret, subPath: secret}
        - {name: credentials, mountPath: /tmp/token, subPath: token}
  containers:
    - name: check
      {{- include "weft.container" (list . dict) | nindent 6 }}
      command: [weft, cluster, check, --queue, {{ quote .Values.test.queue }}]
      env:
        - {name: WEFT_CLUSTER, value: "https://{{ $name }}:{{ .Values.service.port }}"}
        - {name: WEFT_CA, value: /tmp/ca.pem}
        - name: WEFT_TOKEN
          valueFrom:
            secretKeyRef: {name: {{ include "weft.credentials" . | quote }}, key: token}
      resources: {{ toJson $resources }}
      volumeMounts:
        - {name: tmp, mountPath: /tmp}
  volumes:
    - {name: tmp, emptyDir: {}}
    - name: credentials
      secret: {secretName: {{ include "weft.credentials" . | quote }}}
