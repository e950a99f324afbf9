{{- if .Values.ingress.enabled }}
{{- $host := required "an Ingress needs ingress.host" .Values.ingress.host | quote -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecretName }}
  tls: [{ hosts: [{{ $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: holdfast, port: { name: http } } }
{{- end }}
