{{- /* It runs after the server is gone, which would put the policies back, and so has an account of its own. */}}
{{- $name := print (include "holdfast.clusterName" .) ":uninstall" }}
{{- define "holdfast.uninstallHook" -}}
labels: {{- include "holdfast.labels" . | nindent 2 }}
annotations:
  helm.sh/hook: post-delete
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: holdfast-uninstall
  namespace: {{ quote .Release.Namespace }}
  {{- include "holdfast.uninstallHook" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  {{- include "holdfast.uninstallHook" . | nindent 2 }}
rules:
  {{- include "holdfast.admissionRules" (list "list" "delete") | nindent 2 }}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [holdfast]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  {{- include "holdfast.uninstallHook" . | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $name }} }
subjects: [{ kind: ServiceAccount, name: holdfast-uninstall, namespace: {{ quote .Release.Namespace }} }]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: holdfast-uninstall
  namespace: {{ quote .Release.Namespace }}
  {{- include "holdfast.uninstallHook" . | nindent 2 }}
    helm.sh/hook-weight: "1"
spec:
  backoffLimit: 4
  template:
    spec:
      serviceAccountName: holdfast-uninstall
      restartPolicy: Never
      {{- include "holdfast.pod" . | nindent 6 }}
      containers:
        - {{- include "holdfast.container" . | nindent 10 }}
          args: [uninstall, --namespace, {{ quote .Release.Namespace }}]
