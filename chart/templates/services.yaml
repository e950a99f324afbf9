apiVersion: v1
kind: Service
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
    app.kubernetes.io/component: server
spec:
  selector: {{- include "holdfast.selector" . | nindent 4 }}
  ports: [{ name: http, port: 3000, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: holdfast-witness
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
spec:
  selector: {{- include "holdfast.selector" . | nindent 4 }}
  ports: [{ name: https, port: 443, targetPort: witness }]
