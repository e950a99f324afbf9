{{- $s3 := .Values.storage.s3 }}
{{- if and (gt (int .Values.replicas) 1) (not $s3.url) }}
{{- fail "more than one replica needs shared storage: set storage.s3.url to s3://bucket/prefix" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "holdfast.selector" . | nindent 6 }}
  strategy:
    {{- if $s3.url }}
    type: RollingUpdate
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
    {{- else }}
    # A folder takes one process at a time.
    type: Recreate
    {{- end }}
  template:
    metadata:
      labels: {{- include "holdfast.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: holdfast
      {{- include "holdfast.pod" . | nindent 6 }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "holdfast.selector" . | nindent 14 }}
      {{- end }}
      terminationGracePeriodSeconds: {{ .Values.maintenance | ternary 1 30 }}
      containers:
        - {{- include "holdfast.container" . | nindent 10 }}
          {{- if .Values.maintenance }}
          command: [sleep, infinity]
          {{- else }}
          args: [serve]
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            timeoutSeconds: 5
          {{- end }}
          ports:
            - { name: http, containerPort: 3000 }
            - { name: witness, containerPort: 8443 }
          env:
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: HOME, value: /tmp }
            - { name: HOLDFAST_NAMESPACE, value: {{ quote .Release.Namespace }} }
            - { name: HOLDFAST_LISTEN, value: "0.0.0.0:3000" }
            - { name: HOLDFAST_PEER_URL, value: "http://$(POD_IP):3000" }
            - { name: HOLDFAST_PUBLIC_URL, value: {{ include "holdfast.publicUrl" . | quote }} }
            - { name: HOLDFAST_WITNESS_LISTEN, value: "0.0.0.0:8443" }
            - { name: HOLDFAST_WITNESS_URL, value: "https://holdfast-witness.{{ .Release.Namespace }}.svc" }
            - { name: HOLDFAST_DATA, value: {{ $s3.url | default "/var/lib/holdfast/data" | quote }} }
            - { name: HOLDFAST_LOG_FORMAT, value: {{ .Values.log.format }} }
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $s3.existingSecret }}
          envFrom: [{ secretRef: { name: {{ quote . }} } }]
          {{- end }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if not $s3.url }}
            - { name: data, mountPath: /var/lib/holdfast }
            {{- end }}
      volumes:
        - { name: tmp, emptyDir: { sizeLimit: 512Mi } }
        {{- if not $s3.url }}
        - name: data
          persistentVolumeClaim: { claimName: {{ .Values.storage.volume.existingClaim | default "holdfast" | quote }} }
        {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "holdfast.selector" . | nindent 6 }}
{{- end }}
