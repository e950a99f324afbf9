{{- if not (or .Values.storage.s3.url .Values.storage.volume.existingClaim) -}}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.storage.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: { storage: {{ quote .Values.storage.volume.size }} }
{{- end }}
