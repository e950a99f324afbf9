{{- if .Values.rbac.trilio -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "holdfast.clusterName" . }}:trilio
  labels: {{- include "holdfast.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects: [{ kind: ServiceAccount, name: holdfast, namespace: {{ quote .Release.Namespace }} }]
{{- end }}
