{{- if eq .Values.store.type "bundled" }}
{{- $name := printf "%s-store" (include "weft.name" .) }}
{{- $self := list . "store" }}
{{- $values := .Values.store.bundled }}
{{- if not $values.existingSecret }}
{{- /* The CA's key is dropped, so trusting it admits this one certificate. */}}
{{- $ca := genCA (print $name " CA") 36500 }}
{{- $certificate := genSignedCert $name nil (list $name) 36500 $ca }}
{{ include "weft.lastingSecret" (list . $name (dict
  "AWS_ACCESS_KEY_ID" (randAlphaNum 20) "AWS_SECRET_ACCESS_KEY" (randAlphaNum 40)
  "STORE_DATA_AWS_ACCESS_KEY_ID" (randAlphaNum 20) "STORE_DATA_AWS_SECRET_ACCESS_KEY" (randAlphaNum 40)
  "ca.crt" $ca.Cert "tls.crt" $certificate.Cert "tls.key" $certificate.Key)) }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  selector: {{- include "weft.selector" $self | nindent 4 }}
  ports:
    - {name: s3, appProtocol: https, port: 8333}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "weft.labels" $self | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "weft.selector" $self | nindent 6 }}
  template:
    metadata: {{- include "weft.podMetadata" (append $self $values) | nindent 6 }}
    spec:
      {{- include "weft.pod" (list . $values) | nindent 6 }}
      containers:
        - name: seaweedfs
          {{- include "weft.container" (list . $values.image) | nindent 10 }}
          # The master, volume and filer ports take no credential, so they stay on loopback.
          command:
            - sh
            - -ec
            - |
              printf %s "$IDENTITIES" >/tmp/s3.json
              exec weed -logtostderr server -dir=/data -ip=127.0.0.1 \
                -master.peers=none -master.telemetry=false -master.volumeSizeLimitMB=256 \
                -volume.max=0 -volume.preStopSeconds=0 \
                -s3 -s3.ip.bind=0.0.0.0 -s3.config=/tmp/s3.json -s3.iam=false -s3.port.iceberg=0 \
                -s3.cert.file=/tls/tls.crt -s3.key.file=/tls/tls.key
          env:
            {{- include "weft.store.key" (list . "") | nindent 12 }}
            {{- include "weft.store.key" (list . "STORE_DATA_") | nindent 12 }}
            - name: IDENTITIES
              value: |
                {"identities": [
                  {"name": "daemons", "actions": ["Admin", "Read", "Write", "List"],
                   "credentials": [{"accessKey": "$(AWS_ACCESS_KEY_ID)", "secretKey": "$(AWS_SECRET_ACCESS_KEY)"}]},
                  {"name": "jobs", "actions": ["Read:weft/data/*", "Write:weft/data/*", "List:weft/data/*"],
                   "credentials": [{"accessKey": "$(STORE_DATA_AWS_ACCESS_KEY_ID)", "secretKey": "$(STORE_DATA_AWS_SECRET_ACCESS_KEY)"}]}
                ]}
            # S3's gRPC port shares its address, and can add identities. These make it demand a certificate.
            - {name: WEED_GRPC_CA, value: /tls/ca.crt}
            - {name: WEED_GRPC_S3_CERT, value: /tls/tls.crt}
            - {name: WEED_GRPC_S3_KEY, value: /tls/tls.key}
            # Reserve the disk one volume file at a time, not seven.
            - {name: WEED_MASTER_VOLUME_GROWTH_COPY_1, value: "1"}
          ports:
            - {name: s3, containerPort: 8333}
          # The pod serves only once it has the bucket.
          startupProbe:
            exec:
              command:
                - sh
                - -ec
                - |
                  echo s3.bucket.list | weed shell | grep -qw weft && exit
                  printf 'fs.configure -locationPrefix=/buckets/weft/ -fsync -apply\ns3.bucket.create -name weft\n' | weed shell
                  exit 1
            periodSeconds: 2
            timeoutSeconds: 30
            failureThreshold: 150
          readinessProbe:
            httpGet: {scheme: HTTPS, port: s3, path: /healthz}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {scheme: HTTPS, port: s3, path: /healthz}
            timeoutSeconds: 5
            failureThreshold: 6
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: tls, mountPath: /tls}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: tls
          secret: {secretName: {{ include "weft.store.secret" . | quote }}}
  {{- include "weft.claim" $values.persistence | nindent 2 }}
{{- end }}
