{{/* A namespace holds one Holdfast, so its objects have fixed names, and cluster-wide ones carry the namespace. */}}
{{- define "holdfast.clusterName" -}}
holdfast:{{ .Release.Namespace }}
{{- end }}

{{- define "holdfast.selector" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/component: server
{{- end }}

{{- define "holdfast.labels" -}}
app.kubernetes.io/name: holdfast
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "holdfast.publicUrl" -}}
{{- .Values.publicUrl | default (.Values.ingress.enabled | ternary (print "https://" .Values.ingress.host) "http://localhost:3000") }}
{{- end }}

{{/* What the server's pod and the uninstaller's have in common. */}}
{{- define "holdfast.pod" -}}
enableServiceLinks: false
securityContext:
  {{- $fixed := dict "runAsNonRoot" true "fsGroupChangePolicy" "OnRootMismatch" "seccompProfile" (dict "type" "RuntimeDefault") }}
  {{- merge (deepCopy .Values.podSecurityContext) $fixed | toYaml | nindent 2 }}
{{- with .Values.image.pullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with .Values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- with .Values.affinity }}
affinity: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "holdfast.container" -}}
name: holdfast
image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
resources: {{ toJson .Values.resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end }}

{{/* The rules for all that Holdfast deploys outside its namespace, given the verbs. */}}
{{- define "holdfast.admissionRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources:
    - validatingadmissionpolicies
    - validatingadmissionpolicybindings
    - validatingwebhookconfigurations
    - mutatingwebhookconfigurations
  verbs: {{ toJson . }}
- apiGroups: [policies.kyverno.io]
  resources: [namespacedvalidatingpolicies]
  verbs: {{ toJson . }}
- apiGroups: [kyverno.io]
  resources: [policies]
  verbs: {{ toJson . }}
{{- end }}
