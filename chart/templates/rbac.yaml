{{- $name := include "holdfast.clusterName" . }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "holdfast" "namespace" .Release.Namespace) | toJson }}
{{- $memberVerbs := concat (list "get" "list" "watch") (.Values.rbac.rollback | ternary (list "create" "update" "delete") list) | toJson -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
rules:
  # What applications consist of.
  - apiGroups: [""]
    resources: [services, configmaps, secrets, persistentvolumeclaims, serviceaccounts]
    verbs: {{ $memberVerbs }}
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: {{ $memberVerbs }}
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: {{ $memberVerbs }}
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: {{ $memberVerbs }}
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes]
    verbs: {{ $memberVerbs }}
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: {{ $memberVerbs }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: {{ $memberVerbs }}
  - apiGroups: [""]
    resources: [namespaces, pods, events]
    verbs: [get, list, watch]
  {{- if .Values.rbac.rollback }}
  # A rollback brings back a deleted namespace, and replaces a StatefulSet's stuck pods.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  {{- end }}
  # Who else manages an application.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get]
  # Plans, and the dry run that proves one.
  {{- include "holdfast.admissionRules" (list "get" "list" "watch" "create" "update" "delete" "deletecollection") | nindent 2 }}
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [wgpolicyk8s.io, openreports.io]
    resources: [policyreports, reports]
    verbs: [list, watch]
  # Which kinds the cluster serves.
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  # Holdfast installs and upgrades its own CRDs, and can touch no other.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [create, patch]
    resourceNames:
      - applicationsasresources.erpi.telark
      - categories.erpi.telark
      - globalconfigs.erpi.telark
      - groups.erpi.telark
      - protectionplans.erpi.telark
      - roles.erpi.telark
      - userpasskeys.erpi.telark
      - users.erpi.telark
      - usersessions.erpi.telark
  # The Trilio and Operators pages show what is there.
  - apiGroups: [triliovault.trilio.io]
    resources: [triliovaultmanagers]
    verbs: [list, watch]
  - apiGroups: [operators.coreos.com]
    resources: [operators]
    verbs: [list, watch]
  {{- with .Values.rbac.extraRules }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ quote $name }} }
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
rules:
  - apiGroups: [erpi.telark]
    resources: ["*"]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, update, patch, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: holdfast
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "holdfast.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: holdfast }
subjects: {{ $subjects }}
