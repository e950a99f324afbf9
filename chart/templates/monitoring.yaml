{{- $labels := merge (deepCopy .Values.monitoring.labels) (include "holdfast.labels" . | fromYaml) | toJson }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{ $labels }}
spec:
  selector:
    matchLabels: {{- include "holdfast.selector" . | nindent 6 }}
  endpoints: [{ port: http, path: /metrics, interval: 30s }]
{{- end }}
{{- if .Values.monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{ $labels }}
spec:
  {{- .Files.Get "files/alerts.yaml" | replace "job=\"holdfast\"" (printf "job=\"holdfast\", namespace=%q" .Release.Namespace) | nindent 2 }}
{{- end }}
