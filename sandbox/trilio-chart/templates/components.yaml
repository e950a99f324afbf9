{{- range $name := list "control-plane" "exporter" "web" "web-backend" "ingress-controller" "admission-webhook" }}
{{- $component := index $.Values $name }}
{{- if $component.enabled }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: k8s-triliovault-{{ $name }}
spec:
  replicas: {{ $.Values.standIn.replicas }}
  selector:
    matchLabels: { app: k8s-triliovault-{{ $name }} }
  template:
    metadata:
      labels: { app: k8s-triliovault-{{ $name }} }
    spec:
      {{- with pick $.Values "nodeSelector" "affinity" "tolerations" }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      containers:
        - name: main
          image: registry.example.com/trilio/{{ $name }}:{{ $.Chart.Version }}
          resources: {{ $component.resources | default (dict "limits" ($.Values.deploymentLimits | default dict)) | toJson }}
          envFrom:
            - secretRef: { name: k8s-triliovault-admin }
            - configMapRef: { name: k8s-triliovault-config }
            {{- with $.Values.standIn.waitsFor }}
            - configMapRef: { name: {{ . | quote }} }
            {{- end }}
{{- end }}
{{- end }}
