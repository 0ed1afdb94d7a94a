{{/* How the daemons reach each type of store. */}}

{{- define "weft.store.url" -}}
{{- with .Values.store -}}
{{- if eq .type "bundled" -}}
s3://weft
{{- else if eq .type "volume" -}}
{{ .volume.mountPath }}/store
{{- else -}}
{{ required (printf "store.%s.url is missing" .type) (get . .type).url }}
{{- end -}}
{{- end -}}
{{- end }}

{{- define "weft.store.secret" -}}
{{- if eq .Values.store.type "bundled" -}}
{{ .Values.store.bundled.existingSecret | default (printf "%s-store" (include "weft.name" .)) }}
{{- else if eq .Values.store.type "s3" -}}
{{ .Values.store.s3.existingSecret }}
{{- end -}}
{{- end }}

{{/* One S3 key as variables. Takes the root and a prefix of their names. */}}
{{- define "weft.store.key" -}}
{{- $root := first . -}}
{{- with $secret := include "weft.store.secret" $root }}
{{- range list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY" }}
- name: {{ last $ }}{{ . }}
  valueFrom:
    secretKeyRef: {name: {{ quote $secret }}, key: {{ last $ }}{{ . }}, optional: {{ eq $root.Values.store.type "s3" }}}
{{- end }}
{{- end }}
{{- end }}

{{- define "weft.store.env" -}}
{{- include "weft.store.key" (list . "") }}
{{- with .Values.store }}
{{- if eq .type "bundled" }}
- {name: AWS_ENDPOINT_URL_S3, value: "https://{{ include "weft.name" $ }}-store:8333"}
- {name: AWS_REGION, value: us-east-1}
{{- else if eq .type "s3" }}
{{- with .s3.endpoint }}
- {name: AWS_ENDPOINT_URL_S3, value: {{ quote . }}}
{{- end }}
{{- with .s3.region }}
- {name: AWS_REGION, value: {{ quote . }}}
{{- end }}
{{- else if eq .type "hdfs" }}
- {name: HADOOP_USER_NAME, value: {{ quote .hdfs.user }}}
{{- if .hdfs.configMap }}
- {name: HADOOP_CONF_DIR, value: /etc/hadoop/conf}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "weft.store.mounts" -}}
{{- with .Values.store }}
{{- if eq .type "bundled" }}
# Go programs trust every file in this directory, so jobs need no setting.
- {name: store, mountPath: /etc/ssl/certs/weft-store.pem, subPath: ca.crt}
{{- else if eq .type "volume" }}
- {name: store, mountPath: {{ quote .volume.mountPath }}}
{{- else if and (eq .type "hdfs") .hdfs.configMap }}
- {name: store, mountPath: /etc/hadoop/conf}
{{- end }}
{{- end }}
{{- end }}

{{- define "weft.store.volumes" -}}
{{- with .Values.store }}
{{- if eq .type "bundled" }}
- name: store
  secret:
    secretName: {{ include "weft.store.secret" $ | quote }}
    items: [{key: ca.crt, path: ca.crt}]
{{- else if eq .type "volume" }}
- name: store
  persistentVolumeClaim: {claimName: {{ required "store.volume.existingClaim is missing" .volume.existingClaim | quote }}}
{{- else if and (eq .type "hdfs") .hdfs.configMap }}
- name: store
  configMap: {name: {{ quote .hdfs.configMap }}}
{{- end }}
{{- end }}
{{- end }}
